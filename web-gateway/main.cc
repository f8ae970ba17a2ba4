#include <spdlog/spdlog.h>

#include "absl/time/clock.h"
#include "api/client/client.h"
#include "common/addresses.h"
#include "common/daemon.h"
#include "common/files.h"
#include "common/status.h"
#include "web-gateway/http_server.h"
#include "web-gateway/routes/routes.h"

namespace fixrunner::gateway {
namespace {

constexpr absl::Duration kReadTimeout = absl::Seconds(30);

// Says whose fault it is where gRPC's own words do not.
absl::Status ExplainFailure(const absl::Status& status) {
  if (absl::IsUnauthenticated(status)) {
    return absl::InternalError("the gateway's ACCESS_TOKEN is not the orchestrator's");
  }
  return IsLostContact(status) ? WithContext(status, "the orchestrator could not answer") : status;
}

// The API is of use without the UI.
UiFiles InstalledUi() {
  absl::StatusOr<UiFiles> ui = UiFiles::Load(ProgramFolder().parent_path() / "share/fixrunner/ui");
  if (!ui.ok()) spdlog::warn("serving no web UI: {}", std::string(ui.status().message()));
  return std::move(ui).value_or(UiFiles());
}

absl::Status Serve(const Settings& settings) {
  const HostPort address{settings.Text(Setting::kHost),
                         static_cast<int>(settings.Number(Setting::kPort))};
  const std::string& token = settings.Text(Setting::kAccessToken);
  if (token.empty() && !IsLoopbackHost(address.host)) {
    return FailedPrecondition("HOST is ", address.host,
                              ": listening beyond loopback needs ACCESS_TOKEN");
  }

  const AccessRule access(token);
  const UiFiles ui = InstalledUi();
  ASSIGN_OR_RETURN(const Tls tls, Tls::ForCaller(settings));
  Client orchestrator({.address = settings.Text(Setting::kOrchestratorAddress),
                       .token = token,
                       .tls = tls,
                       .timeouts = {{rpc::kRead, kReadTimeout}, {rpc::kBulkRead, kReadTimeout}},
                       .explain = ExplainFailure});
  const Gateway gateway{.orchestrator = orchestrator,
                        .access = access,
                        .ui = ui,
                        .max_json_bytes = settings.Number(Setting::kMaxJsonBytes),
                        .max_upload_bytes = settings.Number(Setting::kMaxUploadBytes)};
  const auto answer = [&](const Request& request) {
    std::optional<Reply> refusal = access.Refusal(request, absl::Now());
    return refusal ? *std::move(refusal) : Dispatch(gateway, request);
  };

  ASSIGN_OR_RETURN(const auto server, HttpServer::Start(address, answer));
  AnnounceAndAwaitStop("http://" + address.ToString());
  // The server waits for its handlers, and they for their calls.
  orchestrator.CancelAll();
  return absl::OkStatus();
}

}  // namespace
}  // namespace fixrunner::gateway

int main(int argc, char** argv) {
  return fixrunner::RunDaemon(
      {"fixrunner-gateway", "Serves fixrunner's REST API and web UI.", fixrunner::kGateway}, argc,
      argv, fixrunner::gateway::Serve);
}

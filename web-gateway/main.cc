#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/addresses.h"
#include "common/daemon.h"
#include "common/files.h"
#include "common/status.h"
#include "web-gateway/chat_client.h"
#include "web-gateway/evaluations_client.h"
#include "web-gateway/http_server.h"
#include "web-gateway/operations_client.h"
#include "web-gateway/routes/routes.h"

namespace fixrunner::gateway {
namespace {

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
    return absl::FailedPreconditionError(
        absl::StrCat("HOST is ", address.host, ": listening beyond loopback needs ACCESS_TOKEN"));
  }

  const AccessRule access(token);
  const UiFiles ui = InstalledUi();
  ASSIGN_OR_RETURN(const Tls tls, Tls::ForCaller(settings));
  Connection connection(settings.Text(Setting::kOrchestratorAddress), token, tls);
  OperationsClient operations(connection);
  ChatClient chat(connection);
  OrchestratorClient orchestrator(connection);
  EvaluationsClient evaluations(connection);
  const Router router = AllRoutes({.orchestrator = orchestrator,
                                   .chat = chat,
                                   .evaluations = evaluations,
                                   .operations = operations,
                                   .access = access,
                                   .ui = ui,
                                   .max_json_bytes = settings.Number(Setting::kMaxJsonBytes),
                                   .max_upload_bytes = settings.Number(Setting::kMaxUploadBytes)});
  const auto answer = [&](const Request& request) {
    std::optional<Reply> refusal = access.Refusal(request, absl::Now());
    return refusal ? *std::move(refusal) : router.Route(request);
  };

  ASSIGN_OR_RETURN(const auto server, HttpServer::Start(address, answer));
  AnnounceAndAwaitStop("http://" + address.ToString());
  // The server waits for its handlers, and they for their calls.
  connection.CancelAll();
  return absl::OkStatus();
}

}  // namespace
}  // namespace fixrunner::gateway

int main(int argc, char** argv) {
  return fixrunner::RunDaemon(
      {"fixrunner-gateway", "Serves fixrunner's REST API and web UI.", fixrunner::kGateway}, argc,
      argv, fixrunner::gateway::Serve);
}

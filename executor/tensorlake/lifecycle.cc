#include "executor/tensorlake/lifecycle.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/http/url.h"
#include "common/status.h"
#include "executor/tensorlake/json_reading.h"

namespace fixrunner::executor::tensorlake {
namespace {

// How long the service may hold a create before it answers that the sandbox is not ready.
constexpr absl::Duration kCreateLimit = absl::Minutes(2);
// The service's range of memory for each processor.
constexpr double kLeastMbPerCpu = 1024;
constexpr double kMostMbPerCpu = 8192;

std::string BaseOf(const std::string& api_url) {
  return absl::StrCat(absl::StripSuffix(api_url, "/"),
                      HasLocalShape(api_url) ? "/v1/namespaces/default" : "");
}

// What is unset is the least that suits the rest.
Json ResourcesOf(const Settings& settings) {
  const std::optional<double> memory_mb = settings.Amount(Setting::kTensorlakeMemoryMb);
  const double cpus = settings.Amount(Setting::kTensorlakeCpus)
                          .value_or(std::ceil(memory_mb.value_or(1) / kMostMbPerCpu));
  Json resources = {{"cpus", cpus},
                    {"memory_mb", static_cast<int64_t>(memory_mb.value_or(cpus * kLeastMbPerCpu))}};
  if (const auto disk_mb = settings.Amount(Setting::kTensorlakeDiskMb)) {
    resources["disk_mb"] = static_cast<int64_t>(*disk_mb);
  }
  return resources;
}

Json PolicyJson(const NetworkPolicy& policy, const Mark& mark) {
  return {
      {"allow_internet_access", policy.online}, {"allow_out", policy.hosts}, {"deny_out", mark}};
}

// The docs and the SDK give the policy different names.
const Json& PolicyOf(const Json& sandbox) {
  return At(sandbox, sandbox.contains("network_policy") ? "network_policy" : "network");
}

bool HasMark(const Json& sandbox, const Mark& mark) {
  const Json& denied = At(PolicyOf(sandbox), "deny_out");
  return !mark.empty() &&
         std::is_permutation(mark.begin(), mark.end(), denied.begin(), denied.end(),
                             [](const Json& a, const Json& b) { return a == b; });
}

RemoteState SandboxOf(const Json& sandbox) {
  RemoteState state = {.id = TextAt(sandbox, sandbox.contains("id") ? "id" : "sandbox_id"),
                       .status = TextAt(sandbox, "status"),
                       .url = TextAt(sandbox, "sandbox_url")};
  for (const char* name : {"error_details", "termination_reason", "reason", "pending_reason"}) {
    const Json& reason = At(sandbox, name);
    if (reason.is_null() || !state.reason.empty()) continue;
    state.reason = reason.is_string() ? reason.get<std::string>() : reason.dump();
  }
  return state;
}

absl::Status NoId(absl::string_view thing) {
  return absl::InternalError(
      absl::StrCat("Tensorlake's answer names no ", thing, "; check TENSORLAKE_API_URL"));
}

}  // namespace

Mark NewMark() {
  std::random_device random;
  const auto address = [&] {
    return absl::StrCat(240 + random() % 15, ".", random() % 256, ".", random() % 256, ".",
                        random() % 256);
  };
  return {address(), address()};
}

Lifecycle::Lifecycle(const Settings& settings)
    : settings_(settings),
      connection_(settings.Text(Setting::kTensorlakeApiKey)),
      base_(BaseOf(settings.Text(Setting::kTensorlakeApiUrl))) {}

HttpRequest Lifecycle::Request(std::string method, absl::string_view path) const {
  return {.method = std::move(method),
          .url = absl::StrCat(base_, path),
          .connect_timeout = absl::Seconds(10),
          .idle_timeout = absl::Seconds(30)};
}

absl::Status Lifecycle::Probe() const {
  return connection_
      .Fetch("list sandboxes", Request("GET", "/sandboxes?limit=1"), {absl::Seconds(1)})
      .status();
}

absl::StatusOr<RemoteState> Lifecycle::CreateSandbox(const SandboxSpec& spec,
                                                     const std::stop_token& stop) const {
  // A restore does not inherit the policy, so each create has it.
  Json body = {{"resources", ResourcesOf(settings_)},
               {"timeout_secs", settings_.Number(Setting::kTensorlakeTimeoutSeconds)},
               {"network", PolicyJson({}, spec.mark)}};
  if (!spec.name.empty()) body["name"] = spec.name;
  const std::string& image = settings_.Text(Setting::kTensorlakeDefaultImage);
  if (!spec.snapshot_id.empty()) {
    body["snapshot_id"] = spec.snapshot_id;
  } else if (!image.empty()) {
    body["image"] = image;
  }
  HttpRequest request = WithJson(Request("POST", "/sandboxes"), body);
  request.headers["X-Tensorlake-Request-Timeout-Ms"] =
      absl::StrCat(absl::ToInt64Milliseconds(kCreateLimit));
  request.idle_timeout += kCreateLimit;

  const absl::StatusOr<HttpResponse> answer = connection_.Send(request, stop);
  // Even a 504 may name the sandbox.
  RemoteState state = SandboxOf(Parsed(answer.ok() ? answer->body : ""));
  if (!state.id.empty() && (answer->Succeeded() || answer->status == 504)) return state;
  RETURN_IF_ERROR(connection_.Check("create a sandbox", answer));
  return NoId("sandbox");
}

absl::StatusOr<RemoteState> Lifecycle::GetSandbox(const std::string& id_or_name,
                                                  const RetryPolicy& retry) const {
  ASSIGN_OR_RETURN(
      const std::string body,
      connection_.Fetch("look at a sandbox",
                        Request("GET", "/sandboxes/" + PercentEncoded(id_or_name)), retry));
  RemoteState state = SandboxOf(Parsed(body));
  if (state.id.empty()) return NoId("sandbox");
  return state;
}

absl::StatusOr<std::vector<std::string>> Lifecycle::SandboxesWith(const Mark& mark,
                                                                  const RetryPolicy& retry) const {
  std::vector<std::string> ids;
  // One that is still starting shows only in the whole list, which may be long.
  for (const char* list : {"/sandboxes?status=running", "/sandboxes?limit=100"}) {
    std::string cursor;
    do {
      const std::string path =
          absl::StrCat(list, cursor.empty() ? "" : "&cursor=", PercentEncoded(cursor));
      ASSIGN_OR_RETURN(const std::string body,
                       connection_.Fetch("list sandboxes", Request("GET", path), retry));
      const Json page = Parsed(body);
      for (const Json& sandbox : At(page, "sandboxes")) {
        if (HasMark(sandbox, mark)) ids.push_back(SandboxOf(sandbox).id);
      }
      const std::string next = TextAt(page, "next_cursor");
      cursor = next == cursor ? "" : next;
    } while (!cursor.empty());
    if (!ids.empty()) break;
  }
  return ids;
}

absl::Status Lifecycle::SetNetwork(const std::string& id, const NetworkPolicy& policy,
                                   const std::stop_token& stop) const {
  const HttpRequest request = WithJson(Request("PATCH", "/sandboxes/" + PercentEncoded(id)),
                                       {{"network", PolicyJson(policy, {})}});
  ASSIGN_OR_RETURN(const std::string body,
                   connection_.Fetch("set a sandbox's network", request, {.stop = stop}));
  // A service that does not know the field would pass over it.
  const Json sandbox = Parsed(body);
  const Json& online = At(PolicyOf(sandbox), "allow_internet_access");
  if (online.is_boolean() && online.get<bool>() != policy.online) {
    return FailedPrecondition("Tensorlake did not change the sandbox's network policy");
  }
  return absl::OkStatus();
}

absl::Status Lifecycle::Terminate(const std::string& id, const RetryPolicy& retry) const {
  return Delete("terminate a sandbox", "/sandboxes/" + PercentEncoded(id), retry);
}

absl::StatusOr<std::string> Lifecycle::StartSnapshot(const std::string& sandbox_id,
                                                     const std::stop_token& stop) const {
  const absl::StatusOr<HttpResponse> answer = connection_.Send(
      WithJson(
          Request("POST", absl::StrCat("/sandboxes/", PercentEncoded(sandbox_id), "/snapshot")),
          {{"snapshot_type", "filesystem"}}),
      stop);
  RETURN_IF_ERROR(connection_.Check("make a snapshot", answer));
  std::string id = TextAt(Parsed(answer->body), "snapshot_id");
  if (id.empty()) return NoId("snapshot");
  return id;
}

absl::StatusOr<RemoteState> Lifecycle::GetSnapshot(const std::string& id,
                                                   const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(
      const std::string body,
      connection_.Fetch("look at a snapshot", Request("GET", "/snapshots/" + PercentEncoded(id)),
                        {.stop = stop}));
  const Json snapshot = Parsed(body);
  return RemoteState{
      .id = id, .status = TextAt(snapshot, "status"), .reason = TextAt(snapshot, "error")};
}

absl::StatusOr<std::vector<std::string>> Lifecycle::SnapshotsOf(const std::string& sandbox_id,
                                                                const RetryPolicy& retry) const {
  ASSIGN_OR_RETURN(const std::string body,
                   connection_.Fetch("list snapshots", Request("GET", "/snapshots"), retry));
  const Json page = Parsed(body);
  std::vector<std::string> ids;
  for (const Json& snapshot : At(page, "snapshots")) {
    if (!sandbox_id.empty() && TextAt(snapshot, "sandbox_id") == sandbox_id) {
      ids.push_back(TextAt(snapshot, snapshot.contains("id") ? "id" : "snapshot_id"));
    }
  }
  return ids;
}

absl::Status Lifecycle::DeleteSnapshot(const std::string& id, const RetryPolicy& retry) const {
  return Delete("delete a snapshot", "/snapshots/" + PercentEncoded(id), retry);
}

absl::Status Lifecycle::Delete(absl::string_view action, const std::string& path,
                               const RetryPolicy& retry) const {
  const absl::Status status = connection_.Fetch(action, Request("DELETE", path), retry).status();
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace fixrunner::executor::tensorlake

#include "executor/tensorlake/sandbox_proxy.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/http/event_stream.h"
#include "common/http/url.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/tensorlake/json_reading.h"

namespace fixrunner::executor::tensorlake {
namespace {

constexpr size_t kStderrBytes = 500;
constexpr absl::string_view kRunAction = "run a process";

Json ProcessJson(const std::vector<std::string>& argv) {
  return {{"command", argv.front()}, {"args", std::vector(argv.begin() + 1, argv.end())}};
}

void AddStderrLine(const Json& line, std::string& stderr_tail) {
  if (!line.is_string()) return;
  absl::StrAppend(&stderr_tail, stderr_tail.empty() ? "" : " ", line.get<std::string>());
  stderr_tail.erase(0, stderr_tail.size() - std::min(stderr_tail.size(), kStderrBytes));
}

// Of a process, or of the last frame of a run.
std::optional<int> CodeOf(const Json& end) {
  if (const Json& code = At(end, "exit_code"); code.is_number_integer()) return code.get<int>();
  if (const Json& signal = At(end, "signal"); signal.is_number_integer()) return -signal.get<int>();
  return std::nullopt;
}

// Frames are told by their keys. UNAVAILABLE: the stream stops short, which it may do cleanly.
absl::Status ReadRun(const std::string& stream, ProcessResult& result) {
  result = {};
  ASSIGN_OR_RETURN(const std::vector<StreamEvent> events, EventStreamParser().Feed(stream));
  for (const StreamEvent& event : events) {
    const Json frame = Parsed(event.data);
    if (TextAt(frame, "stream") == "stderr") AddStderrLine(At(frame, "line"), result.stderr_tail);
    if (const std::optional<int> code = CodeOf(frame)) {
      result.code = *code;
      return absl::OkStatus();
    }
  }
  return absl::UnavailableError("Tensorlake did not say how a process ended");
}

}  // namespace

absl::StatusOr<SandboxProxy> SandboxProxy::For(const Connection& connection,
                                               const RemoteState& sandbox,
                                               const std::string& api_url) {
  const std::optional<Url> url = Url::Parse(sandbox.url);
  if (!url || (!url->secure && absl::StartsWithIgnoreCase(api_url, "https:"))) {
    return FailedPrecondition("Tensorlake gave the sandbox the URL ", Quoted(sandbox.url),
                              ", which is not fit for the key");
  }
  if (HasLocalShape(sandbox.url)) {
    return SandboxProxy(connection, std::string(absl::StripSuffix(sandbox.url, "/")),
                        {{"Host", sandbox.id + ".local"}});
  }
  return SandboxProxy(connection, url->Origin(), {{"X-Tensorlake-Sandbox-Id", sandbox.id}});
}

HttpRequest SandboxProxy::Request(std::string method, absl::string_view path) const {
  return {.method = std::move(method),
          .url = absl::StrCat(base_, "/api/v1", path),
          .headers = selector_,
          .connect_timeout = absl::Seconds(10),
          .idle_timeout = absl::Seconds(30)};
}

absl::Status SandboxProxy::Put(const std::string& path, std::string data,
                               const RetryPolicy& retry) const {
  HttpRequest request = Request("PUT", "/files?path=" + PercentEncoded(path));
  request.headers["Content-Type"] = "application/octet-stream";
  request.body = std::move(data);
  return connection_->Fetch("write a file", request, retry).status();
}

absl::StatusOr<std::string> SandboxProxy::Get(const std::string& path,
                                              const RetryPolicy& retry) const {
  return connection_->Fetch("read a file", Request("GET", "/files?path=" + PercentEncoded(path)),
                            retry);
}

absl::StatusOr<ProcessResult> SandboxProxy::Run(const std::vector<std::string>& argv,
                                                const RetryPolicy& retry) const {
  HttpRequest request = WithJson(Request("POST", "/processes/run"), ProcessJson(argv));
  request.headers["Accept"] = "text/event-stream";
  ProcessResult result;
  RETURN_IF_ERROR(Retry(retry, [&] {
    const absl::StatusOr<HttpResponse> answer = connection_->Send(request, retry.stop);
    RETURN_IF_ERROR(connection_->Check(kRunAction, answer));
    return ReadRun(answer->body, result);
  }));
  result.stderr_tail = ToValidUtf8(result.stderr_tail);
  return result;
}

absl::StatusOr<int64_t> SandboxProxy::Start(const std::vector<std::string>& argv,
                                            const RetryPolicy& retry) const {
  const HttpRequest request = WithJson(Request("POST", "/processes"), ProcessJson(argv));
  ASSIGN_OR_RETURN(const std::string body, connection_->Fetch("start a process", request, retry));
  const Json process = Parsed(body);
  const Json& pid = At(process, "pid");
  if (!pid.is_number_integer()) return absl::InternalError("Tensorlake gave a process no id");
  return pid.get<int64_t>();
}

absl::StatusOr<std::optional<std::string>> SandboxProxy::EndOf(int64_t pid,
                                                               const RetryPolicy& retry) const {
  const auto fetch = [&](absl::string_view part) {
    return connection_->Fetch("look at a process",
                              Request("GET", absl::StrCat("/processes/", pid, part)), retry);
  };
  ASSIGN_OR_RETURN(const std::string body, fetch(""));
  const Json process = Parsed(body);
  const std::string status = TextAt(process, "status");
  if (status == "running") return std::nullopt;
  if (status == "oom_killed") return "was killed for lack of memory (TENSORLAKE_MEMORY_MB)";
  const int code = CodeOf(process).value_or(0);
  if (code < 0) return absl::StrCat("was killed by signal ", -code);

  std::string stderr_tail;
  const Json printed = Parsed(fetch("/stderr").value_or(""));
  for (const Json& line : At(printed, "lines")) AddStderrLine(line, stderr_tail);
  return absl::StrCat("exited with code ", code, ": ", ToValidUtf8(stderr_tail));
}

}  // namespace fixrunner::executor::tensorlake

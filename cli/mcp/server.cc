// `fixrunner mcp`: the Model Context Protocol over stdin and stdout, one JSON-RPC message a line.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/commands/interrupts.h"
#include "cli/commands/session.h"
#include "cli/mcp/check_tool.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

using nlohmann::json;

// Room for the largest patch, with JSON's escapes.
constexpr size_t kMaxMessageBytes = 128 << 20;
constexpr size_t kMaxCalls = 16;
constexpr int kListLifetimeMs = 3'600'000;

// The first is named in each request. The others are agreed on by `initialize`.
constexpr std::array kRevisions = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                   "2024-11-05"};
constexpr const char* kRevisionKey = "io.modelcontextprotocol/protocolVersion";

enum ErrorCode {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kUnsupportedRevision = -32022,
};

json ServerInfo() { return {{"name", "fixrunner"}, {"version", FIXRUNNER_VERSION}}; }

json Offering() {
  return {{"capabilities", {{"tools", json::object()}}},
          {"instructions",
           "Before you say that a code change is done, call `check` on the project's folder, and "
           "act on the `next` of its result."}};
}

const json& MetaOf(const json& request) {
  return lenient::At(lenient::At(request, "params"), "_meta");
}

class McpServer {
 public:
  explicit McpServer(const GlobalOptions& global) : global_(global) {}

  // Answers at once, or starts a call that answers when it ends.
  void Take(absl::string_view line) {
    if (absl::StripAsciiWhitespace(line).empty()) return;
    const json message = lenient::ParseObject(line);
    if (message.is_null() && !json::accept(line))
      return Refuse({}, kParseError, "This line is not JSON.");
    const std::string& method = lenient::TextAt(message, "method");
    const json& id = lenient::At(message, "id");
    const bool has_id = id.is_string() || id.is_number();
    // An answer is never answered, and nothing here asks for one.
    if (method.empty() && (message.contains("result") || message.contains("error"))) return;
    if (method.empty() || lenient::TextAt(message, "jsonrpc") != "2.0" ||
        (message.contains("id") && !has_id)) {
      return Refuse(has_id ? id : json(), kInvalidRequest, "This is not one JSON-RPC 2.0 request.");
    }
    if (has_id) return Answer(method, message);
    if (method == "notifications/cancelled")
      Cancel(lenient::At(lenient::At(message, "params"), "requestId"));
  }

  void Refuse(const json& id, ErrorCode code, const std::string& why, const json& data = {}) {
    json error = {{"code", code}, {"message", why}};
    if (!data.is_null()) error["data"] = data;
    Send({{"id", id}, {"error", error}});
  }

  // Cancels the calls that are under way, and waits for them.
  void Close() {
    const std::lock_guard lock(calls_mutex_);
    for (Call& call : calls_) call.thread.request_stop();
    calls_.clear();
  }

 private:
  struct Call {
    json id;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };

  void Answer(const std::string& method, const json& request) {
    const json& id = request["id"];
    const json& params = lenient::At(request, "params");
    if (method == "initialize") {
      const auto asked = std::find(kRevisions.begin() + 1, kRevisions.end(),
                                   lenient::TextAt(params, "protocolVersion"));
      json result = Offering();
      result["protocolVersion"] = asked == kRevisions.end() ? kRevisions[1] : *asked;
      result["serverInfo"] = ServerInfo();
      return Send({{"id", id}, {"result", result}});
    }
    const std::string& revision = lenient::TextAt(MetaOf(request), kRevisionKey);
    if (!revision.empty() &&
        std::find(kRevisions.begin(), kRevisions.end(), revision) == kRevisions.end()) {
      return Refuse(id, kUnsupportedRevision, "This revision of the protocol is not supported.",
                    {{"supported", kRevisions}, {"requested", revision}});
    }
    json listing = {{"ttlMs", kListLifetimeMs}, {"cacheScope", "public"}};
    if (method == "server/discover") {
      listing.update(Offering());
      listing["supportedVersions"] = kRevisions;
      return Reply(request, listing);
    }
    if (method == "tools/list") {
      listing["tools"] = json::array({CheckTool()});
      return Reply(request, listing);
    }
    if (method == "ping") return Reply(request, json::object());
    if (method != "tools/call")
      return Refuse(id, kMethodNotFound, "There is no method " + Quoted(method) + ".");
    if (lenient::TextAt(params, "name") != "check")
      return Refuse(id, kInvalidParams, "The only tool is `check`.");
    Start(request);
  }

  void Start(const json& request) {
    const std::lock_guard lock(calls_mutex_);
    calls_.remove_if([](const Call& call) { return call.ended.load(); });
    if (calls_.size() >= kMaxCalls) {
      return Reply(request, ToolError(absl::StrCat(kMaxCalls,
                                                   " checks are under way; wait for one to end.")));
    }
    Call& call = calls_.emplace_back();
    call.id = request["id"];
    call.thread = std::jthread([this, &call, request](const std::stop_token& stop) {
      const json& token = lenient::At(MetaOf(request), "progressToken");
      int steps = 0;
      const auto tell = [&](const std::string& step) {
        if (token.is_null() || stop.stop_requested()) return;
        Send({{"method", "notifications/progress"},
              {"params", {{"progressToken", token}, {"progress", ++steps}, {"message", step}}}});
      };
      const json result =
          CallCheckTool(lenient::At(request["params"], "arguments"), global_, tell, stop);
      call.ended = true;
      if (!stop.stop_requested()) Reply(request, result);
    });
  }

  void Cancel(const json& id) {
    const std::lock_guard lock(calls_mutex_);
    for (Call& call : calls_) {
      if (call.id == id) call.thread.request_stop();
    }
  }

  void Reply(const json& request, json result) {
    if (lenient::TextAt(MetaOf(request), kRevisionKey) == kRevisions.front()) {
      result["resultType"] = "complete";
      result["_meta"]["io.modelcontextprotocol/serverInfo"] = ServerInfo();
    }
    Send({{"id", request["id"]}, {"result", std::move(result)}});
  }

  void Send(json message) {
    message["jsonrpc"] = "2.0";
    const std::lock_guard lock(stdout_mutex_);
    Print(lenient::Print(message) + "\n").IgnoreError();
  }

  const GlobalOptions& global_;
  std::mutex stdout_mutex_;
  std::mutex calls_mutex_;
  // Guarded by calls_mutex_.
  std::list<Call> calls_;
};

void ServeUntilEndOfInput(McpServer& server) {
  std::string line;
  bool too_long = false;
  std::vector<char> buffer(1 << 16);
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer.data(), buffer.size()))) > 0;) {
    for (absl::string_view rest(buffer.data(), size); !rest.empty();) {
      const absl::string_view piece = rest.substr(0, rest.find('\n'));
      if (!too_long && line.size() + piece.size() > kMaxMessageBytes) {
        too_long = true;
        line.clear();
        server.Refuse({}, kInvalidRequest, "A message may have up to 128 MiB.");
      }
      if (!too_long) line.append(piece.data(), piece.size());
      if (piece.size() == rest.size()) break;
      rest.remove_prefix(piece.size() + 1);
      server.Take(std::exchange(line, {}));
      too_long = false;
    }
  }
  server.Take(line);
}

}  // namespace

absl::StatusOr<ExitCode> Execute(const McpOptions& /*options*/, const GlobalOptions& global) {
  RETURN_IF_ERROR(LoadSettings(global, SettingSources::DefaultFile::kInDataFolder).status());
  McpServer server(global);
  Interrupts interrupts;
  interrupts.OnFirst([&] {
    server.Close();
    _exit(static_cast<int>(ExitCode::kInterrupted));
  });
  ServeUntilEndOfInput(server);
  server.Close();
  return ExitCode::kSuccess;
}

}  // namespace fixrunner::cli

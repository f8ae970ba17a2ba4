#include "web-gateway/router.h"

#include <nlohmann/json.hpp>
#include <optional>

#include "web-gateway/replies.h"

namespace fixrunner::gateway {
namespace {

std::optional<PathParameters> Match(const std::vector<std::string>& pattern,
                                    const std::vector<std::string>& path) {
  if (pattern.size() != path.size()) return std::nullopt;
  PathParameters parameters;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i].starts_with(':')) {
      parameters[pattern[i].substr(1)] = path[i];
    } else if (pattern[i] != path[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

void Router::Add(std::string method, absl::string_view pattern, Handler handler) {
  entries_.push_back({std::move(method), PathSegments(pattern), std::move(handler)});
}

Reply Router::Route(const Request& request) const {
  const std::string method = request.head.getMethod() == "HEAD" ? "GET" : request.head.getMethod();
  const std::vector<std::string> path = PathSegments(request.head.getURI());
  for (const Entry& entry : entries_) {
    if (entry.method != method) continue;
    if (const auto parameters = Match(entry.pattern, path)) {
      absl::StatusOr<Reply> reply = entry.handler(request, *parameters);
      return reply.ok() ? *std::move(reply) : ErrorReply(reply.status());
    }
  }
  return JsonReply(404, {{"error", "not found"}, {"path", request.Path()}});
}

}  // namespace fixrunner::gateway

#include "web-gateway/routes/routes.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway {
namespace {

bool IsWholeId(const std::string& id) {
  constexpr size_t kIdLength = 36;
  return id.size() == kIdLength && id.find_first_not_of("0123456789abcdef-") == std::string::npos;
}

// A handler of what the path names by whole ids. The orchestrator would take a prefix, but a URL
// must not come to mean another run as runs are added and deleted.
template <routes::Handler handler>
absl::StatusOr<Reply> ById(const Gateway& gateway, const Request& request) {
  if (IsWholeId(request.id()) &&
      (!request.parameters.contains("other") || IsWholeId(request.parameters.at("other")))) {
    absl::StatusOr<Reply> reply = handler(gateway, request);
    if (!absl::IsNotFound(reply.status())) return reply;
  }
  return absl::NotFoundError("not found");
}

struct Route {
  const char* method;
  const char* pattern;
  routes::Handler* handler;
};

constexpr Route kRoutes[] = {
    {"GET", "/", routes::Page},
    {"GET", "/runs", routes::Page},
    {"GET", "/runs/:id", routes::Page},
    {"GET", "/runs/:id/edit", routes::Page},
    {"GET", "/history", routes::Page},
    {"GET", "/chat", routes::Page},
    {"GET", "/evals", routes::Page},
    {"GET", "/evals/:id", routes::Page},
    {"GET", "/evals/:id/compare/:other", routes::Page},
    {"GET", "/assets/:name", routes::Asset},
    {"GET", "/api/openapi.json", routes::OpenApi},
    {"GET", "/health", routes::Health},
    {"GET", "/ready", routes::Ready},
    {"GET", "/metrics", routes::Metrics},
    {"GET", "/api/health", routes::AuthState},
    {"POST", "/api/auth", routes::LogIn},
    {"DELETE", "/api/auth", routes::LogOut},
    {"POST", "/api/chat", routes::Chat},
    {"POST", "/api/interpret", routes::Interpret},
    {"GET", "/api/config", routes::GetConfig},
    {"GET", "/api/fixtures", routes::ListFixtures},
    {"POST", "/api/uploads", routes::Upload},
    {"POST", "/api/runs", routes::StartRun},
    {"POST", "/api/runs/from-upload", routes::StartRunFromUpload},
    {"GET", "/api/runs", routes::ListRuns},
    {"GET", "/api/runs/:id", ById<routes::GetRun>},
    {"GET", "/api/runs/:id/events", ById<routes::WatchRun>},
    {"GET", "/api/runs/:id/diff", ById<routes::GetDiff>},
    {"GET", "/api/runs/:id/attempts/:number/tests", ById<routes::ListTests>},
    {"GET", "/api/runs/:id/trajectory", ById<routes::GetTrajectory>},
    {"GET", "/api/runs/:id/request", ById<routes::RecallRun>},
    {"POST", "/api/runs/:id/repeat", ById<routes::RepeatRun>},
    {"POST", "/api/runs/:id/cancel", ById<routes::CancelRun>},
    {"DELETE", "/api/runs/:id", ById<routes::DeleteRun>},
    {"POST", "/api/evals", routes::StartEval},
    {"GET", "/api/evals", routes::ListEvals},
    {"GET", "/api/evals/:id", ById<routes::GetEval>},
    {"GET", "/api/evals/:id/compare/:other", ById<routes::CompareEvals>},
    {"POST", "/api/evals/:id/cancel", ById<routes::CancelEval>},
    {"GET", "/api/evals/:id/resume", ById<routes::MayResumeEval>},
    {"POST", "/api/evals/:id/resume", ById<routes::ResumeEval>},
};

// Also sets the request's parameters.
bool Matches(const char* pattern, const std::vector<std::string>& path, Request& request) {
  request.parameters.clear();
  auto segment = path.begin();
  for (absl::string_view part : absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
    if (segment == path.end() || (part[0] != ':' && part != *segment)) return false;
    if (part[0] == ':') request.parameters.emplace(part.substr(1), *segment);
    ++segment;
  }
  return segment == path.end();
}

// Only a browser that goes to an address asks for HTML.
bool AsksForPage(const std::vector<std::string>& path, const Request& request) {
  return !path.empty() && path[0] != "api" && path[0] != "assets" &&
         absl::StrContains(request.Header("Accept"), "text/html");
}

}  // namespace

Reply Dispatch(const Gateway& gateway, Request request) {
  const std::string method = request.head.getMethod() == "HEAD" ? "GET" : request.head.getMethod();
  const std::vector<std::string> path = PathSegments(request.head.getURI());
  for (const Route& route : kRoutes) {
    if (route.method != method || !Matches(route.pattern, path, request)) continue;
    absl::StatusOr<Reply> reply = route.handler(gateway, request);
    return reply.ok() ? *std::move(reply) : ErrorReply(reply.status());
  }
  if (method == "GET" && AsksForPage(path, request)) {
    if (absl::StatusOr<Reply> page = routes::Page(gateway, request); page.ok()) {
      page->status = 404;
      return *std::move(page);
    }
  }
  return JsonReply(404, {{"error", "not found"}, {"path", request.Path()}});
}

}  // namespace fixrunner::gateway

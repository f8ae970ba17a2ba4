#include "web-gateway/routes/routes.h"

#include "web-gateway/routes/handlers.h"

namespace fixrunner {
namespace {

// A handler of the run that the path names by its whole id. The orchestrator would take a prefix,
// but a URL must not come to mean another run as runs are added and deleted.
template <routes::Handler handler>
absl::StatusOr<Reply> OfRun(const Gateway& gateway, const Request& request,
                            const PathParameters& path) {
  constexpr size_t kIdLength = 36;
  const std::string& id = path.at("id");
  if (id.size() == kIdLength && id.find_first_not_of("0123456789abcdef-") == std::string::npos) {
    absl::StatusOr<Reply> reply = handler(gateway, request, path);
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
    {"GET", "/chat", routes::Page},
    {"GET", "/assets/:name", routes::Asset},
    {"GET", "/api/openapi.json", routes::OpenApi},
    {"GET", "/health", routes::Health},
    {"GET", "/ready", routes::Ready},
    {"GET", "/api/health", routes::AuthState},
    {"POST", "/api/auth", routes::LogIn},
    {"POST", "/api/chat", routes::Chat},
    {"POST", "/api/interpret", routes::Interpret},
    {"GET", "/api/config", routes::GetConfig},
    {"GET", "/api/fixtures", routes::ListFixtures},
    {"POST", "/api/uploads", routes::Upload},
    {"POST", "/api/runs", routes::StartRun},
    {"POST", "/api/runs/from-upload", routes::StartRunFromUpload},
    {"GET", "/api/runs", routes::ListRuns},
    {"GET", "/api/runs/:id", OfRun<routes::GetRun>},
    {"GET", "/api/runs/:id/events", OfRun<routes::WatchRun>},
    {"GET", "/api/runs/:id/diff", OfRun<routes::GetDiff>},
    {"GET", "/api/runs/:id/attempts/:number/tests", OfRun<routes::ListTests>},
    {"GET", "/api/runs/:id/trajectory", OfRun<routes::GetTrajectory>},
    {"POST", "/api/runs/:id/repeat", OfRun<routes::RepeatRun>},
    {"POST", "/api/runs/:id/cancel", OfRun<routes::CancelRun>},
    {"DELETE", "/api/runs/:id", OfRun<routes::DeleteRun>},
};

}  // namespace

Router AllRoutes(const Gateway& gateway) {
  Router router;
  for (const Route& route : kRoutes) {
    router.Add(route.method, route.pattern, std::bind_front(route.handler, gateway));
  }
  return router;
}

}  // namespace fixrunner

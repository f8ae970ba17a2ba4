#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {

// Every page is the same document, whose script reads the URL.
absl::StatusOr<Reply> Page(const Gateway& gateway, const Request& request) {
  return gateway.ui.Serve("index.html", request);
}

absl::StatusOr<Reply> Asset(const Gateway& gateway, const Request& request) {
  return gateway.ui.Serve("assets/" + request.parameters.at("name"), request);
}

absl::StatusOr<Reply> OpenApi(const Gateway& gateway, const Request& request) {
  return gateway.ui.Serve("openapi.json", request);
}

}  // namespace fixrunner::gateway::routes

#pragma once

#include <cstdint>

#include "api/client/client.h"
#include "web-gateway/access_rule.h"
#include "web-gateway/router.h"
#include "web-gateway/ui_files.h"

namespace fixrunner::gateway {

// What the routes work with. Its references must outlive the router.
struct Gateway {
  Client& orchestrator;
  const AccessRule& access;
  const UiFiles& ui;
  int64_t max_json_bytes;
  int64_t max_upload_bytes;
};

// docs/api.md describes each route.
Router AllRoutes(const Gateway& gateway);

}  // namespace fixrunner::gateway

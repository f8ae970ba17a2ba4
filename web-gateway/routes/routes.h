#pragma once

#include <cstdint>

#include "api/client/client.h"
#include "web-gateway/access_rule.h"
#include "web-gateway/http.h"
#include "web-gateway/ui_files.h"

namespace fixrunner::gateway {

// What the routes work with.
struct Gateway {
  Client& orchestrator;
  const AccessRule& access;
  const UiFiles& ui;
  int64_t max_json_bytes;
  int64_t max_upload_bytes;
};

// Answers with the handler of the method and path, whose letter case and trailing slash are
// ignored. A GET route also answers HEAD. docs/api.md describes each route. Safe to call from any
// thread.
Reply Dispatch(const Gateway& gateway, Request request);

}  // namespace fixrunner::gateway

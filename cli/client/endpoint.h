#pragma once

#include <string>

#include "common/tls.h"

namespace fixrunner::cli {

struct Endpoint {
  std::string address;
  std::string token;
  Tls tls;
  // It is restarted if it dies, so a call waits a little for it instead of failing at once.
  bool is_supervised = false;
};

}  // namespace fixrunner::cli

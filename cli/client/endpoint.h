#pragma once

#include <string>

namespace fixrunner {

struct Endpoint {
  std::string address;
  std::string token;
  // It is restarted if it dies, so a call waits a little for it instead of failing at once.
  bool is_supervised = false;
};

}  // namespace fixrunner

#pragma once

#include <map>
#include <sstream>
#include <string>

#include "web-gateway/http.h"

namespace fixrunner::gateway {

// Owns what a Request refers to.
class TestRequest {
 public:
  TestRequest(const std::string& uri, const std::map<std::string, std::string>& headers,
              const std::string& body = "")
      : head_("POST", uri), body_(body) {
    for (const auto& [name, value] : headers) head_.set(name, value);
  }

  Request get() { return {head_, body_}; }

 private:
  Poco::Net::HTTPRequest head_;
  std::istringstream body_;
};

}  // namespace fixrunner::gateway

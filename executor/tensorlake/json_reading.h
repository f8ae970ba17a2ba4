#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "common/http/client.h"
#include "common/lenient_json.h"

// The service's answers are read leniently: what is absent, or of another type, is null or empty.

namespace fixrunner::executor::tensorlake {

using Json = nlohmann::json;
using lenient::At;
using lenient::TextAt;

inline Json Parsed(const std::string& body) {
  return Json::parse(body, nullptr, /*allow_exceptions=*/false);
}

inline HttpRequest WithJson(HttpRequest request, const Json& body) {
  request.headers["Content-Type"] = "application/json";
  request.body = lenient::Print(body);
  return request;
}

}  // namespace fixrunner::executor::tensorlake

#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "common/http/client.h"

// The service's answers are read leniently: what is absent, or of another type, is null or empty.

namespace fixrunner::executor::tensorlake {

using Json = nlohmann::json;

inline Json Parsed(const std::string& body) {
  return Json::parse(body, nullptr, /*allow_exceptions=*/false);
}

inline const Json& Member(const Json& object, const char* name) {
  static const Json& null = *new Json;
  return object.contains(name) ? object[name] : null;
}

inline std::string TextOf(const Json& object, const char* name) {
  const Json& member = Member(object, name);
  return member.is_string() ? member.get<std::string>() : "";
}

inline HttpRequest WithJson(HttpRequest request, const Json& body) {
  request.headers["Content-Type"] = "application/json";
  request.body = body.dump(-1, ' ', false, Json::error_handler_t::replace);
  return request;
}

}  // namespace fixrunner::executor::tensorlake

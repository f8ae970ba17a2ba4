#include "web-gateway/json_body.h"

#include <array>
#include <istream>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status.h"

namespace fixrunner::gateway {
namespace {

using Json = nlohmann::json;

absl::StatusOr<std::string> ReadBody(const Request& request, int64_t max_bytes) {
  const int64_t declared = request.head.getContentLength64();
  std::string text;
  std::array<char, 16384> buffer;
  while (request.body.good()) {
    request.body.read(buffer.data(), buffer.size());
    text.append(buffer.data(), request.body.gcount());
    if (std::max<int64_t>(declared, std::ssize(text)) > max_bytes) {
      return absl::OutOfRangeError(
          absl::StrCat("the body is over the limit of ", max_bytes, " bytes (MAX_JSON_BYTES)"));
    }
  }
  if (request.body.bad() || std::ssize(text) < declared) {
    return Invalid("the body was cut short");
  }
  return text;
}

// Parsed, a byte outside a string costs up to 80.
int64_t BytesOutsideStrings(absl::string_view json) {
  int64_t bytes = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (!in_string) ++bytes;
    if (json[i] == '"') in_string = !in_string;
    if (json[i] == '\\' && in_string) ++i;
  }
  return bytes;
}

// The parser's own messages quote the input, which may hold a secret.
absl::StatusOr<Json> Parse(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    return Invalid("the body is not valid JSON, at byte ", error.byte);
  } catch (const Json::out_of_range&) {
    return Invalid("the JSON body has a number that is too large");
  }
}

}  // namespace

bool HasJsonContentType(const Request& request) {
  std::string type;
  Poco::Net::NameValueCollection parameters;
  Poco::Net::MessageHeader::splitParameters(request.head.getContentType(), type, parameters);
  return absl::EqualsIgnoreCase(type, "application/json");
}

absl::StatusOr<Json> ReadJsonBody(const Request& request, int64_t max_bytes,
                                  int64_t more_in_strings) {
  if (!HasJsonContentType(request)) return Json::object();
  ASSIGN_OR_RETURN(const std::string text, ReadBody(request, max_bytes + more_in_strings));
  if (std::ssize(text) > max_bytes && BytesOutsideStrings(text) > max_bytes) {
    return absl::OutOfRangeError("the body is over its limit (MAX_JSON_BYTES)");
  }
  absl::StatusOr<Json> body = Parse(text.empty() ? "{}" : text);
  if (body.ok() && !body->is_structured()) {
    return Invalid("the body must be a JSON object");
  }
  return body;
}

}  // namespace fixrunner::gateway

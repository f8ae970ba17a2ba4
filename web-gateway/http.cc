#include "web-gateway/http.h"

#include <Poco/Exception.h>
#include <Poco/URI.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::gateway {
namespace {

std::pair<std::string, std::string> SplitPathAndQuery(absl::string_view uri) {
  return absl::StrSplit(uri, absl::MaxSplits('?', 1));
}

}  // namespace

std::vector<std::string> PathSegments(absl::string_view uri) {
  const std::string path = absl::AsciiStrToLower(SplitPathAndQuery(uri).first);
  return absl::StrSplit(path, '/', absl::SkipEmpty());
}

std::string Request::Path() const { return SplitPathAndQuery(head.getURI()).first; }

std::string Request::Header(const std::string& name) const { return head.get(name, ""); }

absl::StatusOr<std::string> Request::Query(const std::string& name) const {
  try {
    Poco::URI uri;
    uri.setRawQuery(SplitPathAndQuery(head.getURI()).second);
    for (const auto& [key, value] : uri.getQueryParameters()) {
      if (key == name) return ToValidUtf8(value);
    }
    return "";
  } catch (const Poco::SyntaxException&) {
    return Invalid("the query has a malformed percent escape");
  }
}

}  // namespace fixrunner::gateway

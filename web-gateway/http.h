#pragma once

#include <Poco/Net/HTTPRequest.h>

#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner::gateway {

// The non-empty parts of a URI's path, in lower case and not decoded.
std::vector<std::string> PathSegments(absl::string_view uri);

struct Request {
  const Poco::Net::HTTPRequest& head;
  std::istream& body;
  // Whether the client has closed its connection.
  std::function<bool()> client_left;
  // The segments of the path that stood where its route has `:name`, by name.
  std::map<std::string, std::string> parameters = {};

  const std::string& id() const { return parameters.at("id"); }
  // Without the query.
  std::string Path() const;
  // Empty if it is absent.
  std::string Header(const std::string& name) const;
  // The first value, decoded, or empty. INVALID_ARGUMENT: the query is malformed.
  absl::StatusOr<std::string> Query(const std::string& name) const;
};

struct Reply {
  int status = 200;
  std::string content_type;
  std::string body;
  // One value for each name. Unless they say otherwise, the reply is not to be cached.
  std::vector<std::pair<std::string, std::string>> headers;
  // Writes a body of unknown length, in place of `body`. The stream fails once the client is gone.
  std::function<void(std::ostream&)> write_body;
};

}  // namespace fixrunner::gateway

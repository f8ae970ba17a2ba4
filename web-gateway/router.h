#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

// The segments of a path that stood where its pattern has `:name`, by name.
using PathParameters = std::map<std::string, std::string>;

// Picks a handler by method and path. Letter case and a trailing slash are ignored.
class Router {
 public:
  // An error becomes its ErrorReply.
  using Handler = std::function<absl::StatusOr<Reply>(const Request&, const PathParameters&)>;

  // A pattern is like `/api/runs/:id`. A GET route also answers HEAD.
  void Add(std::string method, absl::string_view pattern, Handler handler);

  // Safe to call from any thread, once all routes are added.
  Reply Route(const Request& request) const;

 private:
  struct Entry {
    std::string method;
    std::vector<std::string> pattern;
    Handler handler;
  };
  std::vector<Entry> entries_;
};

}  // namespace fixrunner::gateway

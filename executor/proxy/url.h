#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "common/addresses.h"

namespace fixrunner::executor {

// An http or https URL.
struct Url {
  static std::optional<Url> Parse(absl::string_view text);

  bool secure = false;
  // `user:password`, with its percent escapes undone.
  std::string credentials;
  // The host and port as written.
  std::string authority;
  // The host is in lower case.
  HostPort server;
  // The path and query. Never empty.
  std::string target;
};

}  // namespace fixrunner::executor

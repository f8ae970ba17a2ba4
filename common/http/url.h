#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "common/addresses.h"

namespace fixrunner {

// An http or https URL, as libcurl reads it. Another parser may find another host in the same text,
// so whoever checks a URL must send on these parts, not the text.
struct Url {
  // The path and query stay as written.
  static std::optional<Url> Parse(absl::string_view text);
  // `reference` may be relative to `base`, unless that is empty. Dot segments are removed.
  static std::optional<Url> Resolve(const std::string& base, const std::string& reference);

  // The scheme and the authority.
  std::string Origin() const { return (secure ? "https://" : "http://") + authority; }
  // With the credentials.
  std::string ToString() const;
  std::string DecodedCredentials() const;

  bool secure = false;
  // `user` or `user:password`, with its percent escapes.
  std::string credentials;
  // The host, and the port if one is given.
  std::string authority;
  // The host is in lower case, and an IPv4 address in dotted decimal.
  HostPort server;
  // The path and query. Never empty.
  std::string target;
};

// A URL of any scheme as it may be stored and shown: less its login and query, and otherwise as
// written. It may be malformed. Text without `://` is given back whole.
std::string WithoutCredentials(absl::string_view url);

// For a part of a URL.
std::string PercentEncoded(absl::string_view text);

}  // namespace fixrunner

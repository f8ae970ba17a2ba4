#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

struct HostPort {
  // An IPv6 address has no brackets.
  std::string host;
  int port = 0;

  std::string ToString() const;
};

// `host:port` or `[v6]:port`. Without `default_port` the port is required.
std::optional<HostPort> ParseHostPort(absl::string_view text,
                                      std::optional<int> default_port = std::nullopt);

// A list of `HOST:PORT` and `unix:PATH` with commas between them. A path may have commas of its
// own.
std::vector<std::string> SplitAddresses(absl::string_view list);

// `localhost`, or a loopback address in numeric form. No name is resolved.
bool IsLoopbackHost(absl::string_view host);

// Whether a numeric address is neither loopback, private, shared, link-local, multicast nor
// reserved, also where it is an IPv4 address inside an IPv6 one.
bool IsPublicAddress(absl::string_view address);

// Gives a host's numeric addresses.
using Resolver = std::function<absl::StatusOr<std::vector<std::string>>(const std::string& host)>;
absl::StatusOr<std::vector<std::string>> ResolveWithSystem(const std::string& host);

// Where an install, or a network client's git URL, may connect. Safe to use from any thread.
struct AddressRule {
  // INSTALL_ALLOWED_HOSTS: `host`, `host:port` or `*.domain`. If there are any, only these may be
  // reached, wherever they resolve to.
  std::vector<std::string> allowed_hosts;
  // Otherwise these may, and any host whose addresses are all public.
  std::vector<HostPort> registries;
  Resolver resolver = ResolveWithSystem;
  // Where `allowed_hosts` come from, for messages.
  std::string setting = "INSTALL_ALLOWED_HOSTS";

  // The addresses to connect to. Use these, and never resolve the name again.
  // PERMISSION_DENIED: the rule forbids it. NOT_FOUND: the name does not resolve.
  absl::StatusOr<std::vector<std::string>> Resolve(const HostPort& target) const;
};

}  // namespace fixrunner

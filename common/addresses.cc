#include "common/addresses.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"

namespace fixrunner {
namespace {

// IPv4 addresses are held in their IPv6-mapped form.
using Address = std::array<unsigned char, 16>;

std::optional<Address> ParseAddress(absl::string_view text) {
  const std::string mapped = absl::StrCat(absl::StrContains(text, ':') ? "" : "::ffff:", text);
  Address address;
  if (inet_pton(AF_INET6, mapped.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

bool InRange(const Address& address, absl::string_view network, int bits) {
  if (!absl::StrContains(network, ':')) bits += 96;
  const Address first = *ParseAddress(network);
  for (int bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ first[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

Address EmbeddedV4(const Address& address, int offset) {
  Address v4 = *ParseAddress("0.0.0.0");
  std::copy_n(address.begin() + offset, 4, v4.begin() + 12);
  return v4;
}

bool IsPublic(const Address& address) {
  if (InRange(address, "64:ff9b::", 96)) return IsPublic(EmbeddedV4(address, 12));  // NAT64
  if (InRange(address, "2002::", 16)) return IsPublic(EmbeddedV4(address, 2));      // 6to4
  if (!InRange(address, "0.0.0.0", 0)) {
    return InRange(address, "2000::", 3) && !InRange(address, "2001::", 23);
  }
  constexpr std::pair<absl::string_view, int> kNotPublic[] = {
      {"0.0.0.0", 8},      {"10.0.0.0", 8},    {"100.64.0.0", 10}, {"127.0.0.0", 8},
      {"169.254.0.0", 16}, {"172.16.0.0", 12}, {"192.0.0.0", 24},  {"192.168.0.0", 16},
      {"198.18.0.0", 15},  {"224.0.0.0", 3}};
  return std::ranges::none_of(
      kNotPublic, [&](const auto& range) { return InRange(address, range.first, range.second); });
}

bool Matches(absl::string_view pattern, const HostPort& target) {
  const std::optional<HostPort> allowed = ParseHostPort(pattern, target.port);
  if (!allowed || allowed->port != target.port) return false;
  absl::string_view host = allowed->host;
  if (absl::StartsWith(host, "*.")) return absl::EndsWithIgnoreCase(target.host, host.substr(1));
  return absl::EqualsIgnoreCase(host, target.host);
}

}  // namespace

std::string HostPort::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

std::optional<HostPort> ParseHostPort(absl::string_view text, std::optional<int> default_port) {
  const bool bracketed = absl::ConsumePrefix(&text, "[");
  const absl::string_view host = text.substr(0, text.find(bracketed ? ']' : ':'));
  text.remove_prefix(host.size());
  const auto fits_a_host = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(".-_:*", c);
  };
  if (host.empty() || !std::ranges::all_of(host, fits_a_host)) return std::nullopt;
  if (bracketed && !absl::ConsumePrefix(&text, "]")) return std::nullopt;
  if (text.empty() && default_port) return HostPort{std::string(host), *default_port};
  int port = 0;
  if (!absl::ConsumePrefix(&text, ":") || !std::ranges::all_of(text, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(text, &port) || port > 65535) {
    return std::nullopt;
  }
  return HostPort{std::string(host), port};
}

std::vector<std::string> SplitAddresses(absl::string_view list) {
  std::vector<std::string> addresses;
  for (const absl::string_view piece : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const bool continues_path = !addresses.empty() && absl::StartsWith(addresses.back(), "unix:") &&
                                !absl::StrContains(piece, ':');
    if (continues_path) {
      absl::StrAppend(&addresses.back(), ",", piece);
    } else {
      addresses.emplace_back(absl::StripAsciiWhitespace(piece));
    }
  }
  return addresses;
}

bool IsLoopbackHost(absl::string_view host) {
  if (absl::EqualsIgnoreCase(host, "localhost")) return true;
  const std::optional<Address> address = ParseAddress(host);
  return address && (InRange(*address, "127.0.0.0", 8) || InRange(*address, "::1", 128));
}

bool IsPublicAddress(absl::string_view address) {
  const std::optional<Address> parsed = ParseAddress(address);
  return parsed && IsPublic(*parsed);
}

absl::StatusOr<std::vector<std::string>> ResolveWithSystem(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found); error != 0) {
    return absl::NotFoundError(absl::StrCat("cannot resolve ", host, ": ", gai_strerror(error)));
  }
  const absl::Cleanup release = [found] { freeaddrinfo(found); };
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    char text[NI_MAXHOST];
    if (getnameinfo(entry->ai_addr, entry->ai_addrlen, text, sizeof(text), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      addresses.emplace_back(text);
    }
  }
  return addresses;
}

absl::StatusOr<std::vector<std::string>> AddressRule::Resolve(const HostPort& target) const {
  if (!allowed_hosts.empty()) {
    if (std::ranges::any_of(allowed_hosts,
                            [&](const auto& host) { return Matches(host, target); })) {
      return resolver(target.host);
    }
    return absl::PermissionDeniedError(absl::StrCat(target.ToString(), " is not in ", setting));
  }
  ASSIGN_OR_RETURN(std::vector<std::string> addresses, resolver(target.host));
  const bool is_registry = std::ranges::any_of(registries, [&](const HostPort& registry) {
    return registry.port == target.port && absl::EqualsIgnoreCase(registry.host, target.host);
  });
  if (is_registry || std::ranges::all_of(addresses, IsPublicAddress)) return addresses;
  return absl::PermissionDeniedError(absl::StrCat(
      target.ToString(), " is not a public address; INSTALL_ALLOWED_HOSTS can allow it"));
}

}  // namespace fixrunner

#include "executor/proxy/route.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "executor/proxy/http.h"

namespace fixrunner::executor {
namespace {

// An entry of NO_PROXY covers a host and its subdomains.
bool Covers(absl::string_view entry, const HostPort& server) {
  if (entry == "*") return true;
  absl::ConsumePrefix(&entry, "*");
  absl::ConsumePrefix(&entry, ".");
  const auto domain = ParseHostPort(absl::AsciiStrToLower(entry), server.port);
  return domain && domain->port == server.port &&
         absl::EndsWith("." + server.host, "." + domain->host);
}

// `range` is an address, or one with the length of a prefix.
bool IsInRange(const std::string& range, const std::string& host) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(range, '/');
  const int family = absl::StrContains(range, ':') ? AF_INET6 : AF_INET;
  std::array<unsigned char, 16> first{};
  std::array<unsigned char, 16> address{};
  unsigned bits = 128;
  if (inet_pton(family, parts.first.c_str(), first.data()) != 1 ||
      inet_pton(family, host.c_str(), address.data()) != 1 ||
      (!parts.second.empty() && !absl::SimpleAtoi(parts.second, &bits))) {
    return false;
  }
  for (unsigned bit = 0; bit < std::min(bits, 128U); ++bit) {
    if (((first[bit / 8] ^ address[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

// No name is resolved for this, since a query would carry data out.
bool IsListed(const std::vector<std::string>& entries, const std::string& host) {
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    if (entry.starts_with("*.")) return absl::EndsWithIgnoreCase(host, entry.substr(1));
    return absl::EqualsIgnoreCase(host, entry) || IsInRange(entry, host);
  });
}

absl::StatusOr<std::vector<std::string>> AllowedAddresses(const ProxyOptions& options,
                                                          const HostPort& server) {
  if (options.granted) {
    absl::StatusOr<std::vector<std::string>> addresses = options.granted->Resolve(server);
    if (!absl::IsPermissionDenied(addresses.status())) return addresses;
  }
  if (options.only_hosts && !IsListed(*options.only_hosts, server.host)) {
    return absl::PermissionDeniedError(server.host + " is not in the task's allowed_hosts");
  }
  return options.rule.Resolve(server);
}

bool IsDirect(const UpstreamProxies& upstream, const HostPort& server) {
  return IsLoopbackHost(server.host) ||
         std::ranges::any_of(upstream.bypass,
                             [&](const std::string& entry) { return Covers(entry, server); });
}

absl::StatusOr<Connection> OpenAny(const std::vector<std::string>& addresses,
                                   const HostPort& server, int stop) {
  absl::Status failure = absl::UnavailableError("it has no address");
  for (const std::string& address : addresses) {
    absl::StatusOr<Connection> connection = Connection::Open(address, server.port, stop);
    if (connection.ok()) return connection;
    failure = connection.status();
  }
  return WithContext(failure, absl::StrCat("cannot connect to ", server.ToString()));
}

absl::StatusOr<Route> OpenUpstream(const std::string& setting, const Resolver& resolver, int stop) {
  const std::optional<Url> proxy = ParseUpstream(setting);
  if (!proxy) return absl::UnavailableError("the machine's proxy is not an http:// URL");
  ASSIGN_OR_RETURN(const std::vector<std::string> addresses, resolver(proxy->server.host));
  ASSIGN_OR_RETURN(Connection connection, OpenAny(addresses, proxy->server, stop));
  Route route{.connection = std::move(connection), .through_proxy = true};
  if (!proxy->credentials.empty()) {
    route.authorization = absl::StrCat("Proxy-Authorization: Basic ",
                                       absl::Base64Escape(proxy->DecodedCredentials()), "\r\n");
  }
  return route;
}

}  // namespace

std::optional<Url> ParseUpstream(const std::string& text) {
  std::optional<Url> url = Url::Parse(absl::StrContains(text, "://") ? text : "http://" + text);
  if (url && url->secure) return std::nullopt;
  return url;
}

absl::StatusOr<Route> OpenRoute(const ProxyOptions& options, const HostPort& server, bool secure,
                                int stop) {
  const absl::StatusOr<std::vector<std::string>> addresses = AllowedAddresses(options, server);
  const std::string& upstream = secure ? options.upstream.https : options.upstream.http;
  const bool direct = upstream.empty() || IsDirect(options.upstream, server);
  // On many networks that have a proxy, only the proxy can resolve public names.
  if (!direct && (addresses.ok() || absl::IsNotFound(addresses.status()))) {
    return OpenUpstream(upstream, options.rule.resolver, stop);
  }
  RETURN_IF_ERROR(addresses.status());
  ASSIGN_OR_RETURN(Connection connection, OpenAny(*addresses, server, stop));
  return Route{.connection = std::move(connection)};
}

absl::StatusOr<Connection> OpenTunnel(const ProxyOptions& options, const HostPort& server,
                                      int stop) {
  ASSIGN_OR_RETURN(Route route, OpenRoute(options, server, /*secure=*/true, stop));
  if (route.through_proxy) {
    const std::string name = server.ToString();
    RETURN_IF_ERROR(route.connection.Write(absl::StrCat(
        "CONNECT ", name, " HTTP/1.1\r\nHost: ", name, "\r\n", route.authorization, "\r\n")));
    ASSIGN_OR_RETURN(const std::string head, route.connection.ReadHead());
    if (const int code = ResponseCode(head); code / 100 != 2) {
      return absl::UnavailableError(
          absl::StrCat("the machine's proxy answered ", code, " for ", name));
    }
  }
  return std::move(route.connection);
}

}  // namespace fixrunner::executor

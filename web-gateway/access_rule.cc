#include "web-gateway/access_rule.h"

#include <Poco/Exception.h>
#include <Poco/Net/NameValueCollection.h>
#include <Poco/URI.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/addresses.h"
#include "common/ids.h"
#include "web-gateway/replies.h"

namespace fixrunner::gateway {
namespace {

constexpr char kCookieName[] = "app_token";
constexpr absl::Duration kCookieLifetime = absl::Hours(30 * 24);
constexpr int kHttpPort = 80;
constexpr int kHttpsPort = 443;

bool IsOpenRoute(const std::vector<std::string>& path) {
  return path.size() == 2 && (path[1] == "health" || path[1] == "auth");
}

bool HasLoopbackHost(const Request& request) {
  const auto host = ParseHostPort(absl::AsciiStrToLower(request.Header("Host")), kHttpPort);
  return host && IsLoopbackHost(host->host);
}

// Schemes are not compared, since a proxy in front may have ended TLS.
bool IsCrossOrigin(const Request& request) {
  if (!request.head.has("Origin")) return false;
  // Not libcurl's parser: loading that library for this alone costs the gateway 4 MB.
  try {
    const Poco::URI origin(request.Header("Origin"));
    const auto host = ParseHostPort(request.Header("Host"),
                                    origin.getScheme() == "https" ? kHttpsPort : kHttpPort);
    return !host || !origin.getUserInfo().empty() || !origin.getPathEtc().empty() ||
           !absl::EqualsIgnoreCase(origin.getHost(), host->host) || origin.getPort() != host->port;
  } catch (const Poco::SyntaxException&) {
    return true;
  }
}

std::string BearerToken(const Request& request) {
  constexpr absl::string_view kScheme = "Bearer ";
  const std::string header = request.Header("Authorization");
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(header.substr(kScheme.size())));
}

}  // namespace

std::optional<Reply> AccessRule::Refusal(const Request& request, absl::Time now) const {
  if (!NeedsToken() && !HasLoopbackHost(request)) {
    return ErrorReply(403, "forbidden: without ACCESS_TOKEN, only loopback host names are served");
  }
  const std::vector<std::string> path = PathSegments(request.head.getURI());
  if (path.empty() || path[0] != "api") return std::nullopt;
  if (!IsOpenRoute(path) && !IsAuthenticated(request, now)) {
    return Reply{
        401, "text/plain; charset=utf-8", "Unauthorized", {{"WWW-Authenticate", "Bearer"}}};
  }
  if (IsCrossOrigin(request)) return ErrorReply(403, "forbidden");
  return std::nullopt;
}

bool AccessRule::IsToken(absl::string_view candidate) const {
  return SecretsEqual(candidate, token_);
}

bool AccessRule::IsAuthenticated(const Request& request, absl::Time now) const {
  if (!NeedsToken() || IsToken(BearerToken(request))) return true;
  Poco::Net::NameValueCollection cookies;
  request.head.getCookies(cookies);
  return std::any_of(cookies.begin(), cookies.end(), [&](const auto& cookie) {
    return cookie.first == kCookieName && IsValidCookie(cookie.second, now);
  });
}

std::string AccessRule::NewCookie(const Request& request, absl::Time now) const {
  const std::string expiry = absl::StrCat(absl::ToUnixSeconds(now + kCookieLifetime));
  // A chain of proxies lists the client's own scheme first.
  const bool over_https = absl::StartsWithIgnoreCase(request.Header("X-Forwarded-Proto"), "https");
  return absl::StrCat(kCookieName, "=", expiry, ".", Signature(expiry),
                      "; Path=/; Max-Age=", absl::ToInt64Seconds(kCookieLifetime),
                      "; HttpOnly; SameSite=Lax", over_https ? "; Secure" : "");
}

std::string AccessRule::Signature(absl::string_view expiry) const {
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), token_.data(), static_cast<int>(token_.size()),
       reinterpret_cast<const unsigned char*>(expiry.data()), expiry.size(),
       reinterpret_cast<unsigned char*>(mac.data()), nullptr);
  return absl::BytesToHexString(mac);
}

bool AccessRule::IsValidCookie(absl::string_view value, absl::Time now) const {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(value, absl::MaxSplits('.', 1));
  const auto [expiry, signature] = parts;
  int64_t seconds = 0;
  return SecretsEqual(signature, Signature(expiry)) && absl::SimpleAtoi(expiry, &seconds) &&
         now < absl::FromUnixSeconds(seconds);
}

}  // namespace fixrunner::gateway

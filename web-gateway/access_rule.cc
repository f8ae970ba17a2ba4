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
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/addresses.h"
#include "common/ids.h"
#include "web-gateway/replies.h"

namespace fixrunner::gateway {
namespace {

constexpr char kCookieName[] = "app_token";
constexpr absl::Duration kCookieLifetime = absl::Hours(30 * 24);
constexpr size_t kMaxOtherPasses = 15;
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

// A browser keeps one cookie of a name for all of a host's ports, so ours holds a pass for each
// server there: `EXPIRY.SIGNATURE`, with colons between. Gives those that are so and have not
// lapsed.
std::vector<std::string> LivePasses(const Request& request, absl::Time now) {
  Poco::Net::NameValueCollection cookies;
  request.head.getCookies(cookies);
  std::vector<std::string> passes;
  for (const auto& [name, value] : cookies) {
    if (name != kCookieName) continue;
    for (const absl::string_view pass : absl::StrSplit(value, ':')) {
      int64_t expiry = 0;
      if (pass.find_first_not_of("0123456789abcdef.") == absl::string_view::npos &&
          absl::SimpleAtoi(pass.substr(0, pass.find('.')), &expiry) &&
          now < absl::FromUnixSeconds(expiry)) {
        passes.emplace_back(pass);
      }
    }
  }
  return passes;
}

std::string CookieOf(const std::vector<std::string>& passes, const Request& request) {
  // A chain of proxies lists the client's own scheme first.
  const bool over_https = absl::StartsWithIgnoreCase(request.Header("X-Forwarded-Proto"), "https");
  return absl::StrCat(kCookieName, "=", absl::StrJoin(passes, ":"), "; Path=/; Max-Age=",
                      passes.empty() ? 0 : absl::ToInt64Seconds(kCookieLifetime),
                      "; HttpOnly; SameSite=Lax", over_https ? "; Secure" : "");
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
  return std::ranges::any_of(LivePasses(request, now),
                             [&](const std::string& pass) { return IsOwnPass(pass); });
}

std::string AccessRule::NewCookie(const Request& request, absl::Time now) const {
  const std::string expiry = absl::StrCat(absl::ToUnixSeconds(now + kCookieLifetime));
  std::vector<std::string> passes = PassesOfOthers(request, now);
  passes.insert(passes.begin(), absl::StrCat(expiry, ".", Signature(expiry)));
  return CookieOf(passes, request);
}

std::string AccessRule::EndedCookie(const Request& request, absl::Time now) const {
  return CookieOf(PassesOfOthers(request, now), request);
}

std::vector<std::string> AccessRule::PassesOfOthers(const Request& request, absl::Time now) const {
  std::vector<std::string> passes = LivePasses(request, now);
  std::erase_if(passes, [&](const std::string& pass) { return IsOwnPass(pass); });
  passes.resize(std::min(passes.size(), kMaxOtherPasses));
  return passes;
}

std::string AccessRule::Signature(absl::string_view expiry) const {
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), token_.data(), static_cast<int>(token_.size()),
       reinterpret_cast<const unsigned char*>(expiry.data()), expiry.size(),
       reinterpret_cast<unsigned char*>(mac.data()), nullptr);
  return absl::BytesToHexString(mac);
}

bool AccessRule::IsOwnPass(absl::string_view pass) const {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(pass, absl::MaxSplits('.', 1));
  return SecretsEqual(parts.second, Signature(parts.first));
}

}  // namespace fixrunner::gateway

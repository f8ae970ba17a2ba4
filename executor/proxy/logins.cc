#include "executor/proxy/logins.h"

#include <re2/re2.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

// A shorter one would also be found where it stands by chance.
constexpr size_t kShortestMaskedSecret = 8;

std::optional<Login> ParseLogin(const std::string& entry) {
  static const LazyRE2 kEntry = {R"(([^?#]+?)=(basic|bearer|token):([[:^cntrl:]]+))"};
  std::string address, kind, secret;
  if (!RE2::FullMatch(entry, *kEntry, &address, &kind, &secret)) return std::nullopt;
  std::optional<Url> url = Url::Parse(address);
  if (!url || !url->credentials.empty()) return std::nullopt;
  if (!url->target.ends_with('/')) url->target += '/';
  Login login{.registry = *std::move(url),
              .authorization = kind == "bearer" ? "Bearer " + secret : secret,
              .secrets = {secret}};
  if (kind == "basic") {
    const size_t colon = secret.find(':');
    if (colon == secret.npos) return std::nullopt;
    const std::string encoded = absl::Base64Escape(secret);
    login.authorization = "Basic " + encoded;
    // Some registries take a token as the user, with no password.
    const std::string password =
        colon + 1 == secret.size() ? secret.substr(0, colon) : secret.substr(colon + 1);
    login.secrets = {encoded, secret, password, absl::Base64Escape(password),
                     PercentEncoded(password)};
  }
  std::erase_if(login.secrets, [](const auto& one) { return one.size() < kShortestMaskedSecret; });
  return login;
}

bool IsAt(const Login& login, const HostPort& server) {
  return login.registry.server.host == server.host && login.registry.server.port == server.port;
}

}  // namespace

absl::StatusOr<std::vector<Login>> ParseLogins(absl::string_view text) {
  std::vector<Login> logins;
  for (const absl::string_view entry :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    std::optional<Login> login = ParseLogin(std::string(entry));
    if (!login) {
      return Invalid("entry ", logins.size() + 1,
                     " of REGISTRY_LOGINS is not URL=bearer:TOKEN, URL=basic:USER:PASSWORD or "
                     "URL=token:TOKEN, with an http or https URL that has no login or query");
    }
    logins.push_back(*std::move(login));
  }
  return logins;
}

const Login* AnyLoginAt(const std::vector<Login>& logins, const HostPort& server) {
  const auto found =
      std::ranges::find_if(logins, [&](const Login& one) { return IsAt(one, server); });
  return found == logins.end() ? nullptr : &*found;
}

const Login* LoginFor(const std::vector<Login>& logins, const ProxyRequest& request) {
  // A way up that some server would decode, or an escape that could hide one.
  static const LazyRE2 kClimbs = {R"((?i)(/|\\|%2f|%5c)(\.|%2e){2}($|[/\\;%])|%25)"};
  const std::string path = request.url->target.substr(0, request.url->target.find('?'));
  if ((request.method != "GET" && request.method != "HEAD") || request.body_bytes > 0 ||
      RE2::PartialMatch(path, *kClimbs)) {
    return nullptr;
  }
  const Login* best = nullptr;
  for (const Login& login : logins) {
    const std::string& prefix = login.registry.target;
    if (IsAt(login, request.server) && login.registry.secure == request.url->secure &&
        (path + "/").starts_with(prefix) &&
        (best == nullptr || prefix.size() > best->registry.target.size())) {
      best = &login;
    }
  }
  return best;
}

}  // namespace fixrunner::executor

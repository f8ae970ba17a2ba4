#include "executor/interpreter/fetcher.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

constexpr int kMaxRedirects = 5;
constexpr size_t kMaxResponseBytes = 4 << 20;
constexpr int kAnyPort = 0;

// `reference` may be relative to `base`.
absl::StatusOr<Url> ResolveUrl(const std::string& base, const std::string& reference) {
  const std::optional<Url> url = Url::Resolve(base, reference);
  if (!url || !url->credentials.empty()) {
    return Invalid(Quoted(reference), " is not an http or https URL without a login");
  }
  return *url;
}

bool IsInternalName(absl::string_view host) {
  absl::ConsumeSuffix(&host, ".");
  static const LazyRE2 kInternal = {R"([^.:]*|.*\.(localhost|local|internal|lan|home\.arpa))"};
  return RE2::FullMatch(std::string(host), *kInternal);
}

// With names in lower case, and without those that steer the connection.
absl::StatusOr<HttpHeaders> CheckedHeaders(const HttpHeaders& given) {
  static const LazyRE2 kName = {R"([\w!#$%&'*+.^`|~-]+)"};
  static const LazyRE2 kOurs = {
      "host|connection|content-length|transfer-encoding|upgrade|te|expect|accept-encoding|proxy-."
      "*"};
  HttpHeaders headers;
  for (const auto& [name, value] : given) {
    if (!RE2::FullMatch(name, *kName)) {
      return Invalid(Quoted(name), " cannot name a header");
    }
    const std::string lower = absl::AsciiStrToLower(name);
    if (!RE2::FullMatch(lower, *kOurs)) headers[lower] = value;
  }
  return headers;
}

// As browsers do.
void PrepareRedirect(int status, bool same_origin, HttpRequest& request) {
  if (status == 303 ? request.method != "HEAD" : status < 303 && request.method == "POST") {
    request.method = "GET";
    request.body.clear();
    request.headers.erase("content-type");
  }
  if (same_origin) return;
  request.headers.erase("authorization");
  request.headers.erase("cookie");
}

bool IsRedirect(const HttpResponse& response) {
  constexpr int kStatuses[] = {301, 302, 303, 307, 308};
  return std::ranges::count(kStatuses, response.status) > 0 && !response.Header("location").empty();
}

}  // namespace

absl::StatusOr<Fetcher> Fetcher::Create(const std::vector<std::string>& entries, Network network) {
  static const LazyRE2 kEverything = {R"(((\*|https?)://)?\*(:(\*|\d+))?/?)"};
  static const LazyRE2 kEntry = {
      R"((https?://(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:.]+\])(?::[1-9]\d*)?)(:\*)?/?)"};
  Fetcher fetcher(std::move(network));
  for (const std::string& entry : entries) {
    const std::string lower = absl::AsciiStrToLower(entry);
    if (RE2::FullMatch(lower, *kEverything)) continue;
    std::string origin;
    std::string any_port;
    std::optional<Url> url;
    if (RE2::FullMatch(lower, *kEntry, &origin, &any_port)) {
      // No URL has a * in its host, so a letter stands in for it.
      url = Url::Parse(absl::StrReplaceAll(origin, {{"*", "x"}}));
    }
    if (!url) {
      return Invalid(
          "INTERPRETER_ALLOWED_HOSTS takes entries such as https://api.example.com or "
          "https://*.example.com:*, not ",
          Quoted(entry));
    }
    if (absl::StrContains(origin, '*')) url->server.host[0] = '*';
    if (!any_port.empty()) url->server.port = kAnyPort;
    fetcher.grants_.push_back({entry, url->secure, url->server});
  }
  return fetcher;
}

std::vector<std::string> Fetcher::AllowedHosts() const {
  std::vector<std::string> entries;
  entries.reserve(grants_.size());
  for (const Grant& grant : grants_) entries.push_back(grant.entry);
  return entries;
}

absl::StatusOr<std::string> Fetcher::Admit(const Url& url) const {
  const std::string origin = url.Origin();
  const HostPort& server = url.server;
  const bool granted = std::ranges::any_of(grants_, [&](const Grant& grant) {
    absl::string_view host = grant.server.host;
    return grant.secure == url.secure &&
           (grant.server.port == kAnyPort || grant.server.port == server.port) &&
           (absl::ConsumePrefix(&host, "*") ? absl::EndsWith(server.host, host)
                                            : host == server.host);
  });
  if (!granted) {
    return absl::PermissionDeniedError(
        absl::StrCat("denied: ", origin, " is not in INTERPRETER_ALLOWED_HOSTS"));
  }
  const absl::Status is_private =
      absl::PermissionDeniedError(absl::StrCat("denied: ", origin, " is a private address"));
  if (IsInternalName(server.host)) return is_private;
  const auto addresses = AddressRule{.resolver = network_.resolver}.Resolve(server);
  if (absl::IsPermissionDenied(addresses.status())) return is_private;
  RETURN_IF_ERROR(addresses.status());
  if (addresses->empty()) return absl::NotFoundError("cannot resolve " + server.host);
  // An IPv6 literal is its own address.
  if (absl::StrContains(server.host, ':')) return "";
  return absl::StrCat(server.ToString(), ":", absl::StrJoin(*addresses, ","));
}

absl::StatusOr<Fetcher::Fetched> Fetcher::Fetch(HttpRequest request, absl::Time deadline) const {
  static const LazyRE2 kMethod = {"GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS"};
  if (!RE2::FullMatch(request.method, *kMethod)) {
    return Invalid("the method ", Quoted(request.method), " is not allowed");
  }
  ASSIGN_OR_RETURN(request.headers, CheckedHeaders(request.headers));
  request.max_response_bytes = kMaxResponseBytes;
  ASSIGN_OR_RETURN(Url url, ResolveUrl("", request.url));
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    ASSIGN_OR_RETURN(request.resolved, Admit(url));
    // From its parts, so that what was checked is what is contacted.
    request.url = url.Origin() + url.target;
    request.timeout = deadline - absl::Now();
    ASSIGN_OR_RETURN(HttpResponse response, network_.send(request));
    if (!IsRedirect(response)) return Fetched{request.url, std::move(response)};
    ASSIGN_OR_RETURN(Url next, ResolveUrl(request.url, response.Header("location")));
    PrepareRedirect(response.status, next.Origin() == url.Origin(), request);
    url = std::move(next);
  }
  return absl::AbortedError(absl::StrCat("more than ", kMaxRedirects, " redirects"));
}

}  // namespace fixrunner::executor

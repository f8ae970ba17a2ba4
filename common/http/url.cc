#include "common/http/url.h"

#include <curl/curl.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace fixrunner {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

class CurlUrl {
 public:
  // After an earlier URL, `text` may be relative to it.
  bool Set(const std::string& text, unsigned flags = 0) {
    return curl_url_set(handle_.get(), CURLUPART_URL, text.c_str(), flags) == CURLUE_OK;
  }

  // Empty, without `prefix` too, if the URL has no such part.
  std::string Get(CURLUPart part, absl::string_view prefix = "") const {
    char* text = nullptr;
    if (curl_url_get(handle_.get(), part, &text, 0) != CURLUE_OK) return "";
    return absl::StrCat(prefix, CurlText(text, curl_free).get());
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

std::optional<Url> ToHttpUrl(const CurlUrl& parsed) {
  const std::string scheme = parsed.Get(CURLUPART_SCHEME);
  Url url{.secure = scheme == "https",
          .credentials = parsed.Get(CURLUPART_USER) + parsed.Get(CURLUPART_PASSWORD, ":"),
          .authority =
              absl::AsciiStrToLower(parsed.Get(CURLUPART_HOST)) + parsed.Get(CURLUPART_PORT, ":"),
          .target = parsed.Get(CURLUPART_PATH) + parsed.Get(CURLUPART_QUERY, "?")};
  const std::optional<HostPort> server = ParseHostPort(url.authority, url.secure ? 443 : 80);
  const bool is_http = url.secure || scheme == "http";
  if (!is_http || !server || !parsed.Get(CURLUPART_ZONEID).empty()) return std::nullopt;
  url.server = *server;
  return url;
}

// Package managers take a password with a bare @ or space in it. libcurl does not.
std::string WithLoginEscaped(absl::string_view url) {
  const size_t at = url.rfind('@', url.find_first_of("/?#", url.find("//") + 2));
  if (at == url.npos) return std::string(url);
  return absl::StrCat(absl::StrReplaceAll(url.substr(0, at), {{"@", "%40"}, {" ", "%20"}}),
                      url.substr(at));
}

}  // namespace

std::optional<Url> Url::Parse(absl::string_view text) {
  CurlUrl parsed;
  if (!parsed.Set(WithLoginEscaped(text), CURLU_PATH_AS_IS)) return std::nullopt;
  return ToHttpUrl(parsed);
}

std::optional<Url> Url::Resolve(const std::string& base, const std::string& reference) {
  CurlUrl parsed;
  if ((!base.empty() && !parsed.Set(base)) || !parsed.Set(reference)) return std::nullopt;
  return ToHttpUrl(parsed);
}

std::string Url::ToString() const {
  return absl::StrCat(secure ? "https://" : "http://", credentials, credentials.empty() ? "" : "@",
                      authority, target);
}

std::string Url::DecodedCredentials() const {
  int size = 0;
  const CurlText bytes(curl_easy_unescape(nullptr, credentials.c_str(), 0, &size), curl_free);
  return std::string(bytes.get(), size);
}

std::string WithoutCredentials(absl::string_view url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == url.npos) return std::string(url);
  const absl::string_view scheme = url.substr(0, scheme_end + 3);
  absl::string_view rest = url.substr(scheme.size());
  // A path may have an @. So may a password, and also a slash, before which there is then no host.
  const absl::string_view authority = rest.substr(0, rest.find('/'));
  const bool is_well_formed = absl::StartsWith(url, "file:///") ||
                              CurlUrl().Set(WithLoginEscaped(absl::StrCat("http://", authority)));
  const size_t at = (is_well_formed ? authority : rest).rfind('@');
  // Over ssh a bare name is no secret. Over https it is often a token.
  const bool is_ssh_user =
      absl::StrContains(scheme, "ssh") && !absl::StrContains(rest.substr(0, at), ':');
  if (at != url.npos && !is_ssh_user) rest.remove_prefix(at + 1);
  return absl::StrCat(scheme, rest.substr(0, rest.find('?')));
}

std::string PercentEncoded(absl::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = absl::ascii_isalnum(c) || absl::StrContains("-._~", c);
    encoded += is_plain ? std::string(1, c) : absl::StrFormat("%%%02X", static_cast<uint8_t>(c));
  }
  return encoded;
}

}  // namespace fixrunner

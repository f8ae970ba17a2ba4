#include "executor/proxy/url.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace fixrunner::executor {
namespace {

std::string PercentDecoded(absl::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      bytes += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

}  // namespace

std::optional<Url> Url::Parse(absl::string_view text) {
  Url url;
  url.secure = absl::StartsWithIgnoreCase(text, "https://");
  if (!url.secure && !absl::StartsWithIgnoreCase(text, "http://")) return std::nullopt;
  text.remove_prefix(text.find("//") + 2);
  text = text.substr(0, text.find('#'));

  absl::string_view authority = text.substr(0, text.find_first_of("/?"));
  const absl::string_view target = text.substr(authority.size());
  url.target = absl::StrCat(absl::StartsWith(target, "/") ? "" : "/", target);
  if (const size_t at = authority.rfind('@'); at != absl::string_view::npos) {
    url.credentials = PercentDecoded(authority.substr(0, at));
    authority.remove_prefix(at + 1);
  }
  url.authority = std::string(authority);
  const auto server = ParseHostPort(absl::AsciiStrToLower(authority), url.secure ? 443 : 80);
  if (!server) return std::nullopt;
  url.server = *server;
  return url;
}

}  // namespace fixrunner::executor

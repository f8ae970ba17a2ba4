#include "orchestrator/patches/header_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace fixrunner::orchestrator {
namespace {

// Takes a quoted name off the front of `text`, if one is there.
std::optional<std::string> TakeQuoted(absl::string_view& text) {
  if (!absl::StartsWith(text, "\"")) return std::nullopt;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  std::string name;
  if (end >= text.size() || !absl::CUnescape(text.substr(1, end - 1), &name)) return std::nullopt;
  text.remove_prefix(end + 1);
  return name;
}

// The space between two unquoted names, which may hold spaces themselves.
size_t FindGap(absl::string_view text) {
  if (const size_t quote = text.find(" \""); quote != text.npos) return quote;
  const size_t middle = text.size() / 2;
  if (middle < text.size() && text[middle] == ' ' &&
      WithoutFirstFolder(text.substr(0, middle)) == WithoutFirstFolder(text.substr(middle + 1))) {
    return middle;
  }
  if (const size_t prefix = text.find(" b/"); prefix != text.npos) return prefix;
  return text.find(' ') == text.rfind(' ') ? text.find(' ') : text.npos;
}

}  // namespace

std::string QuoteName(absl::string_view name) {
  std::string escaped;
  for (const unsigned char byte : name) {
    if (byte == '"' || byte == '\\') escaped += '\\';
    if (absl::ascii_isprint(byte)) {
      escaped += static_cast<char>(byte);
    } else {
      absl::StrAppendFormat(&escaped, "\\%03o", byte);
    }
  }
  const bool plain = escaped == name && !absl::StrContains(name, ' ');
  return plain ? escaped : absl::StrCat("\"", escaped, "\"");
}

std::string ReadWholeName(absl::string_view text) {
  const std::optional<std::string> quoted = TakeQuoted(text);
  return quoted.value_or(std::string(text));
}

std::string ReadName(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (std::optional<std::string> quoted = TakeQuoted(text)) return *std::move(quoted);
  const size_t tab = text.find('\t');
  std::string name(tab == text.npos ? absl::StripTrailingAsciiWhitespace(text)
                                    : text.substr(0, tab));
  if (tab == text.npos && absl::StrContains(name, ' ')) {
    // An editor or a terminal may have turned the tab into spaces.
    static const LazyRE2 kTimestamp = {R"( +\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.\d]*( [-+]\d{4})?$)"};
    RE2::Replace(&name, *kTimestamp, "");
  }
  // A name that really has a backslash comes in quotes.
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}

std::pair<std::string, std::string> ReadNamePair(absl::string_view text) {
  if (std::optional<std::string> first = TakeQuoted(text)) {
    return {*std::move(first), ReadName(text)};
  }
  const size_t gap = FindGap(text);
  if (gap == text.npos) return {};
  const absl::string_view first = text.substr(0, gap);
  const absl::string_view second = text.substr(gap + 1);
  // Spaces at the end are no accident if both names have them.
  if (absl::EndsWith(first, " ") && absl::EndsWith(second, " ")) {
    return {std::string(first), std::string(second)};
  }
  return {ReadName(first), ReadName(second)};
}

absl::string_view WithoutFirstFolder(absl::string_view name) {
  const size_t slash = name.find('/');
  return slash == name.npos ? name : name.substr(slash + 1);
}

}  // namespace fixrunner::orchestrator

#include "common/env_file.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/status.h"

namespace fixrunner {
namespace {

bool IsKey(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
  });
}

absl::string_view TakeLine(absl::string_view& text) {
  const absl::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

// Takes a value and the rest of its last line. Only a quoted value can span lines.
absl::StatusOr<std::string> TakeValue(absl::string_view& text) {
  const size_t start = text.find_first_not_of(" \t");
  if (start == text.npos || (text[start] != '"' && text[start] != '\'')) {
    const absl::string_view line = TakeLine(text);
    const size_t comment = std::min(line.find(" #"), line.find("\t#"));
    return std::string(absl::StripAsciiWhitespace(line.substr(0, comment)));
  }
  const char quote = text[start];
  std::string value;
  for (size_t i = start + 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      const absl::string_view rest = absl::StripAsciiWhitespace(TakeLine(text));
      if (rest.empty() || rest[0] == '#') return value;
      return Invalid("has text after its closing quote");
    }
    const absl::string_view pair = text.substr(i, 2);
    if (quote == '"' && (pair == "\\\"" || pair == "\\\\")) ++i;
    value += text[i];
  }
  return Invalid("has a quote that is never closed");
}

}  // namespace

absl::StatusOr<std::map<std::string, std::string>> ParseEnvFile(absl::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return Invalid("it has NUL bytes, as UTF-16 does; save it as UTF-8");
  }
  const std::string whole =
      absl::StrReplaceAll(text, {{"\xEF\xBB\xBF", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
  std::map<std::string, std::string> values;
  for (absl::string_view rest = whole; !rest.empty();) {
    const absl::string_view from_line = rest;
    const auto refuse = [&](absl::string_view problem) {
      const int64_t number = std::count(whole.data(), from_line.data(), '\n') + 1;
      return Invalid("line ", number, " ", problem);
    };
    const absl::string_view line = TakeLine(rest);
    const absl::string_view trimmed = absl::StripAsciiWhitespace(line);
    if (trimmed.empty() || trimmed[0] == '#') continue;

    const size_t equals = line.find('=');
    const absl::string_view key = absl::StripAsciiWhitespace(
        absl::StripPrefix(absl::StripAsciiWhitespace(line.substr(0, equals)), "export "));
    if (equals == line.npos || !IsKey(key)) return refuse("is not KEY=VALUE");
    rest = from_line.substr(equals + 1);
    absl::StatusOr<std::string> value = TakeValue(rest);
    if (!value.ok()) return refuse(value.status().message());
    values[std::string(key)] = *std::move(value);
  }
  return values;
}

}  // namespace fixrunner

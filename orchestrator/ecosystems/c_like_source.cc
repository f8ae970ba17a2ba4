#include "orchestrator/ecosystems/c_like_source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

// The length of the literal that the text starts with.
size_t QuotedLength(absl::string_view text) {
  const absl::string_view quote = text.substr(0, absl::StartsWith(text, R"(""")") ? 3 : 1);
  for (size_t at = quote.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at, quote.size()) == quote) return at + quote.size();
    if (text[at] == '\n' && quote.size() == 1) return at;
  }
  return text.size();
}

size_t LengthThrough(absl::string_view text, absl::string_view end) {
  const size_t at = text.find(end, 2);
  return at == text.npos ? text.size() : at + end.size();
}

// As in 1'000'000.
bool SeparatesDigits(absl::string_view source, size_t at) {
  return at > 0 && absl::ascii_isxdigit(source[at - 1]) && at + 2 < source.size() &&
         absl::ascii_isxdigit(source[at + 1]) && source[at + 2] != '\'';
}

}  // namespace

std::string BlankedCode(absl::string_view source) {
  constexpr size_t kMaxRawOpening = 20;
  std::string code(source);
  for (size_t at = 0; at < source.size();) {
    const absl::string_view rest = source.substr(at);
    size_t length = 1;
    size_t kept = 1;  // At each end.
    if (absl::StartsWith(rest, "//") || absl::StartsWith(rest, "/*")) {
      length = LengthThrough(rest, rest[1] == '/' ? "\n" : "*/");
      kept = 0;
    } else if (absl::StartsWith(rest, "R\"") &&
               absl::StrContains(rest.substr(0, kMaxRawOpening), '(')) {
      length = LengthThrough(rest, absl::StrCat(")", rest.substr(2, rest.find('(') - 2), "\""));
    } else if (rest[0] == '"' || (rest[0] == '\'' && !SeparatesDigits(source, at))) {
      length = QuotedLength(rest);
    }
    for (size_t i = at + kept; i + kept < at + length; ++i) {
      if (code[i] != '\n') code[i] = ' ';
    }
    at += length;
  }
  return code;
}

size_t EndOfBlock(absl::string_view code, size_t from) {
  int depth = 0;
  for (size_t at = code.find('{', from); at < code.size(); ++at) {
    if (code[at] == '{') ++depth;
    if (code[at] == '}' && --depth == 0) return at;
  }
  return code.npos;
}

}  // namespace fixrunner::orchestrator

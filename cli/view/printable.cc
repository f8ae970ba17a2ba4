#include "cli/view/printable.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

bool IsControl(char32_t code) {
  const bool sets_direction =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || sets_direction;
}

// Takes the first character of valid UTF-8.
char32_t TakeCharacter(absl::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const int ones = std::countl_one(first);
  char32_t code = first & (0x7f >> ones);
  for (int i = 1; i < ones; ++i) code = code << 6 | (text[i] & 0x3f);
  text.remove_prefix(std::max(ones, 1));
  return code;
}

std::string SpellControls(absl::string_view bytes, absl::string_view kept, bool as_json = false) {
  const std::string valid = ToValidUtf8(bytes);
  std::string result;
  for (absl::string_view rest = valid; !rest.empty();) {
    const char* const start = rest.data();
    const uint32_t code = TakeCharacter(rest);
    if (!IsControl(code) || kept.find(*start) != kept.npos) {
      result.append(start, rest.data());
    } else if (code <= 0xff && !as_json) {
      absl::StrAppendFormat(&result, "\\x%02x", code);
    } else {
      absl::StrAppendFormat(&result, "\\u%04x", code);
    }
  }
  return result;
}

}  // namespace

std::string PrintableLine(absl::string_view bytes) { return SpellControls(bytes, ""); }

std::string PrintableText(absl::string_view bytes) {
  return SpellControls(absl::StrReplaceAll(bytes, {{"\r\n", "\n"}}), "\n\t");
}

std::string PrintableLog(absl::string_view bytes) {
  static const RE2 kSequence(R"(\x1b\[[0-?]*[ -/]*[@-~])", RE2::Latin1);
  std::string text = absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
  RE2::GlobalReplace(&text, kSequence, "");
  return SpellControls(text, "\n\t");
}

std::string PrintableJson(absl::string_view json) {
  return SpellControls(json, "\n", /*as_json=*/true);
}

}  // namespace fixrunner::cli

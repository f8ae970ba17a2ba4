#include "common/text.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace fixrunner {
namespace {

constexpr size_t kMaxQuotedBytes = 200;

std::string AsJsonString(absl::string_view bytes) {
  return nlohmann::json(std::string(bytes))
      .dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string ToValidUtf8(absl::string_view bytes) {
  return nlohmann::json::parse(AsJsonString(bytes)).get<std::string>();
}

size_t WholeCharacters(absl::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const int length = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (length == 1) continue;  // A continuation byte.
    return static_cast<size_t>(length) > back ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

std::string Shortened(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  return absl::StrCat(text.substr(0, WholeCharacters(text.substr(0, max_bytes))), "…");
}

std::string Quoted(absl::string_view bytes) {
  return AsJsonString(Shortened(bytes, kMaxQuotedBytes));
}

std::string ShellQuoted(absl::string_view word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-+=.,:/@%", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string ExactSize(int64_t bytes) {
  for (const auto& [shift, unit] : {std::pair(30, " GiB"), {20, " MiB"}, {10, " KiB"}}) {
    if (bytes > 0 && bytes % (int64_t{1} << shift) == 0) return absl::StrCat(bytes >> shift, unit);
  }
  return Counted(bytes, "byte");
}

std::string Counted(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace fixrunner

#include "common/text.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"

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

std::string Quoted(absl::string_view bytes) {
  if (bytes.size() <= kMaxQuotedBytes) return AsJsonString(bytes);
  bytes = bytes.substr(0, kMaxQuotedBytes);
  return AsJsonString(absl::StrCat(bytes.substr(0, WholeCharacters(bytes)), "…"));
}

std::string Counted(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace fixrunner

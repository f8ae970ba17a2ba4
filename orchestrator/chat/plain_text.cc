#include "orchestrator/chat/plain_text.h"

#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>
#include <Poco/Windows1252Encoding.h>
#include <re2/re2.h>

#include <algorithm>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr std::string_view kUtf8Bom = "\xEF\xBB\xBF";

std::string DecodedAs(const Poco::TextEncoding& encoding, const std::string& bytes) {
  const Poco::UTF8Encoding utf8;
  std::string text;
  Poco::TextConverter(encoding, utf8, /*defaultChar=*/0xFFFD).convert(bytes, text);
  return text;
}

// Without a BOM, UTF-16 shows by the NULs beside its first two characters.
bool IsUtf16With(std::string_view bytes, std::string_view bom, size_t high_byte) {
  if (bytes.starts_with(bom)) return true;
  return bytes.size() >= 4 && bytes[high_byte] == '\0' && bytes[high_byte + 2] == '\0' &&
         bytes[1 - high_byte] != '\0';
}

absl::string_view DecodeInPlace(std::string& content) {
  const bool is_big_endian = IsUtf16With(content, "\xFE\xFF", 0);
  if (is_big_endian || IsUtf16With(content, "\xFF\xFE", 1)) {
    for (size_t i = 1; is_big_endian && i < content.size(); i += 2) {
      std::swap(content[i - 1], content[i]);
    }
    content =
        DecodedAs(Poco::UTF16Encoding(Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER), content);
    return "UTF-16";
  }
  if (content.starts_with(kUtf8Bom) || ToValidUtf8(content) == content) return "";
  content = DecodedAs(Poco::Windows1252Encoding(), content);
  return "Windows-1252, which is a guess";
}

}  // namespace

bool NamesText(const std::string& file_name) {
  static const LazyRE2 kEnding = {R"((?i)\.(csv|tsv|json|jsonl|ndjson|txt)$)"};
  return RE2::PartialMatch(file_name, *kEnding);
}

absl::string_view MakePlainText(std::string& content) {
  const absl::string_view encoding = DecodeInPlace(content);
  if (content.starts_with(kUtf8Bom)) content.erase(0, kUtf8Bom.size());
  if (content.find('\n') == std::string::npos) {
    std::ranges::replace(content, '\r', '\n');
  } else {
    content = absl::StrReplaceAll(content, {{"\r\n", "\n"}});
  }
  return encoding;
}

}  // namespace fixrunner::orchestrator

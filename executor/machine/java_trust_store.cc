#include "executor/machine/java_trust_store.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::executor {
namespace {

std::string BigEndian(size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

}  // namespace

std::string TrustStoreOf(absl::string_view pem) {
  std::string entries;
  size_t count = 0;
  for (const absl::string_view block : absl::StrSplit(pem, "-----BEGIN CERTIFICATE-----")) {
    const size_t end = block.find("-----END CERTIFICATE-----");
    std::string der;
    if (end == block.npos || !absl::Base64Unescape(block.substr(0, end), &der)) continue;
    const std::string alias = absl::StrCat(count++);
    absl::StrAppend(&entries, BigEndian(2, 4), BigEndian(alias.size(), 2), alias, BigEndian(0, 8),
                    BigEndian(5, 2), "X.509", BigEndian(der.size(), 4), der);
  }
  if (count == 0) return "";
  return absl::StrCat(BigEndian(0xFEEDFEED, 4), BigEndian(2, 4), BigEndian(count, 4), entries);
}

}  // namespace fixrunner::executor

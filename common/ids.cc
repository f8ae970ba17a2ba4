#include "common/ids.h"

#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace fixrunner {

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  arc4random_buf(random.data(), random.size());
  return absl::BytesToHexString(random);
}

std::string NewUuid() {
  std::string hex = RandomHex(16);
  hex[12] = '4';
  hex[16] = "89ab"[arc4random_uniform(4)];
  return absl::StrCat(hex.substr(0, 8), "-", hex.substr(8, 4), "-", hex.substr(12, 4), "-",
                      hex.substr(16, 4), "-", hex.substr(20));
}

}  // namespace fixrunner

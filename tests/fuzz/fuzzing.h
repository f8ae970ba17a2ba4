#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "absl/strings/string_view.h"

namespace fixrunner {

// Each fuzzer defines it.
void Fuzz(absl::string_view input);

inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "It is not so that " << property << ".\n";
  std::abort();
}

}  // namespace fixrunner

extern "C" __attribute__((used)) inline int LLVMFuzzerTestOneInput(const uint8_t* data,
                                                                   size_t size) {
  fixrunner::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

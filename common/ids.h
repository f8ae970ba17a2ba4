#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace fixrunner {

// Unpredictable lower-case hex digits, two for each byte.
std::string RandomHex(size_t bytes);
// A lower-case UUIDv4.
std::string NewUuid();

// SHA-256 of a sequence of fields. Their boundaries count: "ab", "c" differs from "a", "bc".
class Digest {
 public:
  Digest();
  Digest& Add(absl::string_view field);
  // Call once.
  std::string Hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Takes the same time wherever the two differ.
bool SecretsEqual(absl::string_view a, absl::string_view b);

}  // namespace fixrunner

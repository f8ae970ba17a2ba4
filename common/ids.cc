#include "common/ids.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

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

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

Digest& Digest::Add(absl::string_view field) {
  const std::string length = absl::StrCat(field.size(), ":");
  EVP_DigestUpdate(context_.get(), length.data(), length.size());
  EVP_DigestUpdate(context_.get(), field.data(), field.size());
  return *this;
}

std::string Digest::Hex() {
  std::string digest(EVP_MD_CTX_get_size(context_.get()), '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

bool SecretsEqual(absl::string_view a, absl::string_view b) {
  const std::string first = Digest().Add(a).Hex();
  const std::string second = Digest().Add(b).Hex();
  return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0;
}

}  // namespace fixrunner

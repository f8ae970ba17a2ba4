// The part of ids.h that needs OpenSSL, which a static program can then do without.

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/ids.h"

namespace fixrunner {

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

#include "base/digest.h"

#include <openssl/evp.h>

#include "base/assert.h"

namespace base {

std::optional<Digest> Digest::named(const std::string& name) {
  Digest digest;
  digest.function_ = {EVP_MD_fetch(nullptr, name.c_str(), nullptr), EVP_MD_free};
  return digest.function_ ? std::optional(digest) : std::nullopt;
}

std::string Digest::of(std::string_view bytes) const {
  std::string sum(EVP_MD_get_size(function_.get()), '\0');
  const int is_made = EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(sum.data()), nullptr,
                                 function_.get(), nullptr);
  ASSERT_HOLDS(is_made == 1);
  return sum;
}

}  // namespace base

#include "connector/expression/sha2.h"

#include <openssl/evp.h>

#include <array>

#include "base/error.h"

namespace connector::expr {

Sha2::Sha2(int bits)
    : digest_(EVP_MD_fetch(nullptr, ("SHA2-" + std::to_string(bits)).c_str(), nullptr), EVP_MD_free),
      context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {}

void Sha2::hash(std::string_view bytes, std::string& hex) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> sum;
  unsigned size = 0;
  if (!digest_ || !context_ || EVP_DigestInit_ex2(context_.get(), digest_.get(), nullptr) != 1 ||
      EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(context_.get(), sum.data(), &size) != 1) {
    throw base::Fault("OpenSSL cannot compute SHA2", "enable its default provider in openssl.cnf");
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  hex.resize(size_t{2} * size);
  for (size_t at = 0; at < size; ++at) {
    hex[2 * at] = kDigits[sum[at] >> 4];
    hex[(2 * at) + 1] = kDigits[sum[at] & 0xF];
  }
}

}  // namespace connector::expr

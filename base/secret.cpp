#include "base/secret.h"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>

#include "base/assert.h"

namespace base {

std::string new_secret() {
  std::array<unsigned char, 16> bytes{};
  const bool is_filled = RAND_bytes(bytes.data(), bytes.size()) == 1;
  ASSERT_HOLDS(is_filled);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

Hash hash_with_secret(std::string_view secret, std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  const bool is_made =
      HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data(), nullptr) != nullptr;
  ASSERT_HOLDS(is_made);
  return hash_bytes({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace base

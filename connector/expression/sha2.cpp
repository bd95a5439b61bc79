#include "connector/expression/sha2.h"

// The newer EVP interface allocates for each digest.
#define OPENSSL_API_COMPAT 10101

#include <openssl/sha.h>

#include <array>

#include "base/assert.h"
#include "base/json.h"

namespace connector::expr {
namespace {

template <typename Context>
bool digest(int (*start)(Context*), int (*add)(Context*, const void*, size_t), int (*end)(unsigned char*, Context*),
            std::string_view bytes, unsigned char* sum) {
  Context context{};
  return start(&context) == 1 && add(&context, bytes.data(), bytes.size()) == 1 && end(sum, &context) == 1;
}

}  // namespace

void sha2_hex(int bits, std::string_view bytes, std::string& hex) {
  std::array<unsigned char, SHA512_DIGEST_LENGTH> sum{};
  const bool is_made = bits == 224   ? digest(SHA224_Init, SHA224_Update, SHA224_Final, bytes, sum.data())
                       : bits == 256 ? digest(SHA256_Init, SHA256_Update, SHA256_Final, bytes, sum.data())
                       : bits == 384 ? digest(SHA384_Init, SHA384_Update, SHA384_Final, bytes, sum.data())
                                     : digest(SHA512_Init, SHA512_Update, SHA512_Final, bytes, sum.data());
  ASSERT_HOLDS(is_made);
  hex.clear();
  base::append_hex(hex, {reinterpret_cast<const char*>(sum.data()), static_cast<size_t>(bits / 8)});
}

}  // namespace connector::expr

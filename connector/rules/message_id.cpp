#include "connector/rules/message_id.h"

#include <endian.h>
#include <fmt/format.h>

#include <bit>

#include "base/secret.h"
#include "connector/format/pieces.h"

namespace connector {

MessageId::MessageId(const base::Hash& rule, const base::Hash& occasion, uint64_t ordinal, IdPart part) {
  std::array words = {rule.low, rule.high, occasion.low, occasion.high, ordinal, static_cast<uint64_t>(part)};
  for (uint64_t& word : words) word = htole64(word);
  const base::Hash hash = base::hash_bytes({reinterpret_cast<const char*>(words.data()), sizeof words});
  auto uuid = std::bit_cast<binlog::Uuid>(std::array<uint64_t, 2>{htobe64(hash.high), htobe64(hash.low)});
  uuid[6] = (uuid[6] & 0x0F) | 0x80;  // the version
  uuid[8] = (uuid[8] & 0x3F) | 0x80;  // the variant of RFC 9562
  binlog::write_uuid(uuid, text_.data());
}

base::Hash hash_names(std::initializer_list<std::string_view> names) {
  fmt::memory_buffer bytes;
  for (const std::string_view name : names) {
    bytes.append(name);
    bytes.push_back('\0');
  }
  return base::hash_bytes({bytes.data(), bytes.size()});
}

base::Hash salted(const base::Hash& hash, std::string_view salt) {
  return salt.empty() ? hash : hash_names({fmt::format("{:016x}{:016x}", hash.high, hash.low), salt});
}

base::Hash hash_row(std::string_view bytes, std::string_view secret) {
  return secret.empty() ? base::hash_bytes(bytes) : base::hash_with_secret(secret, bytes);
}

base::Hash hash_transaction(const binlog::Commit& commit, std::string_view server_uuid, std::string& scratch) {
  scratch = commit.gtid ? "" : server_uuid;
  commit.append_name(scratch += '\0');
  append_integer(scratch += '\0', commit.time_us);
  return base::hash_bytes(scratch += '\0');
}

}  // namespace connector

#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/hash.h"
#include "binlog/wire/position.h"

namespace connector {

// Consumers drop repeats by id, so what these compute must never change.

// Tells apart the messages that one change makes.
enum class IdPart : uint8_t { message, tombstone, new_key, truncate, scan, dead_letter };

// A UUID of version 8.
class MessageId {
 public:
  // `rule` stands for a rule on one table, and `occasion` for a transaction or a scanned row.
  MessageId(const base::Hash& rule, const base::Hash& occasion, uint64_t ordinal, IdPart part);

  std::string_view text() const { return {text_.data(), text_.size()}; }

 private:
  std::array<char, 36> text_{};
};

base::Hash hash_names(std::initializer_list<std::string_view> names);

// An empty salt leaves the hash as it is.
base::Hash salted(const base::Hash& hash, std::string_view salt);

// Of bytes that tell a row by its key. A `secret` that is not empty keeps the key from being found by trying values.
base::Hash hash_row(std::string_view bytes, std::string_view secret);

// The same on every server if it has a GTID. The time tells it from one that had its GTID or place before a reset.
base::Hash hash_transaction(const binlog::Commit& commit, std::string_view server_uuid, std::string& scratch);

}  // namespace connector

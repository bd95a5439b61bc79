#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sinks {

// How a sink stores a checkpoint's head together with numbers of its own, under a version and a checksum.
struct Record {
  std::vector<uint64_t> numbers;
  std::string text;

  // Empty if the bytes are damaged or do not hold `count` numbers. Bytes after the record's end are ignored.
  // Throws Fault if a newer release wrote them.
  static std::optional<Record> decode(std::string_view bytes, size_t count);
  std::string encode() const;
};

// Stored, so it must never change.
uint64_t checksum(std::string_view bytes);

}  // namespace sinks

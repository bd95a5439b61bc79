#include "sinks/record.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <charconv>

#include "base/error.h"

// The layout, which every later version must keep up to the checksum:
//   aftercommit SIZE CHECKSUM\nVERSION NUMBER...\nTEXT
// SIZE and CHECKSUM cover all that follows the first line.

namespace sinks {
namespace {

constexpr std::string_view kMagic = "aftercommit ";
constexpr uint64_t kVersion = 1;

// Takes a number and the separator behind it.
std::optional<uint64_t> take_number(std::string_view& bytes) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), number);
  if (error != std::errc() || end == bytes.data() + bytes.size()) return std::nullopt;
  bytes.remove_prefix(end + 1 - bytes.data());
  return number;
}

}  // namespace

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string Record::encode() const {
  const std::string body = fmt::format("{} {}\n{}", kVersion, fmt::join(numbers, " "), text);
  return fmt::format("{}{} {}\n{}", kMagic, body.size(), checksum(body), body);
}

std::optional<Record> Record::decode(std::string_view bytes, size_t count) {
  if (!bytes.starts_with(kMagic)) return std::nullopt;
  bytes.remove_prefix(kMagic.size());
  const auto size = take_number(bytes);
  const auto sum = take_number(bytes);
  if (!size || !sum) return std::nullopt;
  bytes = bytes.substr(0, *size);
  if (bytes.size() != *size || checksum(bytes) != *sum) return std::nullopt;
  if (take_number(bytes) != kVersion) {
    throw base::Fault("the checkpoint was stored by a newer release of aftercommit",
                      "run that release, or a later one");
  }
  Record record;
  while (record.numbers.size() < count) {
    const auto number = take_number(bytes);
    if (!number) return std::nullopt;
    record.numbers.push_back(*number);
  }
  record.text = bytes;
  return record;
}

}  // namespace sinks

#include "binlog/value/decimal.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "binlog/value/digits.h"
#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

constexpr size_t kGroup = 9;
// A column has at most 65 digits, but a computed value in a JSON document can have nine groups.
constexpr size_t kMostDigits = 9 * kGroup;
constexpr std::array<uint8_t, kGroup + 1> kBytes = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr std::array<uint32_t, kGroup + 1> kLimit = {1,       10,        100,        1'000,       10'000,
                                                     100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

size_t bytes_for(size_t digits) { return (digits / kGroup * kBytes[kGroup]) + kBytes[digits % kGroup]; }

// The first bit is set if the number is not negative; a negative number has every bit inverted.
class GroupReader {
 public:
  explicit GroupReader(std::string_view packed) : in_(packed), negative_((ByteReader(packed).u8() & 0x80) == 0) {}

  bool negative() const { return negative_; }

  char* write(char* out, size_t digits) {
    if (digits == 0) return out;
    const size_t bits = size_t{8} * kBytes[digits];
    uint64_t group = in_.big_endian(kBytes[digits]);
    if (std::exchange(first_, false)) group ^= uint64_t{1} << (bits - 1);
    if (negative_) group ^= (uint64_t{1} << bits) - 1;
    if (group >= kLimit[digits]) throw Malformed("a DECIMAL has too many digits");
    return write_padded(out, static_cast<uint32_t>(group), digits);
  }

 private:
  ByteReader in_;
  bool negative_;
  bool first_ = true;
};

}  // namespace

void check_decimal(size_t precision, size_t scale) {
  if (precision == 0 || precision > kMostDigits || scale > precision) {
    throw Malformed("a DECIMAL has an impossible precision");
  }
}

size_t decimal_size(size_t precision, size_t scale) { return bytes_for(precision - scale) + bytes_for(scale); }

void append_decimal(std::string& out, std::string_view packed, size_t precision, size_t scale) {
  GroupReader groups(packed);
  std::array<char, kMostDigits + 3> text;  // with room for "-0."
  char* first = &text[1];
  *first = '0';
  const size_t whole = precision - scale;
  char* end = groups.write(first + 1, whole % kGroup);
  for (size_t left = whole / kGroup; left > 0; --left) end = groups.write(end, kGroup);
  first = std::find_if(first, end - 1, [](char digit) { return digit != '0'; });
  if (groups.negative()) *--first = '-';
  if (scale > 0) *end++ = '.';
  for (size_t left = scale / kGroup; left > 0; --left) end = groups.write(end, kGroup);
  end = groups.write(end, scale % kGroup);
  out.append(first, end - first);
}

}  // namespace binlog

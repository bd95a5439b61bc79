#include "binlog/client/exact_number.h"

#include <algorithm>
#include <cstdlib>

// libmysqlclient has these functions, but installs no header for them (decimal.h in MySQL 8.4).
// NOLINTBEGIN(readability-identifier-naming)
struct decimal_t {
  int whole_digits;
  int scale;
  int word_count;
  bool negative;
  int32_t* words;
};
enum decimal_round_mode { half_up = 2 };
// NOLINTEND(readability-identifier-naming)
int string2decimal(const char* from, decimal_t* to, const char** end);
int decimal2string(const decimal_t* from, char* to, int* size, int fixed_precision, int fixed_scale);
int decimal2double(const decimal_t* from, double* to);
int decimal_add(const decimal_t* a, const decimal_t* b, decimal_t* to);
int decimal_sub(const decimal_t* a, const decimal_t* b, decimal_t* to);
int decimal_mul(const decimal_t* a, const decimal_t* b, decimal_t* to);
int decimal_div(const decimal_t* a, const decimal_t* b, decimal_t* to, int more_digits);
int decimal_cmp(const decimal_t* a, const decimal_t* b);
int decimal_round(const decimal_t* from, decimal_t* to, int scale, decimal_round_mode mode);
int decimal_is_zero(const decimal_t* number);

namespace binlog {
namespace {

constexpr int kTruncated = 1;  // the worst status that still gives a number
constexpr int kWordDigits = 9;
constexpr int kShortDigits = 18;
constexpr size_t kTextRoom = 96;

constexpr auto kPowers = [] {
  std::array<int64_t, kShortDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

int in_whole_words(int digits) { return (digits + kWordDigits - 1) / kWordDigits * kWordDigits; }

Int128 shifted(int64_t units, int digits) { return Int128{units} * kPowers[digits]; }

// Writes backwards from `end`, and returns the start.
char* write_short(char* end, int64_t units, int scale) {
  auto rest = static_cast<uint64_t>(std::abs(units));
  for (int digit = 0; rest != 0 || digit <= scale; ++digit, rest /= 10) {
    if (digit == scale && scale > 0) *--end = '.';
    *--end = static_cast<char>('0' + (rest % 10));
  }
  if (units < 0) *--end = '-';
  return end;
}

}  // namespace

// A number in the library's form.
class ExactNumber::Wide : public decimal_t {
 public:
  Wide() : decimal_t{1, 0, 0, false, nullptr} {
    word_count = static_cast<int>(words_.size());
    words = words_.data();
  }
  explicit Wide(const ExactNumber& number) : Wide() {
    if (number.is_short_) {
      std::array<char, kTextRoom> text;
      char* const end = text.data() + text.size();
      read({write_short(end, number.units_, number.scale_), end});
    } else {
      whole_digits = number.whole_digits_;
      scale = number.scale_;
      negative = number.negative_;
      words_ = number.words_;
    }
  }
  Wide(const Wide&) = delete;
  Wide& operator=(const Wide&) = delete;

  int read(std::string_view text) {
    const char* end = text.data() + text.size();
    return string2decimal(text.data(), this, &end);
  }

  void store(ExactNumber& number) const {
    number.is_short_ = false;
    number.whole_digits_ = whole_digits;
    number.scale_ = scale;
    number.negative_ = negative && decimal_is_zero(this) == 0;
    number.words_ = words_;
  }

 private:
  decltype(ExactNumber::words_) words_{};
};

bool ExactNumber::set_short(Int128 units, int scale) {
  if (units > INT64_MAX || units < -INT64_MAX || scale > kShortDigits) return false;
  is_short_ = true;
  units_ = static_cast<int64_t>(units);
  scale_ = scale;
  return true;
}

void ExactNumber::assign(Int128 integer) {
  if (set_short(integer, 0)) return;
  const auto size = static_cast<uint64_t>(integer < 0 ? -integer : integer);
  const auto word = static_cast<uint64_t>(kPowers[kWordDigits]);
  is_short_ = false;
  negative_ = integer < 0;
  whole_digits_ = size / word / word < 10 ? kShortDigits + 1 : kShortDigits + 2;
  scale_ = 0;
  words_ = {static_cast<int32_t>(size / word / word), static_cast<int32_t>(size / word % word),
            static_cast<int32_t>(size % word)};
}

bool ExactNumber::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (const std::string_view digits = text.substr(negative ? 1 : 0); digits.size() <= kShortDigits) {
    int64_t units = 0;
    int scale = 0;
    size_t at = 0;
    for (; at < digits.size() && (digits[at] == '.' || (digits[at] >= '0' && digits[at] <= '9')); ++at) {
      if (digits[at] == '.') {
        scale = static_cast<int>(digits.size() - at - 1);
      } else {
        units = (units * 10) + (digits[at] - '0');
      }
    }
    if (at == digits.size()) return set_short(negative ? -units : units, scale);
  }
  Wide wide;
  if (wide.read(text) != 0) return false;
  wide.store(*this);
  return true;
}

template <typename Operation>
bool ExactNumber::calculate(const ExactNumber& a, const ExactNumber& b, Operation operation) {
  const Wide left(a);
  const Wide right(b);
  Wide result;
  if (operation(&left, &right, &result) > kTruncated) return false;
  result.store(*this);
  return true;
}

// Zero results are left to the library: it drops the scale of some, which shows in the digits of a later quotient.
bool ExactNumber::add(const ExactNumber& a, const ExactNumber& b) {
  if (a.is_short_ && b.is_short_) {
    const int scale = std::max(a.scale_, b.scale_);
    const Int128 sum = shifted(a.units_, scale - a.scale_) + shifted(b.units_, scale - b.scale_);
    if (sum != 0 && set_short(sum, scale)) return true;
  }
  return calculate(a, b, decimal_add);
}

bool ExactNumber::subtract(const ExactNumber& a, const ExactNumber& b) {
  if (a.is_short_ && b.is_short_) {
    const int scale = std::max(a.scale_, b.scale_);
    const Int128 rest = shifted(a.units_, scale - a.scale_) - shifted(b.units_, scale - b.scale_);
    if (rest != 0 && set_short(rest, scale)) return true;
  }
  return calculate(a, b, decimal_sub);
}

bool ExactNumber::multiply(const ExactNumber& a, const ExactNumber& b) {
  if (a.is_short_ && b.is_short_) {
    const Int128 product = Int128{a.units_} * b.units_;
    if (product != 0 && set_short(product, a.scale_ + b.scale_)) return true;
  }
  return calculate(a, b, decimal_mul);
}

bool ExactNumber::divide(const ExactNumber& a, const ExactNumber& b) {
  if (a.is_short_ && b.is_short_) {
    // A quotient is cut off at the end of a word.
    const int scale = std::max(in_whole_words(a.scale_) + in_whole_words(b.scale_),
                               in_whole_words(a.scale_ + b.scale_ + kDivisionDigits));
    if (const int shift = scale - a.scale_ + b.scale_; shift <= kShortDigits) {
      const Int128 quotient = shifted(a.units_, shift) / b.units_;
      if (quotient != 0 && set_short(quotient, scale)) return true;
    }
  }
  return calculate(a, b, [](auto... numbers) { return decimal_div(numbers..., kDivisionDigits); });
}

void ExactNumber::negate() {
  negative_ = sign() > 0;
  units_ = -units_;
}

void ExactNumber::round(int scale) {
  if (is_short_ && scale == scale_) return;
  if (is_short_ && scale < scale_) {
    const int64_t unit = kPowers[scale_ - scale];
    set_short((units_ / unit) + (std::abs(units_ % unit) >= unit / 2 ? sign() : 0), scale);
  } else if (!is_short_ || scale > kShortDigits || !set_short(shifted(units_, scale - scale_), scale)) {
    Wide wide(*this);
    decimal_round(&wide, &wide, scale, half_up);
    wide.store(*this);
  }
}

int ExactNumber::sign() const {
  if (is_short_) return static_cast<int>(units_ > 0) - static_cast<int>(units_ < 0);
  const Wide wide(*this);
  return negative_ ? -1 : static_cast<int>(decimal_is_zero(&wide) == 0);
}

int ExactNumber::compare(const ExactNumber& other) const {
  if (is_short_ && other.is_short_) {
    const Int128 left = shifted(units_, other.scale_);
    const Int128 right = shifted(other.units_, scale_);
    return static_cast<int>(left > right) - static_cast<int>(left < right);
  }
  const Wide left(*this);
  const Wide right(other);
  return decimal_cmp(&left, &right);
}

double ExactNumber::to_double() const {
  const Wide wide(*this);
  double number = 0;
  decimal2double(&wide, &number);
  return number;
}

std::string_view ExactNumber::text(int scale, std::string& buffer) const {
  ExactNumber rounded = *this;
  rounded.round(scale);
  if (buffer.size() < kTextRoom) buffer.resize(kTextRoom);
  char* const end = buffer.data() + buffer.size();
  if (rounded.is_short_) return {write_short(end, rounded.units_, rounded.scale_), end};
  const Wide wide(rounded);
  int size = kTextRoom;
  decimal2string(&wide, buffer.data(), &size, 0, 0);
  return {buffer.data(), static_cast<size_t>(size)};
}

}  // namespace binlog

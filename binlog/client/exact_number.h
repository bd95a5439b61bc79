#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace binlog {

__extension__ using Int128 = __int128;

// A DECIMAL as the server calculates with it: 81 digits, of which a quotient has more than it shows. Short numbers are
// machine integers, and the rest go through the server's own code in libmysqlclient. It never allocates.
class ExactNumber {
 public:
  static constexpr int kMostDigits = 65;
  static constexpr int kMostScale = 30;
  // The default of div_precision_increment.
  static constexpr int kDivisionDigits = 4;

  // A signed or an unsigned BIGINT.
  void assign(Int128 integer);
  // Digits, with an optional minus, point and exponent. False if they do not fit.
  bool parse(std::string_view text);

  // Each sets this number, which must be neither operand. False on an overflow.
  bool add(const ExactNumber& a, const ExactNumber& b);
  bool subtract(const ExactNumber& a, const ExactNumber& b);
  bool multiply(const ExactNumber& a, const ExactNumber& b);
  // `b` must not be zero.
  bool divide(const ExactNumber& a, const ExactNumber& b);

  void negate();
  // Halves go away from zero.
  void round(int scale);

  // -1, 0 or 1.
  int sign() const;
  // Negative, zero or positive.
  int compare(const ExactNumber& other) const;
  double to_double() const;
  // Rounded or padded to `scale`. The result borrows from `buffer`.
  std::string_view text(int scale, std::string& buffer) const;

 private:
  class Wide;

  bool set_short(Int128 units, int scale);
  template <typename Operation>
  bool calculate(const ExactNumber& a, const ExactNumber& b, Operation operation);

  bool is_short_ = true;
  bool negative_ = false;  // of a wide number
  int whole_digits_ = 0;   // of a wide number
  int scale_ = 0;
  int64_t units_ = 0;               // of a short number: its digits without the point
  std::array<int32_t, 9> words_{};  // of a wide number: nine digits each
};

}  // namespace binlog

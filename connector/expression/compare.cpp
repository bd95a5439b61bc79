#include "connector/expression/compare.h"

#include <array>
#include <charconv>

#include "binlog/value/digits.h"

namespace connector::expr {
namespace {

template <typename Number>
int order(Number a, Number b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

// Only a truth value, a number or text comes as `other`.
int compare_json(std::string_view json, const Term& other, std::string& scratch) {
  const Kind kind = other.type.kind;
  const JsonRank rank = other.type.is_boolean ? JsonRank::boolean
                        : kind == Kind::text  ? JsonRank::string
                                              : JsonRank::number;
  if (json_rank(json) != rank) return order(json_rank(json), rank);
  if (rank == JsonRank::boolean) return order(json == "true", is_true(other));
  if (rank == JsonRank::string) return order(unquote_json(json, scratch).compare(other.value.text), 0);

  binlog::ExactNumber exact = other.value.decimal;
  if (kind == Kind::integer) exact.assign(other.value.integer);
  if (kind == Kind::real) {
    std::array<char, binlog::kDigitsRoom> text;
    return compare_json_numbers(json,
                                {text.data(), write_float(text.data(), other.value.real, binlog::FloatStyle::mysql)});
  }
  if (binlog::ExactNumber number; number.parse(json)) return number.compare(exact);
  double far = 0;  // too large or too small for a decimal
  std::from_chars(json.begin(), json.end(), far);
  return order(far, exact.to_double());
}

}  // namespace

double real_of(const Term& term) {
  if (term.type.kind == Kind::integer) return static_cast<double>(term.value.integer);
  return term.type.kind == Kind::decimal ? term.value.decimal.to_double() : term.value.real;
}

int compare(Term& user, const Term& a, const Term& b) {
  const Kind left = a.type.kind;
  const Kind right = b.type.kind;
  if (left == Kind::json && right == Kind::json) return equal_json(a.value.text, b.value.text) ? 0 : 1;
  if (left == Kind::json) return compare_json(a.value.text, b, user.buffer);
  if (right == Kind::json) return -compare_json(b.value.text, a, user.buffer);
  if (left == Kind::text) return user.collation->compare(a.value.text, b.value.text);
  if (left == Kind::real || right == Kind::real) return order(real_of(a), real_of(b));
  if (left != Kind::decimal && right != Kind::decimal) return order(a.value.integer, b.value.integer);
  if (left == right) return a.value.decimal.compare(b.value.decimal);
  binlog::ExactNumber whole;
  whole.assign(left == Kind::integer ? a.value.integer : b.value.integer);
  return left == Kind::integer ? whole.compare(b.value.decimal) : a.value.decimal.compare(whole);
}

}  // namespace connector::expr

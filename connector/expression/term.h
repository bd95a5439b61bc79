#pragma once

#include <cctz/time_zone.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/collation.h"
#include "binlog/client/exact_number.h"
#include "connector/expression/json_normaliser.h"
#include "connector/expression/json_query.h"
#include "connector/expression/syntax.h"

namespace connector::expr {

// The numbers are in the order in which they widen. Bytes are text in the character set `binary`.
enum class Kind : uint8_t { null, integer, decimal, real, text, json, date, datetime, timestamp, time, other };

// The server's coercibility: where texts meet, the collation of the least wins.
enum class Coercibility : uint8_t { conflict, column, literal };

struct Type {
  Kind kind = Kind::null;
  bool nullable = true;
  bool is_boolean = false;
  bool is_unsigned = false;
  bool is_bit = false;
  bool is_year = false;
  // A choice among numbers of different scales, whose text on the server has the scale of the branch that is taken.
  bool ragged = false;
  uint8_t size = 8;  // the bytes of an integer or a real
  uint8_t scale = 0;
  binlog::Charset charset;
  Coercibility coercibility = Coercibility::literal;
  bool only_ascii = false;

  bool is_number() const { return kind >= Kind::integer && kind <= Kind::real; }
  bool is_temporal() const { return kind >= Kind::date && kind <= Kind::time; }
};

// A value that is not NULL. Its term's kind says which member holds it.
struct Datum {
  binlog::Int128 integer = 0;  // also a date or a time, as moments.h counts it
  double real = 0;
  std::string_view text;  // also JSON, as the server prints it
  binlog::ExactNumber decimal;
};

// A typed part of an expression, with its value for the current row. It does not move once it has been computed.
struct Term {
  Op op = Op::null;
  Type type;
  std::vector<Term> args;
  Datum value;
  std::string buffer;  // what `value` may borrow from; a string constant's text
  size_t at = 0;       // as a Node's
  size_t input = 0;    // of a reference

  std::unique_ptr<binlog::Collation> collation;  // under which it works on its texts
  int sha2_bits = 0;
  std::unique_ptr<JsonNormaliser> normaliser;  // for a path into a column of text
  JsonPath path;
  cctz::time_zone zone;  // of a wall clock

  // For `write_sql`.
  std::string written;                        // a constant
  std::optional<binlog::Charset> recoded_to;  // the collation that a text is used under
  bool may_be_padded = false;                 // a CHAR column
  bool is_fact = false;
};

// Sets `term.value`, or returns false for NULL. Throws Unsendable.
bool compute(Term& term, const Inputs& inputs);
// Whether a number that has been computed is not zero.
bool is_true(const Term& term);

// Whether servers before MySQL 8 give its SQL the same meaning.
bool is_portable(const Term& term);
bool has_decimal_quotient(const Term& term);
std::string write_sql(const Term& term, const std::function<std::string(size_t input)>& sql_of);

}  // namespace connector::expr

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "connector/expression/expression.h"

// The insides of Expression and Computation: text is parsed into Nodes, which are compiled into Terms.
namespace connector::expr {

inline constexpr size_t kMostBytes = 16384;
// This bounds every recursion over an expression.
inline constexpr size_t kMostDepth = 64;

enum class Op : uint8_t {
  null,
  truth,
  number,
  string,
  bytes,
  reference,
  all,  // AND
  any,  // OR
  invert,
  is_null,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  same,  // <=>
  in,
  between,
  like,
  add,
  subtract,
  multiply,
  divide,
  negate,
  abs,
  round,
  case_when,  // pairs of a condition and a result, then ELSE
  case_of,    // a subject, pairs of a value and a result, then ELSE
  coalesce,
  nullif,
  extract,
  unquote,
  concat,
  left,
  right,
  substring,
  lower,
  upper,
  sha2,
  char_length,
  // Only the compiler makes these.
  constant,
  to_text,
  to_decimal,
  to_real,
  wall_clock,
};

struct Node {
  Op op = Op::null;
  size_t at = 0;          // a byte of the text, for errors
  std::string text;       // a literal's value or a reference's name
  std::string qualifier;  // of a reference
  std::vector<Node> args;
  size_t depth = 1;
};

// An expression's text, and where it was written.
struct Source {
  std::string text;
  std::string origin;

  // Throws ConfigError.
  [[noreturn]] void fail(size_t at, std::string_view cause, const std::string& fix) const;
};

// Throws ConfigError.
Node parse(const Source& source);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Whether the byte may be part of a name without quotes.
inline bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80) != 0;
}

}  // namespace connector::expr

struct connector::Expression::Syntax {
  expr::Source source;
  expr::Node root;
};

#pragma once

#include <string>
#include <string_view>

#include "connector/expression/lexer.h"

// The words that expressions know, and what to say of those that they lack.
namespace connector::expr {

struct Function {
  std::string_view name;
  Op op;
  size_t least_args;
  size_t most_args;
  std::string_view usage;
};

// Throws ConfigError for an unknown function.
const Function& find_function(const Source& source, const Token& name);
// The first function that does `op`.
std::string_view function_name(Op op);

// Whether the word is a column's name only in backticks.
bool is_reserved(const Token& word);

// Throws ConfigError for a token that is out of place, with a better fix than `fix` if it is SQL that we lack.
[[noreturn]] void fail_at_token(const Source& source, const Token& token, const std::string& fix);

}  // namespace connector::expr

#pragma once

#include <string>
#include <vector>

#include "connector/expression/syntax.h"

namespace connector::expr {

struct Token {
  enum class Kind : uint8_t { end, word, name, number, string, symbol };  // a name is in backticks, or a fact's

  Kind kind = Kind::end;
  size_t at = 0;
  std::string text;     // without quotes and escapes
  std::string key;      // a symbol, or a word in capitals
  bool spaced = false;  // on both sides
};

// The last token is `end`. Throws ConfigError.
std::vector<Token> read_tokens(const Source& source);

}  // namespace connector::expr

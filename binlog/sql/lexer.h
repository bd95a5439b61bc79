#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "binlog/sql/statement.h"

namespace binlog {

// SQL that does not go on as its reader expects. It is no Fault, so a reader of users' SQL must catch it.
class Unreadable : public std::runtime_error {
 public:
  Unreadable() : std::runtime_error("SQL that is not understood") {}
};

struct Token {
  enum class Kind : uint8_t {
    end,
    word,  // a keyword, a bare name or a number
    name,  // never a keyword: it is quoted, or touches a dot
    string,
    bits,    // a hexadecimal or binary literal
    symbol,  // one character
  };

  Kind kind = Kind::end;
  std::string_view raw;  // with its quotes

  // Whether it is this symbol, or this keyword, which is given in capitals.
  bool is(std::string_view text) const;
  bool is_any(std::initializer_list<std::string_view> texts) const;
  bool is_name() const { return kind == Kind::word || kind == Kind::name; }
};

// Reads a statement's tokens one at a time, past comments and into the version comments that count.
// It borrows the statement's text, and a copy is a cheap way to look ahead.
class Lexer {
 public:
  // With `fold_case`, tables and databases are read in lower case.
  Lexer(const Statement& statement, bool fold_case);

  const Token& peek() const { return token_; }
  Token peek_second() const;
  bool done() const { return token_.kind == Token::Kind::end; }
  Token take();
  // Takes a token, or all of a group in parentheses.
  void skip();

  // Each takes what it names if that comes next.
  bool accept(std::string_view text);
  bool accept_all(std::initializer_list<std::string_view> texts);
  bool accept_any(std::initializer_list<std::string_view> texts);

  // Each throws Unreadable if something else comes next.
  void expect(std::string_view text);
  uint32_t number();
  std::string string();
  std::string bytes();  // of a hexadecimal or binary literal
  std::string name();
  std::string database_name();
  // In the statement's database unless it names another.
  TableName table_name();

  // Makes `database`, which it borrows, that of the tables that name none.
  void use(std::string_view database) { database_ = database; }
  // A name as the server stores that of a table.
  std::string folded(std::string_view name) const;

 private:
  void advance();
  void skip_blanks();
  bool skip_comment();
  bool enter_version_comment();
  size_t quoted_length(bool escapes) const;

  std::string_view rest_;
  Token token_;
  std::string_view database_;
  unsigned server_version_;
  bool runs_marked_comments_;
  bool ansi_quotes_;
  bool backslash_escapes_;
  bool fold_case_;
  bool in_version_comment_ = false;
};

// Appends what a backslash and `c` stand for in a string literal.
void append_unescaped(std::string& out, char c);

// Bits of sql_mode.
inline constexpr uint64_t kRealAsFloat = 0x1;
inline constexpr uint64_t kAnsiQuotes = 0x4;
inline constexpr uint64_t kNoBackslashEscapes = 0x100000;

}  // namespace binlog

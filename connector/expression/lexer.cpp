#include "connector/expression/lexer.h"

#include <algorithm>
#include <array>

#include "binlog/sql/lexer.h"

namespace connector::expr {
namespace {

// Longer ones first. The parser has a fix for those that it does not take.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"<=>", "->>", "->", "<=", ">=", "<>", "!=", "==", "||", "&&", "<<", ">>", "--", "/*"});

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text) {}

  Token next() {
    skip(is_space);
    Token token{.at = at_};
    if (at_ < text_.size()) read(token);
    token.spaced = token.at > 0 && is_space(text_[token.at - 1]) && is_space(peek());
    after_name_ = token.kind == Token::Kind::word || token.kind == Token::Kind::name;
    return token;
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void skip(bool (*test)(char)) {
    while (test(peek())) ++at_;
  }

  void read(Token& token) {
    using enum Token::Kind;
    const char first = peek();
    if (first == '\'' || first == '`') {
      token.kind = first == '`' ? name : string;
      token.text = quoted(first);
      if (token.kind == name && token.text.empty()) source_.fail(token.at, "a name is empty", "name a column");
      return;
    }
    if (first == '@' && is_word(peek(1))) {
      token.kind = name;
      ++at_;
      skip(is_word);
    } else if (skip_number()) {
      token.kind = number;
    } else if (is_word(first)) {
      token.kind = word;
      skip(is_word);
    } else {
      token.kind = symbol;
      const auto* found = std::ranges::find_if(kSymbols, [&](auto s) { return text_.substr(at_).starts_with(s); });
      at_ += found == kSymbols.end() ? 1 : found->size();
    }
    token.text = text_.substr(token.at, at_ - token.at);
    if (token.kind != word && token.kind != symbol) return;
    for (const char c : token.text) token.key += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }

  // A name may start with digits, as 2fa does.
  bool skip_number() {
    const size_t start = at_;
    const bool qualifies = after_name_ && !is_space(text_[at_ - 1]);
    if (!is_digit(peek()) && (peek() != '.' || !is_digit(peek(1)) || qualifies)) return false;
    if (peek() == '0' && (peek(1) == 'x' || peek(1) == 'b')) {
      source_.fail(start, "hexadecimal and binary numbers are not supported",
                   "write a decimal number, or X'1F' for bytes");
    }
    skip(is_digit);
    const bool has_point = peek() == '.';
    if (has_point) ++at_;
    skip(is_digit);
    if (const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
        (peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      skip(is_digit);
    }
    if (has_point || !is_word(peek())) return true;
    at_ = start;
    return false;
  }

  std::string quoted(char quote) {
    const size_t start = at_++;
    std::string value;
    while (at_ < text_.size()) {
      const char c = text_[at_++];
      if (c == quote) {
        if (peek() != quote) return value;
        value += text_[at_++];
      } else if (c == '\\' && quote == '\'' && at_ < text_.size()) {
        binlog::append_unescaped(value, text_[at_++]);
      } else {
        value += c;
      }
    }
    source_.fail(start, "a quote is not closed", std::string("end it with ") + quote + ", and double any inside it");
  }

  const Source& source_;
  std::string_view text_;
  size_t at_ = 0;
  bool after_name_ = false;
};

}  // namespace

std::vector<Token> read_tokens(const Source& source) {
  Lexer lexer(source);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace connector::expr

#include "binlog/sql/lexer.h"

#include <algorithm>
#include <charconv>

#include "base/letter_case.h"

namespace binlog {
namespace {

bool is_blank(char c) { return static_cast<uint8_t>(c) <= ' '; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
char capital(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

bool is_word_part(char c) {
  return (capital(c) >= 'A' && capital(c) <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<uint8_t>(c) >= 0x80;
}

size_t run_length(std::string_view text, bool (*belongs)(char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

// The length of a number with a point or an exponent, which a word may follow without a blank; else 0.
size_t fraction_length(std::string_view text) {
  const size_t whole = run_length(text, is_digit);
  size_t length = whole;
  if (whole > 0 && text.substr(whole).starts_with('.')) length += 1 + run_length(text.substr(whole + 1), is_digit);
  if (whole > 0 && length + 1 < text.size() && capital(text[length]) == 'E') {
    const size_t first = length + (text[length + 1] == '+' || text[length + 1] == '-' ? 2 : 1);
    if (const size_t digits = run_length(text.substr(first), is_digit); digits > 0) length = first + digits;
  }
  return length == whole ? 0 : length;
}

// The length of X'1F', B'01', 0x1F or 0b01; else 0.
size_t bits_length(std::string_view text) {
  if (text.size() < 3) return 0;
  const bool quoted = text[1] == '\'';
  const char radix = quoted ? capital(text[0]) : text.starts_with("0x") ? 'X' : text.starts_with("0b") ? 'B' : ' ';
  if (radix != 'X' && radix != 'B') return 0;
  const size_t end = std::min(text.find_first_not_of(radix == 'X' ? "0123456789abcdefABCDEF" : "01", 2), text.size());
  if (quoted) return text.substr(end).starts_with('\'') ? end + 1 : 0;
  return end > 2 && end == run_length(text, is_word_part) ? end : 0;
}

void skip_past(std::string_view& text, std::string_view end) {
  const size_t found = text.find(end);
  text.remove_prefix(found == std::string_view::npos ? text.size() : found + end.size());
}

std::string unquote(std::string_view raw, bool escapes) {
  if (raw.size() < 2 || raw.back() != raw.front()) throw Unreadable();
  std::string text;
  for (size_t i = 1; i + 1 < raw.size(); ++i) {
    if (escapes && raw[i] == '\\') {
      append_unescaped(text, raw[++i]);
    } else {
      text += raw[i];
      if (raw[i] == raw.front()) ++i;
    }
  }
  return text;
}

}  // namespace

void append_unescaped(std::string& out, char c) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1a", kLetters.size());
  // These two stay escaped, for LIKE.
  if (c == '%' || c == '_') out += '\\';
  const size_t found = kLetters.find(c);
  out += found == std::string_view::npos ? c : kMeanings[found];
}

bool Token::is(std::string_view text) const {
  return (kind == Kind::word || kind == Kind::symbol) && std::ranges::equal(raw, text, {}, capital);
}

bool Token::is_any(std::initializer_list<std::string_view> texts) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return is(text); });
}

Lexer::Lexer(const Statement& statement, bool fold_case)
    : rest_(statement.sql),
      database_(statement.database),
      server_version_(statement.writer.version),
      runs_marked_comments_(statement.writer.runs_marked_comments),
      ansi_quotes_((statement.sql_mode & kAnsiQuotes) != 0),
      backslash_escapes_((statement.sql_mode & kNoBackslashEscapes) == 0),
      fold_case_(fold_case) {
  advance();
}

Token Lexer::peek_second() const {
  Lexer ahead = *this;
  ahead.advance();
  return ahead.token_;
}

Token Lexer::take() {
  const Token taken = token_;
  advance();
  return taken;
}

void Lexer::skip() {
  if (!take().is("(")) return;
  for (size_t depth = 1; depth > 0 && !done(); advance()) {
    if (token_.is("(")) ++depth;
    if (token_.is(")")) --depth;
  }
}

bool Lexer::accept(std::string_view text) { return accept_any({text}); }

bool Lexer::accept_all(std::initializer_list<std::string_view> texts) {
  Lexer ahead = *this;
  if (!std::ranges::all_of(texts, [&](std::string_view text) { return ahead.accept(text); })) return false;
  *this = ahead;
  return true;
}

bool Lexer::accept_any(std::initializer_list<std::string_view> texts) {
  if (!token_.is_any(texts)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) throw Unreadable();
}

uint32_t Lexer::number() {
  const std::string_view digits = take().raw;
  uint32_t value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc{}) throw Unreadable();
  return value;
}

std::string Lexer::string() {
  if (token_.kind != Token::Kind::string) throw Unreadable();
  return unquote(take().raw, backslash_escapes_);
}

std::string Lexer::bytes() {
  if (token_.kind != Token::Kind::bits) throw Unreadable();
  const std::string_view raw = take().raw;
  const bool quoted = raw.ends_with('\'');
  const int digit_bits = capital(raw[quoted ? 0 : 1]) == 'X' ? 4 : 1;
  std::string_view digits = raw.substr(2, raw.size() - (quoted ? 3 : 2));
  const size_t per_byte = 8 / digit_bits;
  std::string result;
  while (!digits.empty()) {
    // The first byte may be short of digits.
    const size_t count = ((digits.size() - 1) % per_byte) + 1;
    uint8_t byte = 0;
    std::from_chars(digits.begin(), digits.begin() + count, byte, 1 << digit_bits);
    result += static_cast<char>(byte);
    digits.remove_prefix(count);
  }
  return result;
}

std::string Lexer::name() {
  // Double quotes pass in any mode, since a dump does not say that it was made with ANSI_QUOTES.
  if (token_.raw.starts_with('`') || token_.raw.starts_with('"')) return unquote(take().raw, false);
  if (!token_.is_name()) throw Unreadable();
  return std::string(take().raw);
}

std::string Lexer::database_name() { return folded(name()); }

TableName Lexer::table_name() {
  std::string first = folded(name());
  if (token_.is(".") && !peek_second().is("*") && accept(".")) return {std::move(first), folded(name())};
  return {folded(database_), std::move(first)};
}

std::string Lexer::folded(std::string_view name) const {
  return fold_case_ ? base::lower_case(name) : std::string(name);
}

void Lexer::advance() {
  const bool after_prefix = token_.is_any({".", "@"}) && !rest_.empty() && is_word_part(rest_.front());
  skip_blanks();
  Token::Kind kind = Token::Kind::symbol;
  size_t length = 1;
  if (rest_.empty()) {
    kind = Token::Kind::end;
    length = 0;
  } else if (const char first = rest_.front(); first == '`' || (first == '"' && ansi_quotes_)) {
    kind = Token::Kind::name;
    length = quoted_length(false);
  } else if (first == '\'' || first == '"') {
    kind = Token::Kind::string;
    length = quoted_length(backslash_escapes_);
  } else if (const size_t bits = after_prefix ? 0 : bits_length(rest_); bits > 0) {
    kind = Token::Kind::bits;
    length = bits;
  } else if (const size_t fraction = after_prefix ? 0 : fraction_length(rest_); fraction > 0) {
    kind = Token::Kind::word;
    length = fraction;
  } else if (is_word_part(first)) {
    length = run_length(rest_, is_word_part);
    const bool before_dot = rest_.size() > length + 1 && rest_[length] == '.' && is_word_part(rest_[length + 1]);
    kind = after_prefix || before_dot ? Token::Kind::name : Token::Kind::word;
  }
  token_ = {kind, rest_.substr(0, length)};
  rest_.remove_prefix(length);
}

void Lexer::skip_blanks() {
  do {
    rest_.remove_prefix(run_length(rest_, is_blank));
  } while (skip_comment());
}

bool Lexer::skip_comment() {
  if (rest_.starts_with('#') || (rest_.starts_with("--") && (rest_.size() == 2 || is_blank(rest_[2])))) {
    skip_past(rest_, "\n");
  } else if (in_version_comment_ && rest_.starts_with("*/")) {
    rest_.remove_prefix(2);
    in_version_comment_ = false;
  } else if (rest_.starts_with("/*")) {
    rest_.remove_prefix(2);
    if (!enter_version_comment()) skip_past(rest_, "*/");
  } else {
    return false;
  }
  return true;
}

bool Lexer::enter_version_comment() {
  if (runs_marked_comments_ && rest_.starts_with("M!")) rest_.remove_prefix(1);
  if (!rest_.starts_with('!')) return false;
  rest_.remove_prefix(1);
  // A version has five digits, or six before a blank.
  const size_t digits = run_length(rest_, is_digit);
  const size_t width = digits == 6 && rest_.size() > 6 && is_blank(rest_[6]) ? 6 : digits >= 5 ? 5 : 0;
  unsigned version = 0;
  std::from_chars(rest_.begin(), rest_.begin() + width, version);
  if (server_version_ != 0 && version > server_version_) return false;
  rest_.remove_prefix(width);
  in_version_comment_ = true;
  return true;
}

size_t Lexer::quoted_length(bool escapes) const {
  const char quote = rest_.front();
  for (size_t i = 1; i < rest_.size(); ++i) {
    if (rest_[i] == quote) {
      ++i;
      if (i == rest_.size() || rest_[i] != quote) return i;
    } else if (escapes && rest_[i] == '\\') {
      ++i;
    }
  }
  return rest_.size();
}

}  // namespace binlog

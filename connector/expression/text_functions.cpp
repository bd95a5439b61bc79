#include "connector/expression/text_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/assert.h"
#include "base/utf8.h"
#include "binlog/value/digits.h"
#include "connector/expression/moments.h"
#include "connector/expression/sha2.h"
#include "connector/format/unsendable.h"

namespace connector::expr {
namespace {

using binlog::Int128;

// Each % of a LIKE pattern takes a frame of the stack.
constexpr ptrdiff_t kMostWildcards = 256;

// A text that is counted in characters, or in bytes if it is binary.
class Characters {
 public:
  explicit Characters(const Term& term) : text_(term.value.text), binary_(term.type.charset.is_binary()) {}

  Int128 count() const { return binary_ ? std::ssize(text_) : std::ranges::count_if(text_, base::starts_character); }

  Characters& keep_first(Int128 count) {
    text_ = text_.substr(0, start_of(count));
    return *this;
  }

  Characters& keep_last(Int128 count) {
    size_t at = text_.size();
    for (size_t left = clamped(count); left > 0 && at > 0;) left -= starts(--at) ? 1 : 0;
    text_.remove_prefix(at);
    return *this;
  }

  // The first character is 1, and the last -1.
  Characters& keep_from(Int128 position) {
    if (position < 0) return keep_last(-position > count() ? 0 : -position);
    text_.remove_prefix(position == 0 ? text_.size() : start_of(position - 1));
    return *this;
  }

  std::string_view text() const { return text_; }

 private:
  size_t clamped(Int128 count) const { return static_cast<size_t>(std::clamp<Int128>(count, 0, text_.size())); }
  bool starts(size_t at) const { return binary_ || at == text_.size() || base::starts_character(text_[at]); }

  size_t start_of(Int128 index) const {
    size_t at = 0;
    for (size_t left = clamped(index); left > 0 && at < text_.size();) left -= starts(++at) ? 1 : 0;
    return at;
  }

  std::string_view text_;
  bool binary_;
};

std::string_view slice(const Term& term) {
  Characters characters(term.args[0]);
  const Int128 number = term.args[1].value.integer;
  if (term.op == Op::left) return characters.keep_first(number).text();
  if (term.op == Op::right) return characters.keep_last(number).text();
  characters.keep_from(number);
  return (term.args.size() > 2 ? characters.keep_first(term.args[2].value.integer) : characters).text();
}

std::string_view extract(Term& term) {
  std::optional<std::string_view> document = term.args[0].value.text;
  if (term.normaliser) document = term.normaliser->normalise(*document);
  if (!document) throw Unsendable("the text before -> or ->> is not JSON");
  return find_json(*document, term.path);
}

bool like(Term& term) {
  const std::string_view pattern = term.args[1].value.text;
  if (std::ssize(pattern) > kMostWildcards && std::ranges::count(pattern, '%') > kMostWildcards) {
    throw Unsendable(fmt::format("a pattern of LIKE has more than {} of %", kMostWildcards));
  }
  return term.collation->like(term.args[0].value.text, pattern);
}

char* write_scalar(char* out, const Term& term) {
  const auto count = static_cast<int64_t>(term.value.integer);
  switch (term.type.kind) {
    case Kind::date:
      return binlog::write_date(out, datetime_at(count, 0).date);
    case Kind::datetime:
      return binlog::write_datetime(out, datetime_at(count, term.type.scale), ' ');
    case Kind::time:
      return binlog::write_time(out, time_at(count, term.type.scale));
    default:
      ASSERT_HOLDS(term.type.kind == Kind::integer);
      char* const end = out + binlog::kDigitsRoom;
      return (term.type.is_unsigned ? std::to_chars(out, end, static_cast<uint64_t>(count))
                                    : std::to_chars(out, end, count))
          .ptr;
  }
}

}  // namespace

std::string_view text_of(const Term& term, std::string& buffer) {
  if (term.type.kind == Kind::text || term.type.kind == Kind::json) return term.value.text;
  if (term.type.kind == Kind::decimal) return term.value.decimal.text(term.type.scale, buffer);
  if (buffer.size() < binlog::kDigitsRoom) buffer.resize(binlog::kDigitsRoom);
  return {buffer.data(), write_scalar(buffer.data(), term)};
}

bool compute_on_text(Term& term, const Inputs& inputs) {
  if (!std::ranges::all_of(term.args, [&](Term& arg) { return compute(arg, inputs); })) return false;
  const Term& first = term.args[0];
  std::string_view& text = term.value.text;
  switch (term.op) {
    case Op::like:
      term.value.integer = like(term) ? 1 : 0;
      break;
    case Op::char_length:
      term.value.integer = Characters(first).count();
      break;
    case Op::extract:
      text = extract(term);
      return !text.empty();
    case Op::unquote:
      text = unquote_json(first.value.text, term.buffer);
      break;
    case Op::concat:
      term.buffer.clear();
      for (const Term& arg : term.args) term.buffer += arg.value.text;
      text = term.buffer;
      break;
    case Op::lower:
      text = term.collation->lower(first.value.text);
      break;
    case Op::upper:
      text = term.collation->upper(first.value.text);
      break;
    case Op::sha2:
      sha2_hex(term.sha2_bits, term.collation->stored(first.value.text), term.buffer);
      text = term.buffer;
      break;
    case Op::to_text:
      text = text_of(first, term.buffer);
      break;
    default:
      ASSERT_HOLDS(term.op == Op::left || term.op == Op::right || term.op == Op::substring);
      text = slice(term);
  }
  return true;
}

}  // namespace connector::expr

#include "binlog/client/collation.h"

#include "base/letter_case.h"
#include "binlog/client/charset_layout.h"
#include "binlog/client/library.h"

namespace binlog {
namespace {

constexpr std::string_view kLower = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kUpper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

const CHARSET_INFO* binary_info() {
  initialise_client_library();
  return get_charset(Charset().collation(), 0);
}

const uint8_t* bytes(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }

}  // namespace

Collation::Collation(const Charset& charset)
    : charset_(charset),
      info_(charset.is_binary() ? binary_info() : charset.info_),
      unchanged_(charset.is_binary() || charset.name().starts_with("utf8")) {
  plain_ascii_ = unchanged_ && upper(kLower) == kUpper && lower(kUpper) == kLower;
}

std::string_view Collation::encode(std::string_view text, std::string& buffer) const {
  if (unchanged_) return text;
  unsigned errors = 0;
  buffer.resize(text.size() * kMostCharacterBytes);
  buffer.resize(
      my_convert(buffer.data(), buffer.size(), info_, text.data(), text.size(), &my_charset_utf8mb4_bin, &errors));
  return buffer;
}

int Collation::compare(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  if (charset_.is_binary()) return a.compare(b);
  a = encode(a, first_);
  b = encode(b, second_);
  return layout(info_).functions->compare(info_, bytes(a), a.size(), bytes(b), b.size());
}

bool Collation::like(std::string_view text, std::string_view pattern) {
  text = encode(text, first_);
  pattern = encode(pattern, second_);
  return layout(info_).functions->match(info_, text.data(), text.data() + text.size(), pattern.data(),
                                        pattern.data() + pattern.size(), '\\', '_', '%') == 0;
}

std::string_view Collation::change_case(std::string_view text, bool to_upper) {
  if (charset_.is_binary()) return text;
  if (unchanged_) first_ = text;
  if (plain_ascii_ && base::is_ascii(text)) {
    const char from = to_upper ? 'a' : 'A';
    for (char& c : first_) c = c >= from && c < from + std::ssize(kLower) ? static_cast<char>(c ^ ('a' - 'A')) : c;
    return first_;
  }
  encode(text, first_);
  const CharsetLayout& charset = layout(info_);
  const auto change = to_upper ? charset.text_functions->to_upper : charset.text_functions->to_lower;
  // A character set whose letters keep their size works only in place. Those of UTF-8 may grow, whatever it declares.
  if (!unchanged_ && (to_upper ? charset.upper_growth : charset.lower_growth) == 1) {
    first_.resize(change(info_, first_.data(), first_.size(), first_.data(), first_.size()));
  } else {
    second_.resize(first_.size() * kMostCharacterBytes);
    first_.assign(second_.data(), change(info_, first_.data(), first_.size(), second_.data(), second_.size()));
  }
  return charset_.to_utf8(first_, second_);
}

}  // namespace binlog

#include "connector/expression/json_normaliser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "base/json.h"
#include "binlog/value/json_binary.h"
#include "binlog/value/json_text.h"
#include "connector/expression/syntax.h"
#include "connector/format/pieces.h"

namespace connector::expr {
namespace {

constexpr size_t kMostLevels = 100;  // as on the server

// Takes \uXXXX.
std::optional<uint32_t> take_unit(std::string_view& rest) {
  constexpr size_t kSize = 6;
  uint32_t unit = 0;
  if (rest.size() < kSize || !rest.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(rest.data() + 2, rest.data() + kSize, unit, 16).ptr != rest.data() + kSize) return std::nullopt;
  rest.remove_prefix(kSize);
  return unit;
}

bool take_code_point(std::string_view& rest, std::string& text) {
  std::optional<uint32_t> point = take_unit(rest);
  if (!point || (*point >> 10) == 0x37) return false;
  if ((*point >> 10) == 0x36) {
    const std::optional<uint32_t> low = take_unit(rest);
    if (!low || (*low >> 10) != 0x37) return false;
    point = 0x10000 + ((*point & 0x3FF) << 10) + (*low & 0x3FF);
  }
  const int more = *point < 0x80 ? 0 : *point < 0x800 ? 1 : *point < 0x10000 ? 2 : 3;
  text += static_cast<char>((more == 0 ? 0 : 0xFF80 >> more) | (*point >> (6 * more)));
  for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) text += static_cast<char>(0x80 | ((*point >> shift) & 0x3F));
  return true;
}

template <typename Integer>
bool append_if_integer(std::string& out, std::string_view text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return false;
  append_integer(out, number);
  return true;
}

}  // namespace

bool take_json_string(std::string_view& rest, std::string& text) {
  text.clear();
  rest.remove_prefix(1);
  while (!rest.empty() && static_cast<unsigned char>(rest[0]) >= ' ') {
    const char c = rest[0];
    if (c != '\\') {
      rest.remove_prefix(1);
      if (c == '"') return true;
      text += c;
    } else if (rest.size() > 1 && rest[1] != 'u') {
      const size_t named = binlog::kJsonEscapeNames.find(rest[1]);
      if (named == std::string_view::npos && rest[1] != '/') return false;
      text += rest[1] == '/' ? '/' : binlog::kJsonEscaped[named];
      rest.remove_prefix(2);
    } else if (!take_code_point(rest, text)) {
      return false;
    }
  }
  return false;
}

std::optional<std::string_view> JsonNormaliser::normalise(std::string_view utf8) {
  rest_ = utf8;
  out_.clear();
  keys_.clear();
  members_.clear();
  // The server's parser stops at a NUL.
  if (!value(0) || (!accept('\0') && !rest_.empty())) return std::nullopt;
  return out_;
}

// Passes over spaces, whether or not `c` follows.
bool JsonNormaliser::accept(char c) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  if (!rest_.starts_with(c)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool JsonNormaliser::value(size_t depth) {
  if (accept('{')) return depth < kMostLevels && object(depth + 1);
  if (accept('[')) return depth < kMostLevels && array(depth + 1);
  if (rest_.starts_with('"')) {
    if (!take_json_string(rest_, scratch_)) return false;
    base::append_json_string(out_, scratch_);
    return true;
  }
  for (const std::string_view word : {"true", "false", "null"}) {
    if (!rest_.starts_with(word)) continue;
    rest_.remove_prefix(word.size());
    out_ += word;
    return true;
  }
  return number();
}

bool JsonNormaliser::number() {
  size_t at = 0;
  const auto skip_any = [&](std::string_view choices) {
    if (at == rest_.size() || choices.find(rest_[at]) == std::string_view::npos) return false;
    ++at;
    return true;
  };
  const auto skip_digits = [&] {
    const size_t start = at;
    while (at < rest_.size() && is_digit(rest_[at])) ++at;
    return at > start;
  };
  skip_any("-");
  if (!skip_any("0") && !skip_digits()) return false;
  if (skip_any(".") && !skip_digits()) return false;
  if (skip_any("eE")) {
    skip_any("+-");
    if (!skip_digits()) return false;
  }
  scratch_ = rest_.substr(0, at);
  rest_.remove_prefix(at);
  if (append_if_integer<int64_t>(out_, scratch_) || append_if_integer<uint64_t>(out_, scratch_)) return true;
  const double real = std::strtod(scratch_.c_str(), nullptr);
  append_float(out_, real, binlog::FloatStyle::mysql);
  return std::isfinite(real);
}

bool JsonNormaliser::array(size_t depth) {
  out_ += '[';
  for (bool first = true; !accept(']'); first = false) {
    if (!first) out_ += ", ";
    if ((!first && !accept(',')) || !value(depth)) return false;
  }
  out_ += ']';
  return true;
}

bool JsonNormaliser::object(size_t depth) {
  out_ += '{';
  const size_t first = members_.size();
  while (!accept('}')) {
    if ((members_.size() > first && !accept(',')) || accept('\0') || !rest_.starts_with('"')) return false;
    if (!take_json_string(rest_, scratch_) || !accept(':')) return false;
    Member member{keys_.size(), scratch_.size(), out_.size(), 0};
    keys_ += scratch_;
    base::append_json_string(out_, scratch_);
    out_ += ": ";
    if (!value(depth)) return false;
    member.size = out_.size() - member.start;
    members_.push_back(member);
  }
  if (members_.size() > first) sort_members(first);
  out_ += '}';
  return true;
}

// Shorter keys come first.
void JsonNormaliser::sort_members(size_t first) {
  const auto key = [&](const Member& member) {
    return std::string_view(keys_).substr(member.key_start, member.key_size);
  };
  const size_t start = members_[first].start;
  std::ranges::sort(members_.begin() + static_cast<ptrdiff_t>(first), members_.end(), {},
                    [&](const Member& member) { return std::tuple(member.key_size, key(member), member.start); });
  scratch_.clear();
  for (size_t at = first; at < members_.size(); ++at) {
    if (at + 1 < members_.size() && key(members_[at]) == key(members_[at + 1])) continue;
    if (!scratch_.empty()) scratch_ += ", ";
    scratch_.append(out_, members_[at].start, members_[at].size);
  }
  out_.resize(start);
  out_ += scratch_;
  members_.resize(first);
}

}  // namespace connector::expr

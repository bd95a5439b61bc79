#include "binlog/client/charset.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/utf8.h"
#include "binlog/client/charset_layout.h"
#include "binlog/client/library.h"
#include "binlog/wire/malformed.h"

namespace binlog {
namespace {

constexpr uint32_t kBig5Chinese = 1;
constexpr uint32_t kBinaryCollation = 63;
constexpr uint32_t kGb18030Chinese = 248;
// One byte can become three, as latin1's euro sign does; what becomes four is never shorter than two.
constexpr size_t kMostGrowth = 3;

// MariaDB's defaults from 11.5. The nearest differ only in characters that Unicode has gained since its version 5.2.
struct ForeignCollation {
  uint16_t id;
  std::string_view name;
  uint32_t nearest;
};
constexpr std::array<ForeignCollation, 2> kForeignCollations{
    {{2048, "utf8mb3_uca1400_ai_ci", 214}, {2304, "utf8mb4_uca1400_ai_ci", 246}}};

// No pointer is followed until the numbers around it have been found in their places.
bool has_layout(unsigned id, unsigned least_bytes, unsigned most_bytes, unsigned no_pad) {
  const CharsetLayout& found = layout(get_charset(id, 0));
  return found.id == id && found.collation_name == get_collation_name(id) &&
         found.least_character_bytes == least_bytes && found.most_character_bytes == most_bytes &&
         found.no_pad == no_pad;
}

bool check_layout() {
  constexpr unsigned kLatin1 = 8;
  constexpr unsigned kUtf16 = 54;
  constexpr unsigned kUtf8mb4 = 255;
  if (has_layout(kLatin1, 1, 1, 0) && has_layout(kUtf16, 2, 4, 0) && has_layout(kUtf8mb4, 1, 4, 1)) {
    const CHARSET_INFO* latin1 = get_charset(kLatin1, 0);
    const CollationFunctions* functions = layout(latin1).functions;
    if (functions->compare == my_strnncollsp_simple && functions->weigh == my_strnxfrm_simple &&
        functions->most_weight_bytes == my_strnxfrmlen_simple && functions->match == my_wildcmp_8bit &&
        layout(latin1).text_functions->to_upper == my_caseup_8bit) {
      return true;
    }
  }
  throw base::Fault("the program was built with a libmysqlclient whose collations it cannot use",
                    "build it with the libmysqlclient of MySQL 8.4");
}

uint8_t* bytes(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

// Returns false if the character set lacks a character.
bool from_utf8(const CHARSET_INFO* info, std::string_view utf8, std::string& out) {
  unsigned errors = 0;
  out.resize(utf8.size() * kMostCharacterBytes);
  out.resize(my_convert(out.data(), out.size(), info, utf8.data(), utf8.size(), &my_charset_utf8mb4_bin, &errors));
  return errors == 0;
}

// Besides spaces, padding is whatever weighs as a space does, or weighs nothing.
std::string_view without_padding(const CHARSET_INFO* info, std::string_view utf8) {
  for (std::string last; !utf8.empty();) {
    size_t start = utf8.size() - 1;
    while (start > 0 && !base::starts_character(utf8[start])) --start;
    if (!from_utf8(info, utf8.substr(start), last)) break;
    if (layout(info).functions->compare(info, bytes(last), last.size(), bytes(last), 0) != 0) break;
    utf8 = utf8.substr(0, start);
  }
  return utf8;
}

// Told of more characters than there are, a collation would pad them.
void append_weights(std::string& out, const CHARSET_INFO* info, std::string& stored, size_t characters) {
  const CollationFunctions& functions = *layout(info).functions;
  const size_t start = out.size();
  // A key that fills its room may have been cut.
  for (size_t room = 2 * functions.most_weight_bytes(info, (characters + 1) * layout(info).most_character_bytes);;
       room *= 2) {
    out.resize(start + room);
    const size_t size = functions.weigh(info, bytes(out) + start, room, characters, bytes(stored), stored.size(), 0);
    out.resize(start + size);
    if (size < room) return;
  }
}

}  // namespace

Charset Charset::of_collation(uint32_t id) {
  Charset charset;
  if (id == kBinaryCollation) return charset;
  if (const auto* foreign = std::ranges::find(kForeignCollations, id, &ForeignCollation::id);
      foreign != kForeignCollations.end()) {
    charset = of_collation(foreign->nearest);
    charset.foreign_id_ = foreign->id;
    return charset;
  }
  initialise_client_library();
  [[maybe_unused]] static const bool checked = check_layout();
  charset.info_ = get_charset(id, 0);
  if (charset.info_ == nullptr) {
    throw base::Fault(fmt::format("collation {} is not known", id),
                      "convert the column to one of MySQL's built-in collations, or leave its table out");
  }
  charset.unchanged_ = std::string_view(get_collation_name(id)).starts_with("utf8");
  return charset;
}

std::optional<Charset> Charset::named(const std::string& name) {
  constexpr unsigned kDefaultCollation = 32;
  initialise_client_library();
  if (name == "utf8" || name.starts_with("utf8_")) return named("utf8mb3" + name.substr(4));
  if (const auto* foreign = std::ranges::find(kForeignCollations, name, &ForeignCollation::name);
      foreign != kForeignCollations.end())
    return of_collation(foreign->id);
  const bool is_collation = name.find('_') != std::string::npos;
  const unsigned id =
      is_collation ? get_collation_number(name.c_str()) : get_charset_number(name.c_str(), kDefaultCollation);
  return id == 0 ? std::nullopt : std::optional(of_collation(id));
}

uint32_t Charset::collation() const {
  return is_binary() ? kBinaryCollation : foreign_id_ != 0 ? foreign_id_ : layout(info_).id;
}

std::string_view Charset::name() const { return is_binary() ? "binary" : layout(info_).name; }

std::string_view Charset::collation_name() const {
  if (foreign_id_ != 0) return std::ranges::find(kForeignCollations, foreign_id_, &ForeignCollation::id)->name;
  return is_binary() ? "binary" : layout(info_).collation_name;
}

std::string_view Charset::to_utf8(std::string_view text, std::string& scratch) const {
  if (unchanged_) {
    if (base::is_utf8(text)) return text;
    scratch = text;
  } else {
    unsigned errors = 0;
    scratch.resize(text.size() * kMostGrowth);
    scratch.resize(
        my_convert(scratch.data(), scratch.size(), &my_charset_utf8mb4_bin, text.data(), text.size(), info_, &errors));
  }
  // Even after a conversion, since ucs2 can hold half of a surrogate pair.
  base::repair_utf8(scratch);
  return scratch;
}

std::string Charset::encode(std::string_view utf8) const {
  std::string stored(utf8);
  if (!is_binary()) from_utf8(info_, utf8, stored);
  return stored;
}

bool Charset::can_hold(std::string_view utf8) const {
  std::string stored;
  return is_binary() || from_utf8(info_, utf8, stored);
}

void Charset::append_sort_key(std::string& out, std::string_view utf8) const {
  if (is_binary()) {
    out += utf8;
    return;
  }
  const std::string_view text = layout(info_).no_pad != 0 ? utf8 : without_padding(info_, utf8);
  std::string stored;
  if (!from_utf8(info_, text, stored)) {
    out.append(1, '!').append(text);
    return;
  }
  out += '=';
  if (collation() != kBig5Chinese && collation() != kGb18030Chinese) {
    append_weights(out, info_, stored, std::ranges::count_if(text, base::starts_character));
    return;
  }
  // These two compare more finely than they sort. Neither takes a character of one byte for a longer one, and big5
  // tells apart characters with the same number of strokes.
  for (size_t at = 0, end = 1; at < text.size(); at = end++) {
    while (end < text.size() && !base::starts_character(text[end])) ++end;
    from_utf8(info_, text.substr(at, end - at), stored);
    out += stored.size() == 1 ? '1' : '2';
    if (stored.size() > 1 && collation() == kBig5Chinese) {
      out += stored;
    } else {
      append_weights(out, info_, stored, 1);
    }
  }
}

}  // namespace binlog

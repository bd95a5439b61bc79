#include "binlog/client/charset.h"

#include <fmt/format.h>

#include "base/utf8.h"
#include "binlog/client/library.h"
#include "binlog/wire/malformed.h"

// The static library has these, but installs no header for them (my_sys.h and mysql/strings/m_ctype.h in MySQL 8.4).
CHARSET_INFO* get_charset(unsigned id, int flags);
const char* get_collation_name(unsigned id);
size_t my_convert(char* to, size_t to_size, const CHARSET_INFO* to_charset, const char* from, size_t from_size,
                  const CHARSET_INFO* from_charset, unsigned* errors);
extern CHARSET_INFO my_charset_utf8mb4_bin;

namespace binlog {
namespace {

constexpr uint32_t kBinaryCollation = 63;
// One byte can become three, as latin1's euro sign does; what becomes four is never shorter than two.
constexpr size_t kMostGrowth = 3;

}  // namespace

Charset Charset::of_collation(uint32_t id) {
  Charset charset;
  if (id == kBinaryCollation) return charset;
  initialise_client_library();
  charset.info_ = get_charset(id, 0);
  if (charset.info_ == nullptr) {
    throw base::Fault(fmt::format("collation {} is not known", id),
                      "convert the column to one of MySQL's built-in collations, or leave its table out");
  }
  charset.unchanged_ = std::string_view(get_collation_name(id)).starts_with("utf8");
  return charset;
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

}  // namespace binlog

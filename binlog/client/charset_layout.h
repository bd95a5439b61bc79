#pragma once

#include <cstddef>
#include <cstdint>

// Only for the wrappers in this folder. libmysqlclient has these functions, but installs no header for them (my_sys.h
// and mysql/strings/m_ctype.h in MySQL 8.4).
struct CHARSET_INFO;
CHARSET_INFO* get_charset(unsigned id, int flags);
unsigned get_charset_number(const char* name, unsigned state);
unsigned get_collation_number(const char* name);
const char* get_collation_name(unsigned id);
size_t my_convert(char* to, size_t to_size, const CHARSET_INFO* to_charset, const char* from, size_t from_size,
                  const CHARSET_INFO* from_charset, unsigned* errors);
int my_strnncollsp_simple(const CHARSET_INFO*, const uint8_t* a, size_t a_size, const uint8_t* b, size_t b_size);
size_t my_strnxfrm_simple(const CHARSET_INFO*, uint8_t* to, size_t to_size, unsigned characters, const uint8_t* from,
                          size_t from_size, unsigned flags);
size_t my_strnxfrmlen_simple(const CHARSET_INFO*, size_t text_bytes);
int my_wildcmp_8bit(const CHARSET_INFO*, const char* text, const char* text_end, const char* pattern,
                    const char* pattern_end, int escape, int one, int many);
size_t my_caseup_8bit(const CHARSET_INFO*, char* from, size_t from_size, char* to, size_t to_size);
extern CHARSET_INFO my_charset_utf8mb4_bin;

namespace binlog {

// The library reaches a collation's functions only through CHARSET_INFO. These structs have the layout of
// MY_COLLATION_HANDLER, MY_CHARSET_HANDLER and CHARSET_INFO, as Charset::of_collation checks.
struct CollationFunctions {
  const void* unused[3];
  decltype(&my_strnncollsp_simple) compare;
  decltype(&my_strnxfrm_simple) weigh;
  decltype(&my_strnxfrmlen_simple) most_weight_bytes;
  const void* unused_range;
  decltype(&my_wildcmp_8bit) match;
};

struct TextFunctions {
  const void* unused[13];
  decltype(&my_caseup_8bit) to_upper;
  decltype(&my_caseup_8bit) to_lower;
};

struct CharsetLayout {
  unsigned id;
  unsigned unused_numbers[3];
  const char* name;
  const char* collation_name;
  const void* unused_tables[13];
  unsigned unused_factor;
  uint8_t upper_growth;
  uint8_t lower_growth;
  unsigned least_character_bytes;
  unsigned most_character_bytes;
  uint64_t unused_limits[4];
  const TextFunctions* text_functions;
  const CollationFunctions* functions;
  unsigned no_pad;
};

inline const CharsetLayout& layout(const CHARSET_INFO* info) { return *reinterpret_cast<const CharsetLayout*>(info); }

}  // namespace binlog

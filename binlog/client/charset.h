#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

struct CHARSET_INFO;

namespace binlog {

// In any character set.
inline constexpr size_t kMostCharacterBytes = 4;

// One of MySQL's character sets, converting by the server's own tables (iconv's differ, latin1 included).
// A small value that needs no connection; any thread may use it.
class Charset {
 public:
  // `binary`.
  Charset() = default;
  // Throws Fault for a collation that the client library does not know.
  static Charset of_collation(uint32_t id);
  // By a collation's name, or by a character set's for its default. Empty for one that the client library lacks.
  static std::optional<Charset> named(const std::string& name);

  bool is_binary() const { return info_ == nullptr; }
  // The server's id; 63 for `binary`.
  uint32_t collation() const;
  // As SQL has them: latin1 and latin1_swedish_ci. They last as long as the program.
  std::string_view name() const;
  std::string_view collation_name() const;

  // Returns `text` itself if it is UTF-8 already, and otherwise a view of `scratch`, which is overwritten.
  // The result is always valid: what has no Unicode character becomes `?`. Binary text is read as UTF-8.
  std::string_view to_utf8(std::string_view text, std::string& scratch) const;

  // The other way, with `?` for a character that it lacks. `binary` keeps the bytes.
  std::string encode(std::string_view utf8) const;

  // Whether the character set has every character of the text.
  bool can_hold(std::string_view utf8) const;

  // Appends bytes that are equal for two texts exactly when the server's `=` holds under this collation. They do not
  // give the texts' order. A text that the character set cannot hold equals only itself.
  void append_sort_key(std::string& out, std::string_view utf8) const;

 private:
  friend class Collation;

  const CHARSET_INFO* info_ = nullptr;
  bool unchanged_ = true;
  uint16_t foreign_id_ = 0;  // of a collation that the client library lacks; `info_` is then the nearest
};

}  // namespace binlog

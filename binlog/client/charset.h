#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct CHARSET_INFO;

namespace binlog {

// One of MySQL's character sets, converting by the server's own tables (iconv's differ, latin1 included).
// A small value that needs no connection; any thread may use it.
class Charset {
 public:
  // `binary`.
  Charset() = default;
  // Throws Fault for a collation that the client library does not know.
  static Charset of_collation(uint32_t id);

  bool is_binary() const { return info_ == nullptr; }

  // Returns `text` itself if it is UTF-8 already, and otherwise a view of `scratch`, which is overwritten.
  std::string_view to_utf8(std::string_view text, std::string& scratch) const {
    return unchanged_ ? text : convert(text, scratch);
  }

 private:
  std::string_view convert(std::string_view text, std::string& scratch) const;

  const CHARSET_INFO* info_ = nullptr;
  bool unchanged_ = true;
};

}  // namespace binlog

#pragma once

#include <string>
#include <string_view>

#include "binlog/client/charset.h"

namespace binlog {

// Compares and changes text with the server's own code. Text is UTF-8 that the character set can hold, or any bytes
// under `binary`. It keeps its buffers, so it is for one thread.
class Collation {
 public:
  explicit Collation(const Charset& charset);

  // Negative, zero or positive.
  int compare(std::string_view a, std::string_view b);
  // With \ as the escape. It takes a stack frame for each % of the pattern.
  bool like(std::string_view text, std::string_view pattern);

  // The results last until the next call, and no longer than `text`.
  std::string_view lower(std::string_view text) { return change_case(text, false); }
  std::string_view upper(std::string_view text) { return change_case(text, true); }
  // The bytes that a column would hold.
  std::string_view stored(std::string_view text) { return encode(text, first_); }

 private:
  std::string_view encode(std::string_view text, std::string& buffer) const;
  std::string_view change_case(std::string_view text, bool to_upper);

  Charset charset_;
  const CHARSET_INFO* info_;
  bool unchanged_;            // text is stored as it is
  bool plain_ascii_ = false;  // ASCII letters change case as in English
  std::string first_;
  std::string second_;
};

}  // namespace binlog

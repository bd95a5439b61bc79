#pragma once

#include <cstdint>
#include <string_view>

namespace binlog {

// What the statements of a log mean, which depends on the server that wrote it.
struct LogWriter {
  unsigned version = 0;  // 80402 for 8.4.2; decides which /*!NNNNN comments count. 0 lets all count.
  std::string_view utf8mb4_collation = "utf8mb4_0900_ai_ci";  // the one that the character set alone implies
  bool json_is_text = false;
  bool runs_marked_comments = false;      // those that begin /*M!
  bool has_implicit_timestamps = false;   // in a statement that does not say
  uint32_t explicit_timestamps_flag = 0;  // the bit of a statement's flags that says; 0 if there is none
};

// From the body of a FORMAT_DESCRIPTION event. Throws Malformed.
LogWriter parse_log_writer(std::string_view body);

// A server's version as it prints it.
struct ServerVersion {
  unsigned number = 0;  // 80402 for 8.4.2
  bool is_mariadb = false;

  static ServerVersion parse(std::string_view text);
};

}  // namespace binlog

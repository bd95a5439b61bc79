#include "binlog/wire/log_writer.h"

#include <algorithm>
#include <charconv>

#include "binlog/wire/bytes.h"

namespace binlog {

ServerVersion ServerVersion::parse(std::string_view text) {
  constexpr std::string_view kForOldClients = "5.5.5-";
  ServerVersion version{.is_mariadb = text.find("MariaDB") != std::string_view::npos};
  if (version.is_mariadb && text.starts_with(kForOldClients)) text.remove_prefix(kForOldClients.size());
  for (int i = 0; i < 3; ++i) {
    uint8_t part = 0;
    const size_t digits = std::from_chars(text.begin(), text.end(), part).ptr - text.begin();
    text.remove_prefix(std::min(digits + 1, text.size()));
    version.number = version.number * 100 + part;
  }
  return version;
}

LogWriter parse_log_writer(std::string_view body) {
  constexpr size_t kVersionSize = 50;
  ByteReader in(body);
  in.skip(2);
  const auto [number, is_mariadb] = ServerVersion::parse(in.take(kVersionSize));
  if (!is_mariadb) return {number, number < 80000 ? "utf8mb4_general_ci" : "utf8mb4_0900_ai_ci"};
  return {.version = number,
          .utf8mb4_collation = number < 110500 ? "utf8mb4_general_ci" : "utf8mb4_uca1400_ai_ci",
          .json_is_text = true,
          .runs_marked_comments = true,
          .has_implicit_timestamps = true,
          .explicit_timestamps_flag = number < 101000 ? 0 : 1U << 24};
}

}  // namespace binlog

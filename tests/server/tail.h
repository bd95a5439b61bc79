#pragma once

#include "tests/server/common.h"

namespace support {

// `tail` of some tables, from a position to the end of the log.
inline Outcome tail_from(const std::string& url, const std::string& tables, const std::string& from,
                         const Strings& flags = {}) {
  return Process(aftercommit(Strings{"tail", url, "--table", tables, "--from", from, "--to", "now"} + flags)).wait();
}

inline Strings rows_after(const Outcome& outcome) { return values_at(parse_lines(outcome.out), "/after"); }

inline void expect_rows(const Outcome& outcome, const Strings& rows) {
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  EXPECT_EQ(rows_after(outcome), rows);
}

// A row of Shop's orders that has nothing but its id set.
inline std::string plain_order(int id) { return fmt::format(R"({{"id":{},"status":"new","total":"0.00"}})", id); }

// The URL of a new account that may read the log, and has these grants besides.
inline std::string account_with(MySql& server, const Strings& grants) {
  const std::string user = unique_name("user");
  server.sql({"CREATE USER " + user, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user});
  for (const std::string& grant : grants) server.sql(fmt::format("GRANT {} TO {}", grant, user));
  return fmt::format("mysql://{}@{}", user, server.label());
}

}  // namespace support

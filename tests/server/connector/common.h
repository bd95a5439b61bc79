#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "tests/server/common.h"

namespace support {

inline std::string event_on(const std::string& table, const std::string& keys) {
  return fmt::format("[[event]]\ntype = 'E'\ntopic = 'e'\ntable = '{}'\n{}\n", table, keys);
}

inline std::string changes_of(const std::string& table, const std::string& keys = "") {
  return fmt::format("[[changes]]\ntables = [\"{}\"]\n{}\n", table, keys);
}

// Creates a table with Debezium's columns, and returns an [[outbox]] for that table.
inline std::string outbox_in(Shop& shop, const std::string& payload_type = "JSON") {
  shop.sql(
      "CREATE TABLE outbox (id VARCHAR(36) PRIMARY KEY, aggregatetype VARCHAR(255), aggregateid VARCHAR(255), "
      "type VARCHAR(255), payload " +
      payload_type + ")");
  return fmt::format("[[outbox]]\ntable = \"{}.outbox\"\n", shop.database());
}

// What rules make of some statements.
inline Messages messages_of(Shop& shop, const std::string& rules, std::initializer_list<std::string_view> statements,
                            const std::string& source_keys = "") {
  Connector connector({.source = shop.server().url(), .rules = rules, .source_keys = source_keys});
  connector.catch_up();
  shop.sql(statements);
  connector.catch_up();
  return connector.messages();
}

// Inserts a row of `values` for each `i` from 1 to `count`.
inline void fill(Shop& shop, std::string_view table, std::string_view values, int count) {
  shop.sql({fmt::format("SET cte_max_recursion_depth = {}", count),
            fmt::format("INSERT INTO {} WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
                        "SELECT {} FROM n",
                        table, count, values)});
}

inline int64_t server_counter(MySql& server, std::string_view name) {
  return std::stoll(server.query(fmt::format("SHOW GLOBAL STATUS LIKE '{}'", name)).rows.at(0).at(1));
}

// Compares in any order, and names the first few that differ.
inline void expect_each_once(Strings sent, Strings wanted) {
  std::ranges::sort(sent);
  std::ranges::sort(wanted);
  Strings missing;
  Strings surplus;
  std::ranges::set_difference(wanted, sent, std::back_inserter(missing));
  std::ranges::set_difference(sent, wanted, std::back_inserter(surplus));
  EXPECT_THAT(missing, IsEmpty()) << missing.size() << " of " << wanted.size() << " were never sent";
  EXPECT_THAT(surplus, IsEmpty()) << surplus.size() << " were repeated, or should not have been sent";
}

// Holds a scan at one row, for as long as the test likes.
class Barrier {
 public:
  explicit Barrier(const Shop& shop) : lock_(unique_name("barrier")), session_(shop.server().session()) {
    session_.query(fmt::format("SELECT GET_LOCK('{}', 0)", lock_));
  }

  // A `snapshot` key that takes the rows which meet `condition`, and waits at the one which meets `row`.
  std::string snapshot(std::string_view row, std::string_view condition = "TRUE") const {
    return fmt::format("snapshot = \"IF({0}, GET_LOCK('{1}', 600) + RELEASE_LOCK('{1}'), 1) > 0 AND {2}\"\n", row,
                       lock_, condition);
  }
  void wait_for_scan(Process& process) {
    const std::string waiting = fmt::format(
        "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock' AND INSTR(info, '{}')", lock_);
    process.wait_until("the scan to reach the barrier", [&] { return session_.value(waiting) != "0"; });
  }
  void lift() { session_.query("SELECT RELEASE_ALL_LOCKS()"); }

 private:
  std::string lock_;
  binlog::Session session_;
};

}  // namespace support

#pragma once

#include "tests/server/connector/common.h"

namespace support {

// "orders c 1" for each change, and "orders t" for a `t`. Tombstones are left out.
inline Strings changes_in(const Messages& messages) {
  Strings lines;
  const auto unquoted = [](const std::string& json) { return json.substr(1, json.size() - 2); };
  for (const Message& message : messages) {
    if (!message.value) continue;
    const std::string op = unquoted(message.at("/op"));
    const std::string id = op == "t" ? "" : ' ' + message.at(op == "d" ? "/before/id" : "/after/id");
    lines.push_back(fmt::format("{} {}{}", unquoted(message.at("/source/table")), op, id));
  }
  return lines;
}

// A [[changes]] for every table of the database, with a snapshot.
inline std::string copy_of(const Shop& shop) { return changes_of(shop.database() + ".*"); }

inline Config config_of(const Shop& shop, std::string rules) {
  return {.source = shop.server().url(), .rules = std::move(rules)};
}

// An account that may read the log, and no table yet.
class Account {
 public:
  explicit Account(MySql& server) : server_(server) {
    server.sql({"CREATE USER " + name_, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + name_,
                "GRANT SELECT ON performance_schema.threads TO " + name_});
  }

  std::string url() const { return fmt::format("mysql://{}@{}", name_, server_.label()); }
  void grant(std::string_view tables) { server_.sql(fmt::format("GRANT SELECT ON {} TO {}", tables, name_)); }

 private:
  MySql& server_;
  std::string name_ = unique_name("user");
};

}  // namespace support

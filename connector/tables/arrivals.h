#pragma once

#include <set>
#include <span>

#include "connector/tables/turnover.h"
#include "connector/tables/watch_options.h"

namespace connector {

// Logs each table that starts to match a rule during a run, since a pattern can take in one that was not meant.
// One thread at a time.
class Arrivals {
 public:
  explicit Arrivals(WatchOptions options) : options_(std::move(options)) {}

  // Takes the tables that the account can see at a start.
  void add(std::span<const binlog::TableName> tables) { known_.insert(tables.begin(), tables.end()); }
  void follow(std::span<const Turnover> turnovers);
  // The log has rows of the table.
  void notice(const binlog::TableName& table);

 private:
  bool announce(const binlog::TableName& table, std::string_view cause) const;

  WatchOptions options_;
  std::set<binlog::TableName> known_;
};

}  // namespace connector

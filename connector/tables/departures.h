#pragma once

#include <span>

#include "connector/rules/change_walk.h"
#include "connector/rules/shared_aliases.h"
#include "connector/state/table_records.h"
#include "connector/tables/turnover.h"
#include "connector/tables/watch_options.h"

namespace connector {

// Keeps an event from falling silent when its table, or one that it includes, is renamed out of its reach.
// One thread at a time; no I/O but its spill files.
class Departures {
 public:
  // Forgets the tables that the config has caught up with.
  Departures(const WatchOptions& options, const SharedAliases& aliases, Departed departed, const std::stop_token& stop);

  const Departed& departed() const { return departed_; }

  // Returns whether `departed` has changed.
  bool follow(const binlog::Effect& effect, std::span<const Turnover> turnovers);
  // Throws Fault if a row of a departed table would have made a message, or gone into one.
  void check_rows(const binlog::Transaction& transaction);

 private:
  bool is_missed(const binlog::TableName& former, const binlog::TableName& now) const;
  bool misses(const RuleConfig& rule, const binlog::TableName& former, const binlog::TableName& now) const;
  const Include* missing_include(const binlog::TableName& former, const binlog::TableName& now) const;
  bool would_fire(const RuleConfig& rule, const binlog::Transaction& transaction, size_t table);

  WatchOptions options_;
  const SharedAliases& aliases_;
  Departed departed_;
  ChangeWalk walk_;
};

}  // namespace connector

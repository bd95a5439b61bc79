#pragma once

#include <memory>
#include <unordered_map>

#include "connector/rules/shared_aliases.h"
#include "connector/tables/arrivals.h"
#include "connector/tables/cascades.h"
#include "connector/tables/copies.h"
#include "connector/tables/departures.h"

namespace connector {

// What a transaction has done to tables as a whole.
struct TableNews {
  std::vector<Turnover> turnovers;
  std::vector<binlog::TableName> emptied;  // each needs a `t` (truncate) message
  std::vector<binlog::TableName> noticed;  // the tables whose first rows since the last DDL it has
  TableUpdate update;

  bool changes_captures() const { return update.departed || update.cascading_keys; }
};

// Follows the tables through DDL, and stops where a rule would go wrong in silence. It has its own copy of the
// checkpoint's TableRecords. It borrows `aliases`. One thread at a time. Calls throw Outage or Fault.
class TableWatch {
 public:
  // `read_keys` is null if the server logs what foreign keys change. `aliases` take the place of the stored ones.
  TableWatch(const WatchOptions& options, const TableRecords& stored, SharedAliases& aliases,
             Cascades::ReadKeys read_keys, const std::stop_token& stop);

  // Takes the tables that the rules capture at a start, and throws ConfigError if those cannot be published.
  // Returns the records for the checkpoint.
  TableRecords start(std::span<const binlog::TableName> captured);

  // For the stream's options.
  bool captures(const binlog::TableName& table) const;
  const std::set<binlog::TableName>& watched() const { return cascades_.parents(); }
  // The new name of a table that was renamed out of an event's reach; otherwise null.
  const binlog::TableName* name_since_departure(const binlog::TableName& former) const;

  // Takes each transaction once, before any of its messages is made. Most have no news, and give null.
  std::unique_ptr<TableNews> follow(const binlog::Transaction& transaction, bool is_skipped);
  // Takes a table that a grant has shown to the snapshot. Consumers get its rows, though the log may have none.
  void notice_scan(const binlog::TableName& table, TableUpdate& update) { copies_.notice(table, update); }
  // Whether `follow` has seen rows of the definition since the last DDL, so that more of them are no news.
  bool has_noticed(const binlog::TableDef& table) const { return noticed_.contains(&table); }

 private:
  void follow_ddl(const binlog::Effect& effect, bool is_skipped, TableNews& news);
  void look_up_keys(const binlog::TableName& table, TableUpdate& update);

  WatchOptions options_;
  SharedAliases& aliases_;
  const bool hides_cascades_;
  Arrivals arrivals_;
  Copies copies_;
  Departures departures_;
  Cascades cascades_;
  std::set<binlog::TableName> with_known_keys_;
  // The definitions seen since the last DDL. Holding each keeps its address from being used again.
  std::unordered_map<const binlog::TableDef*, binlog::TablePtr> noticed_;
  const binlog::TableDef* last_noticed_ = nullptr;  // one of `noticed_`, to spare a look-up
};

}  // namespace connector

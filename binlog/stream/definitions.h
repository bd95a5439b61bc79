#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "binlog/client/source.h"
#include "binlog/schema/catalog.h"
#include "binlog/stream/transaction_source.h"

namespace binlog {

// Knows what the captured tables look like where the stream is. It borrows `source`, and uses its thread.
class Definitions {
 public:
  // `known` holds at the stream's start. `dumped` is the user's word for that point, and fills the gaps in it.
  Definitions(Source& source, Captures captures, std::span<const SchemaChange> known,
              std::span<const SchemaChange> dumped, const Position& start);

  // The table of a TABLE_MAP event, or null if it is not captured. It is the same object for as long as the table
  // stays the same. `before` and `here` say where the event is. Throws Fault if its columns cannot be named for
  // certain.
  TablePtr resolve(std::string_view table_map, const Position& before, const FilePosition& here);

  // Follows a statement of the transaction that `end_transaction` will name.
  Effect apply(const Statement& statement);
  void end_transaction(const Commit& commit);

  // Makes `resolve` ask again whether each table is captured.
  void reconsider_tables() { entries_.clear(); }

  // Learns the captured tables and their neighbours from the server.
  void learn(const Position& at);

  // What has been learnt or has changed since the last call, for a SchemaHistory.
  std::vector<SchemaStep> take_steps() { return std::exchange(steps_, {}); }

 private:
  struct Entry {
    bool captured = false;
    std::string layout;  // the table map, less its id and flags
    SchemaPtr schema;    // null if the table map has names
    uint64_t epoch = 0;  // when `schema` was last seen to be the catalog's
    TablePtr table;
  };

  SchemaPtr name_columns(TableDef& table, const Position& before, const FilePosition& here);
  std::vector<TableName> unknown_tables() const;
  void adopt(std::vector<SchemaChange> schemas, const Position& at);

  Source& source_;
  Captures captures_;
  bool uses_gtids_;
  Catalog catalog_;
  uint64_t epoch_ = 0;  // counts changes of the catalog
  std::unordered_map<std::string, Entry> entries_;
  std::string key_;
  // The DDL that made these unknown may not have committed yet, so only a row of theirs shows that it is safe to ask.
  std::set<TableName> unsettled_;
  std::vector<SchemaChange> changes_;  // of the open transaction
  std::vector<SchemaStep> steps_;
};

}  // namespace binlog

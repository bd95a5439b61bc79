#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "binlog/client/source.h"
#include "binlog/schema/catalog.h"
#include "binlog/search/later_ddl.h"
#include "binlog/stream/transaction_source.h"
#include "binlog/value/table_map.h"

namespace binlog {

// Knows what the captured tables look like where the stream is. It borrows `source`, and uses its thread.
class Definitions {
 public:
  // It starts at `options.from`. Dumped schemas are the user's word for that point, and fill the gaps in the known
  // ones.
  Definitions(Source& source, const StreamOptions& options);

  // The table of a TABLE_MAP event, or null if it is not captured. It is the same object for as long as the table
  // stays the same. `before` and `here` say where the event is. Throws Fault if its columns cannot be named for
  // certain.
  TablePtr resolve(std::string_view table_map, const Position& before, const FilePosition& here);

  // Follows a statement of the transaction that `end_transaction` will name.
  Effect apply(const Statement& statement);
  void end_transaction(const Commit& commit, const Position& before);

  // Makes `resolve` ask again whether each table is captured.
  void reconsider_tables() { entries_.clear(); }

  // Learns the captured tables, their neighbours and their databases, before DDL can make that impossible.
  // It does not read ahead if the stream `is_behind` and the log tells enough.
  void learn(const Position& at, bool is_behind);

  // What has been learnt or has changed since the last call, for a SchemaHistory.
  std::vector<SchemaStep> take_steps() { return std::exchange(steps_, {}); }

  // For a first start, where `now` is the log's end and its DDL has committed: the first point from there on at which
  // all captured tables are known, with their schemas. The point is later than `now` only if DDL has come while they
  // were read.
  static SchemaStep settle_start(Source& source, const StreamOptions& now);

 private:
  struct Entry {
    bool captured = false;
    std::string layout;  // the table map, less its id and flags
    SchemaPtr schema;    // null if the table map tells enough
    uint64_t epoch = 0;  // when `schema` was last seen to be the catalog's
    TablePtr table;      // null for a sequence
  };

  SchemaPtr complete(TableMap& map, const Position& before, const FilePosition& here);
  bool fits(const TableSchema& schema, TableMap& map);
  size_t most_hidden_columns(const TableSchema& schema);
  bool server_hides_row_ids();
  bool log_tells_enough() const;
  // Whether the table is not known, or was stored without its character sets or declarations.
  bool is_wanted(const TableName& table) const;
  std::vector<TableName> wanted_tables() const;
  Schemas database_outlines(std::span<const TableName> tables) const;
  Schemas recall();
  Schemas survey(std::span<const TableName> tables);
  Schemas pin(std::vector<TableName> tables);
  // Takes what is wanted, and any schema of `contradicted`. Returns what it took.
  std::vector<SchemaChange> take(const Schemas& found, const TableName& contradicted = {});
  void adopt(const Schemas& found, const Position& at, const TableName& contradicted = {});

  Source& source_;
  Captures captures_;
  std::function<bool(std::string_view)> captures_in_;
  bool needs_declarations_;
  Catalog catalog_;
  uint64_t epoch_ = 0;  // counts changes of the catalog
  std::unordered_map<std::string, Entry> entries_;
  std::string key_;
  LaterDdl later_;
  std::vector<SchemaStep> later_steps_;  // until they are first needed
  // The DDL that made these tables unknown may not have committed yet, so they are read only under a lock.
  std::set<TableName> unsettled_;
  std::optional<bool> hides_row_ids_;
  // Of the open transaction.
  std::vector<SchemaChange> changes_;
  std::set<TableName> lost_;  // captured tables whose DDL could not be followed
  std::vector<SchemaStep> steps_;
};

}  // namespace binlog

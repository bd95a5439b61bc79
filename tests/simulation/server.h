#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "binlog/sql/statement.h"
#include "binlog/wire/position.h"
#include "tests/simulation/fibers.h"

namespace simulation {

// Every table has these INT columns first. `id` is the key; `uid` never changes; `ver` is the number of the
// application's transaction that last wrote the row. `when` looks at `a`, and a snapshot's condition at `v`.
// Marks set `status`, and resends count in `tries`. A NULL `route` makes a row unsendable, and so does a kHuge `v`.
enum Column : uint8_t { id, uid, ver, a, v, status, tries, route, column_count };
using Row = std::array<int32_t, column_count>;
inline constexpr int32_t kNull = INT32_MIN;
inline constexpr int32_t kHuge = 987654;
inline bool is_bad(const Row& row) { return row[route] == kNull || row[v] == kHuge; }

// Tables go by a number that a rename does not change. One that is dropped moves to the database `gone`. An item's `v`
// is the `uid` of its order.
inline constexpr size_t kItems = 0;
inline constexpr size_t kUncaptured = 1;
inline constexpr size_t kFirstOrders = 2;

struct Schema {
  binlog::TableName name;
  std::string key_name = "id";
  std::string secret_name = "secret";  // of a column after `route`, always 0, which [[changes]] exclude or replace
  std::string a_name = "a";
  bool hidden = false;      // the connector's account has yet to be granted the table
  int added_columns = 0;    // always 0 in every row
  bool descending = false;  // the order of the key, which stands in for its collation
  binlog::TablePtr definition;
};

struct Change {
  size_t table = 0;
  std::optional<Row> before;
  std::optional<Row> after;

  const Row& row() const { return after ? *after : *before; }
};

struct Transaction {
  enum class Kind { plain, xa_prepare, xa_commit, xa_rollback };

  Kind kind = Kind::plain;
  size_t prepare = 0;  // the index of the branch's XA PREPARE
  std::vector<Change> changes;
  std::string savepoint;  // that of the connector's own writes
  std::string ddl;
  binlog::Effect effect;
  std::optional<size_t> cleared;           // a table whose rows the DDL has removed
  std::vector<binlog::TableName> emptied;  // the names that may get a `t`

  // The server sets the rest.
  std::shared_ptr<const std::vector<Schema>> schemas;  // after it
  binlog::Gtid gtid;
  base::Instant time;
  base::Time readable_at;    // on the source
  base::Time replicated_at;  // on the reader
  size_t kept_before = 0;    // how many transactions before it are not lost
  // A failover or a restore has undone it. It keeps its index, and its changes have moved to `lost_changes`.
  bool is_lost = false;
  std::vector<Change> lost_changes;
};

using Tables = std::vector<std::map<int32_t, Row>>;

// A MySQL primary and its replica. A transaction is logged first, and becomes readable later. It borrows `fibers`.
class Server {
 public:
  // `hidden` is the number of a table of orders that is not granted, if there is such a table.
  Server(Fibers& fibers, bool gtids, Tables tables, size_t hidden);

  bool has_gtids() const { return gtids_; }
  std::string uuid() const { return binlog::uuid_text(uuid_); }
  // Counts failovers and restores. Connections to an earlier server are dead.
  int generation() const { return generation_; }
  // Another server takes over, with the first `kept` transactions at other places in its files.
  void fail_over(size_t kept);
  // The server goes back to the first `kept` transactions, and uses the GTIDs and places of the others again.
  void restore(size_t kept);

  const std::vector<Transaction>& log() const { return log_; }
  const Tables& first_rows() const { return first_; }
  const std::vector<Schema>& first_schemas() const { return *first_schemas_; }
  // With all that is logged.
  const Tables& rows() const { return latest_; }
  const std::vector<Schema>& schemas() const { return *schemas_; }
  // What a SELECT sees.
  size_t readable_count();
  const Tables& readable_rows();
  const std::vector<Schema>& readable_schemas();
  // Whether DDL on the table is logged and still committing, or somebody has locked all of it.
  bool is_table_locked(size_t table);
  bool is_row_locked(size_t table, int32_t key);

  // `schemas` are those after DDL.
  void append(Transaction transaction, std::optional<std::vector<Schema>> schemas = {});
  // Until the log has more than `count` transactions, a stop or the deadline.
  void wait_for_more(size_t count, const std::stop_token& stop, base::Time deadline);

  // Just before the transaction with this index.
  binlog::FilePosition place_before(size_t index) const;
  binlog::Position position_before(size_t index) const;
  binlog::Commit commit_of(size_t index) const;
  // The index of the first transaction that is not lost and lies after a position, or else the log's size.
  size_t count_before(const binlog::Position& position) const;

  std::chrono::milliseconds commit_delay{0};
  std::chrono::milliseconds replica_delay{0};
  std::set<std::pair<size_t, int32_t>> locked_rows;
  std::set<size_t> locked_tables;

 private:
  void lose_from(size_t first);
  size_t kept_before(size_t index) const;

  Fibers& fibers_;
  const bool gtids_;
  binlog::Uuid uuid_{1};
  int generation_ = 0;
  int failovers_ = 0;
  int64_t next_gtid_ = 1;
  std::vector<Transaction> log_;
  std::unique_ptr<base::Condition> logged_;
  std::shared_ptr<const std::vector<Schema>> first_schemas_;
  std::shared_ptr<const std::vector<Schema>> schemas_;
  const Tables first_;
  Tables latest_;
  Tables readable_;
  size_t readable_count_ = 0;
};

// Gives a schema its definition.
Schema defined(Schema schema);

}  // namespace simulation

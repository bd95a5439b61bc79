#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "binlog/schema/history.h"
#include "binlog/stream/transaction.h"

namespace binlog {

using Captures = std::function<bool(const TableName&)>;

// Prepared XA branches that wrote no captured table, by id, each with the tables that it did write.
using EmptyBranches = std::map<std::string, std::set<TableName>>;

struct StreamOptions {
  Position from;
  // A transaction that `published` covers is never a fault: it comes without the rows that cannot be read.
  Position published;
  // XA branches that were prepared before `from` are searched for if they commit after `rows_after`, which lies between
  // `from` and `published`.
  Position rows_after;
  Captures captures;
  // Whether a table of a database could be captured.
  std::function<bool(std::string_view)> captures_in;
  // Further tables, whose updates alone are wanted. It is borrowed, and may be null.
  const std::set<TableName>* watched = nullptr;
  EmptyBranches empty_branches;              // at `from`
  std::vector<SchemaChange> known_schemas;   // at `from`
  std::vector<SchemaStep> later_schemas;     // what a history had beyond `from`
  std::vector<SchemaChange> dumped_schemas;  // from a schema dump
  // Reads the captured tables' schemas from the server now, since that is no longer possible once DDL has changed them.
  bool learn_schemas = false;
  bool is_behind = false;  // `from` is not the log's end, so learning may take reading ahead
  std::filesystem::path spill_directory;
  bool needs_declarations = false;  // of captured tables, even where the log has names
};

// The names of a table's columns cannot be known, which holds until DDL changes the table.
class UnknownColumns : public base::Fault {
 public:
  using Fault::Fault;
};

// Where a stream stands, and what it has just passed.
struct StreamItem {
  // Null where the log has only moved on, and at a heartbeat. One that did nothing to captured tables has no rows.
  const Transaction* transaction = nullptr;
  bool published = false;         // StreamOptions::published covers the transaction
  std::exception_ptr unreadable;  // why such a transaction comes without its rows; usually null
  Position before;                // the transaction
  Position after;
  FilePosition here;  // `after`, in this server's files
  bool idle = false;  // the server has nothing more

  // Before the oldest XA branch that is prepared, undecided and not empty; null if there is none.
  std::shared_ptr<const Position> oldest_prepare;
  size_t open_branches = 0;
  // The id of an empty branch that the transaction has decided, and the one that it has prepared.
  std::string decided_branch;
  EmptyBranches prepared_branch;
  // What has been learnt of tables, or has changed in them, since the item before.
  std::vector<SchemaStep> schema_steps;
};

// The committed transactions of a server, in the order of its log. One thread at a time.
// Calls throw Outage or Fault, after which it is of no more use.
class TransactionSource {
 public:
  virtual ~TransactionSource() = default;

  // What `next` last returned. Before the first call it is the start, with no transaction.
  virtual const StreamItem& current() const = 0;
  // Blocks, for a few seconds at most on a quiet log. The item and its transaction last until the next call.
  virtual const StreamItem& next() = 0;
  // Call it when `captures` or `watched` has changed.
  virtual void reconsider_tables() = 0;
};

}  // namespace binlog

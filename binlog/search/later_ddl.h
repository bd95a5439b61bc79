#pragma once

#include <deque>
#include <functional>

#include "binlog/client/source.h"
#include "binlog/schema/history.h"
#include "binlog/sql/statement.h"

namespace binlog {

// Removes all that a statement may have changed.
void forget_changed(const Effect& effect, Schemas& schemas);

// The DDL that lies ahead of a stream. It reads each stretch of the log once, on a connection of its own.
// It borrows `source`. One thread. Calls throw as a LogReader does.
class LaterDdl {
 public:
  struct Ddl {
    Commit commit;
    Position before;     // its transaction
    FilePosition place;  // just after the statement
    Effect effect;       // on tables that are not known
    Schemas after;       // what is known to hold once it is done
  };

  explicit LaterDdl(const Source& source) : source_(source) {}

  // The stream is at `at` or, inside a transaction, at `here`.
  void move_to(const Position& at, const FilePosition& here);
  // The stream has passed this transaction. Returns what is known to hold after it.
  Schemas pass(const Commit& commit);
  // Whether `pass` will bring a schema of this table, which `trace_back` could not take any further back.
  bool foresees(const TableName& table) const;

  // Reads on until `is_enough`, which is asked between transactions, or to the log's end.
  void read(const std::function<bool()>& is_enough);
  // A file position counts also where the stream goes by GTIDs.
  bool has_read(const Position& position) const;
  // What has been read, in the order of the log.
  const std::deque<Ddl>& statements() const { return statements_; }

  // Takes schemas that held at a position that has been read, and undoes the DDL before it as far as that is certain.
  // Returns those that come all the way back to the stream.
  Schemas trace_back(const SchemaStep& known);

 private:
  const Source& source_;
  Position at_;
  FilePosition here_;
  std::deque<Ddl> statements_;
  Position read_to_;
  FilePosition read_place_;  // `read_to_` in this server's files; empty if the reading has yet to start from `at_`
};

}  // namespace binlog

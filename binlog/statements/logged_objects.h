#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "binlog/statements/program.h"

namespace binlog {

// The tables, views, triggers and routines that a stretch of the log has made, as they are at its end.
class LoggedObjects {
 public:
  void apply(const ObjectChange& change);

  // Nothing if the log did not make it. A table has a null program, and the log has made all its triggers too.
  std::optional<ProgramPtr> find(const Object& object) const;
  std::vector<Object> triggers_on(const TableName& table) const;
  std::vector<Object> functions() const;

 private:
  void drop(const Object& object);
  void rename(const TableName& from, const TableName& to);

  std::map<Object, ProgramPtr> objects_;
  std::map<TableName, std::set<Object>> triggers_;
};

// The changes that the log has between where the stream is and where the server is.
class PendingChanges {
 public:
  void add(const ObjectChange& change);
  // Call it when the stream comes to the change.
  void remove(const ObjectChange& change);

  // Whether the object exists where the stream is; nothing if no change lies ahead, so that the server knows.
  std::optional<bool> exists_now(const Object& object) const;
  // The objects of a database that exist now, and that the server will have lost.
  std::vector<Object> doomed(Object::Kind kind, const std::string& database) const;

 private:
  std::map<Object, std::deque<bool>> existed_;
};

}  // namespace binlog

#pragma once

#include <map>
#include <optional>
#include <string>

#include "binlog/client/source.h"

namespace binlog {

// Finds the XA PREPAREs that lie before a stream's start. It reads each older file at most once, newest first.
// It borrows `source`, and uses its thread.
class PrepareSearch {
 public:
  explicit PrepareSearch(Source& source) : source_(source) {}

  // The start of the prepare that an XA COMMIT at `commit` completes. Throws Fault if its log is gone.
  FilePosition find(const std::string& xid, const FilePosition& commit);

 private:
  void read(const std::string& file, const FilePosition& end);

  Source& source_;
  std::map<std::string, FilePosition> prepares_;  // those that were open at the end of the file that was read
  std::optional<FilePosition> searched_from_;
};

}  // namespace binlog

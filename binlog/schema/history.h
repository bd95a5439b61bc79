#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/schema/table_schema.h"
#include "binlog/wire/position.h"

namespace binlog {

// Schemas that hold at every position that covers `from`, until a later step changes them.
struct SchemaStep {
  Position from;
  std::vector<SchemaChange> changes;
};

// The schemas of tables over a stretch of the log, so that a restart or a replay finds the names that rows had.
// One thread.
class SchemaHistory {
 public:
  // Throws Malformed.
  static SchemaHistory decode(std::string_view bytes);
  // Compressed, with each distinct schema once. Equal histories give equal bytes.
  std::string encode() const;

  // Steps come in the order of the log.
  void append(SchemaStep step);
  // Forgets the steps that `position` does not cover: reading on from there brings them again.
  // Forgets everything if `position` lies before what `trim` has kept.
  // Returns what it forgets.
  std::vector<SchemaStep> rewind(const Position& position);
  // Bounds its size by merging the oldest steps, but only those that `resume` covers.
  void trim(const Position& resume);

  // The known tables after the last step.
  std::vector<SchemaChange> latest() const;
  // As `latest`, with the outlines, for a Catalog.
  std::vector<SchemaChange> latest_entries() const;

 private:
  // What the merged steps left. It holds at positions that cover `floor_`, where the last of them was.
  Schemas base_;
  std::optional<Position> floor_;
  std::deque<SchemaStep> steps_;
  size_t changes_ = 0;  // in `steps_`
};

}  // namespace binlog

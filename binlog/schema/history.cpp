#include "binlog/schema/history.h"

namespace binlog {
namespace {

// A step is merged only while more than both of these remain.
constexpr size_t kKeptSteps = 1000;
constexpr size_t kKeptChanges = 4000;

}  // namespace

void SchemaHistory::append(SchemaStep step) {
  changes_ += step.changes.size();
  steps_.push_back(std::move(step));
}

void SchemaHistory::rewind(const Position& position) {
  if (floor_ && !position.covers(*floor_)) {
    *this = SchemaHistory();
    return;
  }
  std::erase_if(steps_, [&](const SchemaStep& step) { return !position.covers(step.from); });
  changes_ = 0;
  for (const SchemaStep& step : steps_) changes_ += step.changes.size();
}

void SchemaHistory::trim(const Position& resume) {
  while (steps_.size() > kKeptSteps && changes_ - steps_.front().changes.size() >= kKeptChanges &&
         resume.covers(steps_.front().from)) {
    SchemaStep& oldest = steps_.front();
    for (const SchemaChange& change : oldest.changes) apply_change(change, base_);
    changes_ -= oldest.changes.size();
    floor_ = std::move(oldest.from);
    steps_.pop_front();
  }
}

std::vector<SchemaChange> SchemaHistory::latest() const {
  Schemas schemas = base_;
  for (const SchemaStep& step : steps_) {
    for (const SchemaChange& change : step.changes) apply_change(change, schemas);
  }
  return as_changes(schemas);
}

}  // namespace binlog

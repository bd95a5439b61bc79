#include "binlog/schema/history.h"

#include <utility>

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

std::vector<SchemaStep> SchemaHistory::rewind(const Position& position) {
  std::vector<SchemaStep> forgotten;
  const bool is_too_early = floor_ && !position.covers(*floor_);
  if (is_too_early) forgotten.push_back({*std::exchange(floor_, {}), as_changes(std::exchange(base_, {}))});
  for (SchemaStep& step : std::exchange(steps_, {})) {
    if (is_too_early || !position.covers(step.from)) {
      forgotten.push_back(std::move(step));
    } else {
      steps_.push_back(std::move(step));
    }
  }
  changes_ = 0;
  for (const SchemaStep& step : steps_) changes_ += step.changes.size();
  return forgotten;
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
  std::vector<SchemaChange> tables = latest_entries();
  std::erase_if(tables, [](const SchemaChange& entry) { return entry.schema->is_outline(); });
  return tables;
}

std::vector<SchemaChange> SchemaHistory::latest_entries() const {
  Schemas schemas = base_;
  for (const SchemaStep& step : steps_) {
    for (const SchemaChange& change : step.changes) apply_change(change, schemas);
  }
  return as_changes(schemas);
}

}  // namespace binlog

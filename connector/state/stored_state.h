#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "binlog/schema/history.h"
#include "connector/state/checkpoint.h"
#include "sinks/sink.h"

namespace connector {

// A checkpoint and the table definitions that go with it: all the state of one name. One thread at a time.
class StoredState {
 public:
  explicit StoredState(const binlog::Position& start) : checkpoint_{start, start} {}
  // Throws Fault if it is damaged or from a newer release.
  explicit StoredState(const sinks::State& stored);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  // The tables as they were at `resume`. Later definitions are dropped, as reading on brings them again.
  std::vector<binlog::SchemaChange> schemas_at_resume();

  void advance(Checkpoint next, std::vector<binlog::SchemaStep> steps);
  // Moves to any place, back or forth, keeping the definitions that are known to hold there.
  void move_to(const binlog::Position& position);

  // Whether there is anything that `seal` has not yet handed out.
  bool changed() const { return changed_; }
  // What the sink is to store.
  sinks::State seal();

 private:
  Checkpoint checkpoint_;
  binlog::SchemaHistory history_;
  std::shared_ptr<const std::string> attachment_;  // history_ as it was last encoded
  bool history_changed_ = true;
  bool changed_ = true;
};

}  // namespace connector

#include "connector/state/stored_state.h"

namespace connector {

StoredState::StoredState(const sinks::State& stored)
    : checkpoint_(Checkpoint::decode(stored.head)),
      history_(binlog::SchemaHistory::decode(*stored.attachment)),
      attachment_(stored.attachment),
      changed_(false) {}

std::vector<binlog::SchemaChange> StoredState::schemas_at_resume() {
  history_.rewind(checkpoint_.resume);
  history_changed_ = true;
  return history_.latest();
}

void StoredState::advance(Checkpoint next, std::vector<binlog::SchemaStep> steps) {
  changed_ |= next != checkpoint_ || !steps.empty();
  checkpoint_ = std::move(next);
  if (steps.empty()) return;
  for (binlog::SchemaStep& step : steps) history_.append(std::move(step));
  history_.trim(checkpoint_.resume);
  history_changed_ = true;
}

void StoredState::move_to(const binlog::Position& position) {
  // Past what was read, there may be DDL that the history knows nothing of.
  if (!checkpoint_.published.covers(position)) history_ = {};
  history_.rewind(position);
  checkpoint_.published = checkpoint_.resume = position;
  checkpoint_.partial.clear();
  changed_ = history_changed_ = true;
}

sinks::State StoredState::seal() {
  if (std::exchange(history_changed_, false)) {
    std::string encoded = history_.encode();
    if (!attachment_ || *attachment_ != encoded) attachment_ = std::make_shared<const std::string>(std::move(encoded));
  }
  changed_ = false;
  return {checkpoint_.encode(), attachment_};
}

}  // namespace connector

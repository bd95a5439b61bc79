#include "connector/state/committer.h"

namespace connector {

void Committer::open() {
  if (keeping_ == Keeping::in_memory) return;
  if (!in_doubt_ && !staged_) return verify_lease();
  const auto stored = sink_.acquire(shutdown_.wind_down, [&](const std::string& why) {
    if (sinks::is_standby(why)) return status_.standing_by("waiting for " + why);
    status_.waiting(Status::Part::stream, why);
  });
  if (keeping_ == Keeping::beside_checkpoint) {
    untouched_ = stored.value();
  } else if (stored) {
    ledger_.emplace(*stored);
    ever_stored_ = true;
  } else if (ever_stored_) {
    throw base::Fault("the sink has lost the checkpoint that it held while this process ran",
                      "choose where to go on with `aftercommit offset CONFIG set POS`");
  }
  in_doubt_ = staged_ = false;
}

void Committer::publish(sinks::Batch& messages, Checkpoint next, std::vector<binlog::SchemaStep> steps,
                        Storing storing) {
  const auto waiting = [&](const std::string& reason) { status_.waiting(Status::Part::stream, reason); };
  try {
    if (keeping_ != Keeping::in_sink) {
      if (!messages.empty() && keeping_ == Keeping::in_memory) sink_.send(messages, shutdown_.abort, waiting);
      if (!messages.empty() && keeping_ == Keeping::beside_checkpoint) commit(messages, untouched_, waiting);
      ledger_->advance(std::move(next), std::move(steps));
      return;
    }
    ledger_->advance(std::move(next), std::move(steps));
    if (storing == Storing::after_more) {
      staged_ = true;
      if (sink_.stage(messages, shutdown_.abort, waiting)) return;
    }
    if (messages.empty() && !staged_ && !(storing == Storing::now && ledger_->changed())) return;
    commit(messages, ledger_->seal(), waiting);
    ever_stored_ = true;
  } catch (const sinks::Rejected& rejected) {
    std::vector<sinks::Header> headers;
    throw Refused(rejected, messages.at(rejected.index(), headers).id);
  }
}

void Committer::store(Checkpoint next, std::vector<binlog::SchemaStep> steps) {
  sinks::Batch none;
  publish(none, std::move(next), std::move(steps), Storing::now);
}

void Committer::commit(const sinks::Batch& messages, const sinks::State& checkpoint,
                       const sinks::WaitObserver& waiting) {
  in_doubt_ = true;  // if this fails, `open` starts from what is stored
  sink_.commit(messages, checkpoint, shutdown_.abort, waiting);
  in_doubt_ = staged_ = false;
}

void Committer::verify_lease() {
  if (keeping_ == Keeping::in_memory) return;
  in_doubt_ = true;
  sink_.verify_lease();
  in_doubt_ = false;
}

}  // namespace connector

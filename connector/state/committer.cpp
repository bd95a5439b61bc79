#include "connector/state/committer.h"

#include <utility>

#include "base/assert.h"
#include "base/interrupt.h"

namespace connector {

Committer::Committer(sinks::Sink& sink, Keeping keeping, Status& status)
    : sink_(sink), keeping_(keeping), waiting_([&status](const sinks::Waiting& waiting) {
        waiting.standby ? status.standing_by("waiting for " + waiting.reason)
                        : status.waiting(Status::Part::stream, waiting.reason);
      }) {}

template <typename Call>
void Committer::call_sink(const Call& call) {
  const Standing before = std::exchange(standing_, Standing::in_doubt);
  ASSERT_HOLDS(before != Standing::in_doubt);
  call();
  standing_ = before;
}

const std::optional<sinks::State>& Committer::open() {
  if (keeping_ != Keeping::in_memory && standing_ != Standing::settled) {
    standing_ = Standing::in_doubt;
    sink_.acquire(shutdown_.wind_down, waiting_);
    base::pass_step("leased");
    std::optional<sinks::State> stored = sink_.load(shutdown_.wind_down, waiting_);
    base::pass_step("loaded");
    if (!stored && (committed_ || keeping_ == Keeping::beside_sink)) {
      throw base::Fault("the sink has lost the checkpoint that it held while this process ran",
                        "choose where to go on with `aftercommit offset CONFIG set POS`");
    }
    (keeping_ == Keeping::in_sink ? committed_ : untouched_) = std::move(stored);
  }
  standing_ = Standing::settled;
  verify_lease();
  return committed_;
}

void Committer::verify_lease() {
  if (keeping_ != Keeping::in_memory) call_sink([&] { sink_.verify_lease(); });
}

std::vector<sinks::Refusal> Committer::admit(const sinks::Batch& messages) {
  std::vector<sinks::Refusal> refusals;
  if (!messages.empty()) call_sink([&] { refusals = sink_.admit(messages, shutdown_.abort, waiting_); });
  return refusals;
}

std::vector<sinks::Refusal> Committer::offer(const sinks::Batch& messages) {
  ASSERT_HOLDS(keeps_in_sink());
  std::vector<sinks::Refusal> refusals;
  call_sink([&] { refusals = sink_.offer(messages, shutdown_.abort, waiting_); });
  standing_ = Standing::staging;
  return refusals;
}

bool Committer::stage(sinks::Batch& messages) {
  bool staged = false;
  if (keeping_ == Keeping::in_sink) call_sink([&] { staged = sink_.stage(messages, shutdown_.abort, waiting_); });
  if (!staged) return false;
  standing_ = Standing::staging;
  base::pass_step("staged");
  return true;
}

void Committer::commit(const sinks::Batch& messages, sinks::State state) {
  const bool sends = !messages.empty();
  const bool counts_messages = sends || has_staged();
  call_sink([&] {
    if (keeping_ == Keeping::in_memory) {
      if (sends) sink_.send(messages, shutdown_.abort, waiting_);
    } else if (sends || keeping_ == Keeping::in_sink) {
      if (first_state_) {
        sink_.store(*first_state_, shutdown_.abort, waiting_);
        untouched_ = std::exchange(first_state_, {});
      }
      if (sends) sink_.write(messages, shutdown_.abort, waiting_);
      if (counts_messages) base::pass_step("written");
      sink_.store(keeping_ == Keeping::in_sink ? state : *untouched_, shutdown_.abort, waiting_);
    }
  });
  standing_ = Standing::settled;
  committed_ = std::move(state);
  if (counts_messages) base::pass_step("stored");
}

}  // namespace connector

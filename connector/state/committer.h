#pragma once

#include <optional>
#include <vector>

#include "base/shutdown.h"
#include "connector/monitor/status.h"
#include "sinks/sink.h"

namespace connector {

// Sends messages and stores the state that counts them, never the state first. It outlasts outages, and knows when the
// lease must be taken again. It borrows `sink` and `status`. One thread at a time. Calls throw what the sink throws.
class Committer {
 public:
  // Where the state is kept.
  enum class Keeping {
    in_sink,    // under the lease
    in_memory,  // for tail, a dry run and a replay
    // For a replay that must be the only writer: in memory, under the lease, and the sink's own state stays as it is.
    beside_sink,
  };

  Committer(sinks::Sink& sink, Keeping keeping, Status& status);

  // Sets the stop tokens that end the waits of later calls.
  void obey(base::Shutdown shutdown) { shutdown_ = std::move(shutdown); }

  // Takes the lease unless it is still good, and returns the last state that was committed: empty if there is none.
  const std::optional<sinks::State>& open();
  // For Keeping::in_memory: the state that `open` returns until the first commit.
  void begin_with(sinks::State state) { committed_ = std::move(state); }
  // With Keeping::beside_sink, `state` is stored in the sink before the first message leaves.
  void store_before_sending(sinks::State state) { first_state_ = std::move(state); }

  void verify_lease();

  std::vector<sinks::Refusal> admit(const sinks::Batch& messages);
  bool keeps_in_sink() const { return keeping_ == Keeping::in_sink; }
  // As Transport::offer; only if `keeps_in_sink`. The state of the next `commit` covers the messages that were taken.
  std::vector<sinks::Refusal> offer(const sinks::Batch& messages);
  // Sends messages ahead of the `commit` whose state covers them. Returns false, having done nothing, if the sink
  // cannot stage.
  bool stage(sinks::Batch& messages);
  void commit(const sinks::Batch& messages, sinks::State state);
  // Whether the lease is good, and the sink holds just what was last committed.
  bool is_settled() const { return standing_ == Standing::settled; }
  bool has_staged() const { return standing_ == Standing::staging; }

 private:
  enum class Standing {
    in_doubt,  // of the lease, or of what the sink holds
    settled,
    staging,
  };

  // Runs a call into the sink, whose failure leaves all in doubt.
  template <typename Call>
  void call_sink(const Call& call);

  sinks::Sink& sink_;
  const Keeping keeping_;
  base::Shutdown shutdown_;
  const sinks::WaitObserver waiting_;
  Standing standing_ = Standing::in_doubt;
  std::optional<sinks::State> committed_;
  std::optional<sinks::State> untouched_;  // the sink's own state, with Keeping::beside_sink
  std::optional<sinks::State> first_state_;
};

}  // namespace connector

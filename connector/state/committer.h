#pragma once

#include <optional>
#include <vector>

#include "base/shutdown.h"
#include "connector/monitor/status.h"
#include "connector/state/stored_state.h"

namespace connector {

// A sink with the ledger that goes with it. The stored ledger never counts a message that the sink has not
// acknowledged. It borrows `sink` and `status`. One thread at a time. Calls throw what the sink throws.
class Committer {
 public:
  enum class Keeping {
    in_sink,    // under the lease
    in_memory,  // for tail, a dry run and a replay
    // For a replay that must be the only writer: in memory, under the lease, and the stored checkpoint stays as it is.
    beside_checkpoint,
  };

  // When `publish` stores the ledger.
  enum class Storing {
    with_messages,
    now,
    after_more,  // with the next call, if the sink can stage these messages
  };

  Committer(sinks::Sink& sink, Keeping keeping, Status& status, base::Shutdown shutdown)
      : sink_(sink), keeping_(keeping), status_(status), shutdown_(std::move(shutdown)) {}

  // Takes the lease and reads the ledger, unless both are still good.
  void open();
  // False for a name that has never run.
  bool has_ledger() const { return ledger_.has_value(); }
  void begin(StoredState ledger) { ledger_ = std::move(ledger); }
  StoredState& ledger() { return *ledger_; }

  // Sends the messages, which it may take, and moves the ledger over them.
  // Throws Refused for a message that the sink will never take.
  void publish(sinks::Batch& messages, Checkpoint next, std::vector<binlog::SchemaStep> steps, Storing storing);
  // The same with no messages but those that are staged.
  void store(Checkpoint next, std::vector<binlog::SchemaStep> steps = {});
  // Whether messages wait in the sink for the next `publish` to commit them.
  bool has_staged() const { return staged_; }
  void verify_lease();

 private:
  void commit(const sinks::Batch& messages, const sinks::State& checkpoint, const sinks::WaitObserver& waiting);

  sinks::Sink& sink_;
  Keeping keeping_;
  Status& status_;
  base::Shutdown shutdown_;
  std::optional<StoredState> ledger_;
  sinks::State untouched_;
  bool ever_stored_ = false;
  bool staged_ = false;
  bool in_doubt_ = true;  // of the lease, or of what the sink holds
};

// The sink will never take the message with this id.
struct Refused : base::Fault {
  Refused(const sinks::Rejected& rejected, std::string_view message_id)
      : base::Fault(rejected.what(), rejected.fix()), id(message_id) {}

  std::string id;
};

}  // namespace connector

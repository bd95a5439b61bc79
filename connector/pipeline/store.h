#pragma once

#include <optional>
#include <vector>

#include "connector/monitor/shutdown.h"
#include "connector/monitor/status.h"
#include "connector/pipeline/ledger.h"

namespace connector {

// A sink with the ledger that goes with it. The ledger never counts a message that the sink has not acknowledged.
// It borrows `sink` and `status`. One thread at a time. Calls throw what the sink throws.
class Store {
 public:
  enum class Keeping {
    in_sink,    // under the lease
    in_memory,  // for tail, a dry run and a replay
    // For a replay that must be the only writer: in memory, under the lease, and the stored checkpoint stays as it is.
    beside_checkpoint,
  };

  Store(sinks::Sink& sink, Keeping keeping, Status& status, Shutdown shutdown)
      : sink_(sink), keeping_(keeping), status_(status), shutdown_(std::move(shutdown)) {}

  // Takes the lease and reads the ledger, unless both are still good.
  void open();
  // False for a name that has never run.
  bool has_ledger() const { return ledger_.has_value(); }
  void begin(Ledger ledger) { ledger_ = std::move(ledger); }
  Ledger& ledger() { return *ledger_; }

  // Sends the messages and moves the ledger over them. Without messages it is stored only if `store_now`.
  // Throws Refused for a message that the sink will never take.
  void publish(const sinks::Batch& messages, Checkpoint next, std::vector<binlog::SchemaStep> steps, bool store_now);
  void verify_lease();

 private:
  void commit(const sinks::Batch& messages, const sinks::Checkpoint& checkpoint, const sinks::WaitObserver& waiting);

  sinks::Sink& sink_;
  Keeping keeping_;
  Status& status_;
  Shutdown shutdown_;
  std::optional<Ledger> ledger_;
  sinks::Checkpoint untouched_;
  bool ever_stored_ = false;
  bool in_doubt_ = true;  // of the lease, or of what the sink holds
};

// The sink will never take the message with this id.
struct Refused : binlog::Fault {
  Refused(const sinks::Rejected& rejected, std::string_view message_id)
      : Fault(rejected.what(), rejected.fix()), id(message_id) {}

  std::string id;
};

}  // namespace connector

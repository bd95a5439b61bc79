#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "sinks/amqp/connection.h"
#include "sinks/amqp/sender.h"

namespace sinks::amqp {

// The checkpoint of one name, in three durable queues from which no message is ever consumed:
// - NAME.checkpoint keeps the newest few heads, so that the one it drops for a new head is never the last confirmed.
// - NAME.tables-0 and NAME.tables-1 take turns to hold the attachment in chunks. The one not in use is overwritten.
// - NAME.tables-1 is declared only after the first head is confirmed, which tells a purged store from a new one.
// The exchange NAME.started tells the same once all three are gone, since an exchange lives on every node of a cluster.
// The connection and the sender outlive it, and it runs on their thread.
class CheckpointQueues {
 public:
  CheckpointQueues(const Options& options, Connection& connection, Sender& sender);

  std::optional<State> peek();
  // These two need the lease.
  std::optional<State> load(bool accept_loss);
  void store(const State& checkpoint);

 private:
  struct Head {
    uint64_t sequence = 0;
    uint64_t slot = 1;  // which queue has the attachment
    uint64_t chunks = 0;
    uint64_t checksum = 0;
    std::string text;
  };

  std::optional<Head> read_head();
  std::shared_ptr<const std::string> read_attachment(const Head& head);
  void write_attachment(const std::string& attachment);
  void write_head();
  void write(const Batch& batch);
  void leave_started();
  [[noreturn]] void lost(std::string_view what) const;

  const std::string heads_;
  const std::array<std::string, 2> slots_;
  const std::string started_;
  Connection& connection_;
  Sender& sender_;
  Head head_;
  std::shared_ptr<const std::string> attachment_;
  bool marked_ = false;
  bool replaces_heads_ = false;  // a loss is accepted, and the queue may hold damaged ones
};

}  // namespace sinks::amqp

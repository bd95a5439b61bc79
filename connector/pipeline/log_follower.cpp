#include "connector/pipeline/log_follower.h"

#include "binlog/client/session.h"

namespace connector {
namespace {

void queue_item(const binlog::StreamItem& item, TransactionSender& sender, Snapshot& snapshot) {
  sender.begin(item);
  if (item.transaction == nullptr) return sender.end({});
  const auto turn = snapshot.hold();
  try {
    if (!item.published) sender.send_changes();
    sender.end(snapshot.observe(item, sender));
  } catch (const base::Fault& fault) {
    binlog::throw_if_passing(fault);
    throw fault.in_transaction(item.transaction->commit.description());
  }
}

}  // namespace

void follow_log(const Attempt& attempt, binlog::TransactionSource& stream, PartialCounts partial, Snapshot& snapshot,
                const std::optional<StopPosition>& stop, FinishLine& finish) {
  TransactionSender sender(attempt, std::move(partial));
  for (;;) {
    if (stop && stop->is_reached(stream.current(), attempt.scheduler) && finish.stream_has_arrived()) return;
    const binlog::StreamItem& item = stream.next();
    const bool is_beyond = stop && item.transaction != nullptr && stop->lies_before(item.transaction->commit);
    if (is_beyond && finish.stream_has_arrived()) return;
    // A run does not end between two parts of a transaction.
    if (stop) finish.add_job();
    queue_item(item, sender, snapshot);
    if (stop) finish.job_is_done();
  }
}

}  // namespace connector

#include "connector/pipeline/log_follower.h"

#include "binlog/client/session.h"

namespace connector {

LogFollower::LogFollower(const Attempt& attempt, const Checkpoint& checkpoint, binlog::TransactionSource& stream,
                         TableWatch& tables, Snapshot& snapshot)
    : attempt_(attempt),
      unfollowed_(checkpoint.unfollowed),
      stream_(stream, spill_directory(attempt.config),
              [&tables](const binlog::TableDef& table) { return tables.has_noticed(table); }),
      tables_(tables),
      snapshot_(snapshot),
      sender_(attempt, checkpoint.partial, &stream_) {}

void LogFollower::run(const std::optional<StopPosition>& stop, FinishLine& finish) {
  for (;;) {
    if (stop && stop->is_reached(stream_.current(), attempt_.scheduler) && finish.stream_has_arrived()) return;
    const binlog::StreamItem& item = stream_.next();
    const bool is_beyond = stop && item.transaction != nullptr && stop->lies_before(item.transaction->commit);
    if (is_beyond && finish.stream_has_arrived()) return;
    // A run does not end between two parts of a transaction.
    if (stop) finish.add_job();
    queue_item(item);
    if (stop) finish.job_is_done();
    sender_.plan_ahead();
  }
}

void LogFollower::queue_item(const binlog::StreamItem& item) {
  sender_.begin(item);
  if (item.transaction == nullptr) return sender_.end();
  const auto turn = snapshot_.hold();
  try {
    queue_transaction(item);
  } catch (const base::Fault& fault) {
    binlog::throw_if_passing(fault);
    throw fault.in_transaction(item.transaction->commit.description());
  }
}

void LogFollower::queue_transaction(const binlog::StreamItem& item) {
  const binlog::Transaction& transaction = *item.transaction;
  std::unique_ptr<TableNews> news;
  if (!item.published || (!unfollowed_.empty() && unfollowed_.contains(transaction.commit.name()))) {
    news = tables_.follow(transaction, item.published);
    if (news && news->changes_captures()) stream_.reconsider_tables();
    if (news) sender_.carry(snapshot_.follow(item, *news));
    if (!item.published) sender_.send_changes(news ? news->emptied : std::span<const binlog::TableName>());
  }
  snapshot_.observe(item, sender_);
  sender_.end(news && !news->update.empty() ? &news->update : nullptr);
}

}  // namespace connector

#include "sinks/kafka/kafka_sink.h"

#include <fmt/format.h>

#include "sinks/kafka/admin.h"
#include "sinks/kafka/coordinators.h"

namespace sinks::kafka {
namespace {

// After a failure the producer's state is in doubt, and it still borrows from the caller's batch.
auto drop_on_failure(std::optional<Producer>& producer, const auto& work) {
  try {
    return work();
  } catch (const Rejected&) {
    throw;
  } catch (...) {
    producer.reset();
    throw;
  }
}

}  // namespace

KafkaSink::~KafkaSink() { retire_producer(); }

std::optional<State> KafkaSink::acquire(const std::stop_token& stop, const WaitObserver& standing_by) try {
  retire_producer();
  return drop_on_failure(producer_, [&] {
    Wait wait(stop, standing_by);
    producer_.emplace(options_, options_.exactly_once);
    Admin admin(producer_->client(), wait);
    verify_coordinators(admin, options_.exactly_once);
    if (!store_.exists(admin)) store_.create(admin);
    if (!lease_) lease_.emplace(options_);
    producer_->topics().learn({store_.name()}, wait);

    // Only the holder may fence, and only after the fence does the checkpoint stand still.
    lease_->acquire(wait);
    Wait holding = wait_as_holder(stop, standing_by);
    if (options_.exactly_once) producer_->fence(holding);
    return store_.load(holding);
  });
} catch (const Unanswered&) {
  // A member that keeps the partition and cannot start keeps every other instance waiting too.
  lease_.reset();
  throw;
}

std::optional<State> KafkaSink::peek(const std::stop_token& stop) {
  Wait wait(stop);
  Client client(RD_KAFKA_PRODUCER, options_, {});
  Admin admin(client, wait);
  return store_.exists(admin) ? store_.peek(wait) : std::nullopt;
}

void KafkaSink::commit(const Batch& batch, const State& checkpoint, const std::stop_token& stop,
                       const WaitObserver& waiting) {
  drop_on_failure(producer_, [&] {
    verify_lease();
    Wait wait = wait_as_holder(stop, waiting);
    producer_->topics().admit(batch, wait);
    if (options_.exactly_once) {
      commit_in_transaction(batch, checkpoint, wait);
    } else {
      commit_in_turn(batch, checkpoint, wait);
    }
    store_.note_stored();
  });
}

bool KafkaSink::stage(Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  drop_on_failure(producer_, [&] {
    verify_lease();
    Wait wait = wait_as_holder(stop, waiting);
    producer_->topics().admit(batch, wait);
    if (options_.exactly_once) producer_->begin();
    producer_->write_and_keep(batch, wait);
  });
  return true;
}

void KafkaSink::send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  drop_on_failure(sender_, [&] {
    Wait wait(stop, waiting);
    if (!sender_) sender_.emplace(options_, false);
    sender_->topics().admit(batch, wait);
    sender_->write(batch, wait);
    sender_->flush(wait);
  });
}

void KafkaSink::probe(const std::set<std::string>& /*exchanges*/, const std::stop_token& stop) {
  Wait wait(stop);
  Client client(RD_KAFKA_PRODUCER, options_, {});
  Admin admin(client, wait);
  verify_coordinators(admin, options_.exactly_once);
}

void KafkaSink::verify_lease() {
  if (!producer_ || !lease_->held()) throw base::Outage(fmt::format("the lease {} on Kafka is lost", store_.name()));
}

// Whatever is still queued when the lease passes must not reach the broker after the next holder's work.
Wait KafkaSink::wait_as_holder(const std::stop_token& stop, const WaitObserver& waiting) {
  return Wait(stop, [this, &waiting](const std::string& reason) {
    if (waiting) waiting(reason);
    verify_lease();
  });
}

// The checkpoint goes first, so that its partition joins the transaction in one request with the others.
void KafkaSink::commit_in_transaction(const Batch& batch, const State& checkpoint, Wait& wait) {
  const bool new_attachment = store_.changes_attachment(checkpoint);
  producer_->begin();
  if (new_attachment) store_.write_attachment(checkpoint, *producer_, wait);
  store_.write_head(checkpoint, *producer_, wait);
  if (new_attachment) store_.sweep(*producer_, wait);
  producer_->write(batch, wait);
  producer_->commit(wait);
}

void KafkaSink::commit_in_turn(const Batch& batch, const State& checkpoint, Wait& wait) {
  const bool new_attachment = store_.changes_attachment(checkpoint);
  if (new_attachment) {
    // Nothing fences an instance that wakes from a freeze, and its sweep would take its successor's chunks.
    if (!lease_->confirm(wait)) throw base::Outage(fmt::format("the lease {} on Kafka has passed on", store_.name()));
    store_.write_attachment(checkpoint, *producer_, wait);
  }
  producer_->write(batch, wait);
  producer_->flush(wait);
  store_.write_head(checkpoint, *producer_, wait);
  if (new_attachment || batch.empty()) producer_->flush(wait);
  if (new_attachment) store_.sweep(*producer_, wait);
}

void KafkaSink::retire_producer() {
  if (producer_ && lease_->held()) producer_->linger();
  producer_.reset();
}

}  // namespace sinks::kafka

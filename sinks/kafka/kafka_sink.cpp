#include "sinks/kafka/kafka_sink.h"

#include <fmt/format.h>

#include <utility>

#include "base/assert.h"
#include "sinks/kafka/admin.h"
#include "sinks/kafka/coordinators.h"

namespace sinks::kafka {
namespace {

// After a failure the producer's state is in doubt, and it still borrows from the caller's batch.
auto drop_on_failure(std::optional<Producer>& producer, const auto& work) {
  try {
    return work();
  } catch (...) {
    producer.reset();
    throw;
  }
}

// By the quickest of a few questions, since a busy machine slows any one of them.
bool is_far(Admin& admin, const std::string& topic) {
  constexpr std::chrono::milliseconds kNear{3};
  for (int tries = 0; tries < 4; ++tries) {
    const auto asked = Wait::Clock::now();
    admin.has_topic(topic);
    if (Wait::Clock::now() - asked < kNear) return false;
  }
  return true;
}

}  // namespace

template <typename Work>
auto KafkaSink::as_holder(const std::stop_token& stop, const WaitObserver& waiting, const Work& work) {
  return drop_on_failure(producer_, [&] {
    verify_lease();
    Wait wait = wait_as_holder(stop, waiting);
    return work(wait);
  });
}

KafkaSink::~KafkaSink() { retire_producer(); }

void KafkaSink::acquire(const std::stop_token& stop, const WaitObserver& waiting) {
  retire_producer();
  start_up([&] {
    Wait wait(stop, waiting);
    shorten_timeout();
    const auto make_producer = [&] {
      producer_.emplace(options_, options_.exactly_once ? &timeout_ : nullptr, &packing_);
    };
    make_producer();
    Admin admin(producer_->client(), wait);
    verify_coordinators(admin, options_.exactly_once);
    store_.prepare(admin);
    if (const bool far = is_far(admin, store_.name()); std::exchange(packing_.is_far, far) != far) make_producer();
    if (!lease_) lease_.emplace(options_);
    producer_->topics().learn({store_.name()}, wait);
    lease_->acquire(wait);
  });
}

std::optional<State> KafkaSink::load(const std::stop_token& stop, const WaitObserver& waiting) {
  std::optional<State> state;
  start_up([&] {
    // Only the holder may fence, and only after the fence does the checkpoint stand still.
    verify_lease();
    Wait wait = wait_as_holder(stop, waiting);
    if (options_.exactly_once) producer_->fence(wait);
    Admin admin(producer_->client(), wait);
    state = store_.load(admin, wait);
    if (store_.hides_loss()) store_loss(wait);
  });
  return state;
}

void KafkaSink::start_up(const std::function<void()>& work) try {
  drop_on_failure(producer_, work);
} catch (const Unanswered&) {
  // A member that keeps the partition and cannot start keeps every other instance waiting too.
  lease_.reset();
  throw;
}

std::optional<State> KafkaSink::peek(const std::stop_token& stop) {
  Wait wait(stop);
  Client client(RD_KAFKA_PRODUCER, options_, {});
  Admin admin(client, wait);
  return store_.peek(admin, wait);
}

std::vector<Refusal> KafkaSink::admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  if (lease_) {
    return as_holder(stop, waiting, [&](Wait& wait) {
      // The timeout is fixed when a producer fences, and after a fence all starts again from the checkpoint.
      if (shorten_timeout()) throw base::Outage("a new producer with short transactions, as Kafka is quick again");
      return producer_->topics().admit(batch, wait);
    });
  }
  return drop_on_failure(sender_, [&] {
    Wait wait(stop, waiting);
    if (!sender_) sender_.emplace(options_, nullptr, &packing_);
    return sender_->topics().admit(batch, wait);
  });
}

void KafkaSink::write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  as_holder(stop, waiting, [&](Wait& wait) {
    if (options_.exactly_once) producer_->begin();
    producer_->write(batch, wait);
    wrote_messages_ |= !batch.empty();
  });
}

bool KafkaSink::stage(Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  as_holder(stop, waiting, [&](Wait& wait) {
    if (options_.exactly_once) producer_->begin();
    producer_->write_and_keep(batch, wait);
  });
  return true;
}

void KafkaSink::store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) {
  as_holder(stop, waiting, [&](Wait& wait) {
    options_.exactly_once ? store_in_transaction(state, wait) : store_in_turn(state, wait);
    Admin admin(producer_->client(), wait);
    store_.note_stored(admin);
    wrote_messages_ = false;
  });
}

void KafkaSink::send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  ASSERT_HOLDS(sender_);
  drop_on_failure(sender_, [&] {
    Wait wait(stop, waiting);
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
  if (!producer_ || !lease_ || !lease_->held())
    throw base::Outage(fmt::format("the lease {} on Kafka is lost", store_.name()));
}

// Whatever is still queued when the lease passes must not reach the broker after the next holder's work.
Wait KafkaSink::wait_as_holder(const std::stop_token& stop, const WaitObserver& waiting) {
  return Wait(stop, [this, &waiting](const Waiting& now) {
    if (waiting) waiting(now);
    verify_lease();
  });
}

void KafkaSink::store_in_transaction(const State& checkpoint, Wait& wait) {
  const bool new_attachment = store_.needs_attachment(checkpoint);
  producer_->begin();
  if (new_attachment) store_.write_attachment(checkpoint, *producer_, wait);
  store_.write_head(checkpoint, *producer_, wait);
  if (new_attachment) store_.sweep(*producer_, wait);
  producer_->commit(wait);
}

void KafkaSink::store_in_turn(const State& checkpoint, Wait& wait) {
  const bool new_attachment = store_.needs_attachment(checkpoint);
  if (new_attachment) {
    // Nothing fences an instance that wakes from a freeze, and its sweep would take its successor's chunks.
    if (!lease_->confirm(wait)) throw base::Outage(fmt::format("the lease {} on Kafka has passed on", store_.name()));
    store_.write_attachment(checkpoint, *producer_, wait);
  }
  producer_->flush(wait);
  store_.write_head(checkpoint, *producer_, wait);
  if (new_attachment || !wrote_messages_) producer_->flush(wait);
  if (new_attachment) store_.sweep(*producer_, wait);
}

void KafkaSink::store_loss(Wait& wait) {
  if (options_.exactly_once) producer_->begin();
  store_.write_loss(*producer_, wait);
  options_.exactly_once ? producer_->commit(wait) : producer_->flush(wait);
}

bool KafkaSink::shorten_timeout() {
  return !options_.client.contains("transaction.timeout.ms") && timeout_.shorten(Wait::Clock::now());
}

void KafkaSink::retire_producer() {
  if (producer_ && lease_->held()) producer_->linger();
  producer_.reset();
}

}  // namespace sinks::kafka

#include "sinks/kafka/deliveries.h"

namespace sinks::kafka {

size_t Deliveries::pending() const {
  size_t bytes = 0;
  for (const Count& count : counts_) bytes += count.pending();
  return bytes;
}

bool Deliveries::wait_for_more_than(uint64_t reports, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  return reported_.wait_for(lock, patience, [&] { return reports_ > reports; });
}

Deliveries::Failure Deliveries::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

// The messages of one report share their partition and their outcome.
bool Deliveries::note(rd_kafka_event_t* event) {
  const rd_kafka_message_t* first = rd_kafka_event_message_next(event);
  if (first == nullptr) return false;
  std::array<size_t, kGenerations> bytes{};
  for (const auto* message = first; message != nullptr; message = rd_kafka_event_message_next(event)) {
    bytes[static_cast<const Count*>(message->_private) - counts_.data()] += message->len + 1;
  }

  const bool delivered = first->err == RD_KAFKA_RESP_ERR_NO_ERROR;
  const std::lock_guard lock(mutex_);
  if (!delivered && (failure_.code == RD_KAFKA_RESP_ERR_NO_ERROR || failure_.is_purge())) {
    failure_ = {first->err, rd_kafka_topic_name(first->rkt)};
  }
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i].reported += bytes[i];
  ++reports_;
  reported_.notify_one();
  return delivered;
}

}  // namespace sinks::kafka

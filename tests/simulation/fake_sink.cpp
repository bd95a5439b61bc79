#include "tests/simulation/fake_sink.h"

#include "connector/state/codec.h"

namespace simulation {
namespace {

bool is_too_large(std::string_view body) { return body.find("\"v\":" + std::to_string(kHuge)) != body.npos; }

}  // namespace

void FakeSink::step(const std::stop_token& stop) {
  if (!std::exchange(leased_, false)) throw Violation("the sink is used without the lease");
  process_.step(stop);
  leased_ = true;
}

void FakeSink::acquire(const std::stop_token& stop, const sinks::WaitObserver& /*waiting*/) {
  leased_ = true;
  step(stop);
}

void FakeSink::verify_lease() { step({}); }

std::optional<sinks::State> FakeSink::load(const std::stop_token& stop, const sinks::WaitObserver& /*waiting*/) {
  step(stop);
  in_transaction_.clear();
  first_uncounted_ = history_.deliveries.size();
  return broker_.state;
}

std::vector<sinks::Refusal> FakeSink::admit(const sinks::Batch& batch, const std::stop_token& stop,
                                            const sinks::WaitObserver& /*waiting*/) {
  step(stop);
  std::vector<sinks::Refusal> refusals;
  std::vector<sinks::Header> headers;
  for (size_t i = 0; i < batch.size(); ++i) {
    const sinks::Message message = batch.at(i, headers);
    if (is_too_large(broker_.subjects.read(message.body, message.topic, false)))
      refusals.push_back({i, {"it is too large", ""}});
  }
  return refusals;
}

void FakeSink::write(const sinks::Batch& batch, const std::stop_token& stop, const sinks::WaitObserver& /*waiting*/) {
  step(stop);
  std::vector<sinks::Header> headers;
  for (size_t i = 0; i < batch.size(); ++i) {
    const sinks::Message message = batch.at(i, headers);
    Delivery delivery{std::string(message.id), std::string(message.topic),
                      broker_.subjects.read(message.key, message.topic, true),
                      broker_.subjects.read(message.body, message.topic, false)};
    if (is_too_large(delivery.body)) throw Violation("a message that was refused is written");
    for (const auto& [name, value] : message.headers) {
      delivery.has_position |= name == "position";
      if (name == "committed_at") delivery.committed_at = value;
    }
    // A consumer that does not read only what is committed has it from now.
    delivery.at = fibers_.now();
    delivery.reign = history_.reigns.size() - 1;
    (broker_.exactly_once ? in_transaction_ : history_.deliveries).push_back(std::move(delivery));
  }
  step(stop);
}

bool FakeSink::stage(sinks::Batch& batch, const std::stop_token& stop, const sinks::WaitObserver& waiting) {
  if (!broker_.exactly_once) return false;
  write(batch, stop, waiting);
  batch.clear();
  return true;
}

void FakeSink::send(const sinks::Batch& /*batch*/, const std::stop_token& /*stop*/,
                    const sinks::WaitObserver& /*waiting*/) {
  throw Violation("a run sends without the lease");
}

void FakeSink::store(const sinks::State& state, const std::stop_token& stop, const sinks::WaitObserver& /*waiting*/) {
  step(stop);
  broker_.state = state;
  if (!std::exchange(reigns_, true)) {
    const connector::Checkpoint checkpoint = connector::decode_state(state).checkpoint;
    const bool is_refused = checkpoint.last_fault && checkpoint.last_fault->holds;
    if (!is_refused)
      history_.reigns.push_back({rules_, server_.count_before(checkpoint.published), !checkpoint.partial.empty()});
  }
  std::vector<Delivery>& deliveries = history_.deliveries;
  for (Delivery& delivery : std::exchange(in_transaction_, {})) deliveries.push_back(std::move(delivery));
  for (; first_uncounted_ < deliveries.size(); ++first_uncounted_) deliveries[first_uncounted_].counted = true;
  history_.acknowledged = deliveries.size();
  step(stop);
}

}  // namespace simulation

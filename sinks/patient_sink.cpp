#include "sinks/patient_sink.h"

#include <fmt/core.h>

#include <utility>

#include "sinks/denied.h"

namespace sinks {
namespace {

class PatientSink final : public Sink {
  template <typename Call>
  auto patiently(const Call& call) const {
    try {
      return call();
    } catch (const Denied& denial) {
      const bool is_first_delivery = denial.denied() == Denied::What::request && delivering_ && !has_delivered_;
      if (!has_worked_ || is_first_delivery) throw;
      throw base::Outage(fmt::format("{}; if that lasts, {}", denial.what(), denial.fix()));
    }
  }

 public:
  explicit PatientSink(std::unique_ptr<Sink> sink) : sink_(std::move(sink)) {}

  void acquire(const std::stop_token& stop, const WaitObserver& waiting) override {
    delivering_ = false;
    patiently([&] {
      sink_->acquire(stop, [&](const Waiting& now) {
        has_worked_ |= now.standby;
        if (waiting) waiting(now);
      });
    });
  }

  void verify_lease() override {
    patiently([&] { sink_->verify_lease(); });
  }

  std::vector<Refusal> admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override {
    delivering_ |= !batch.empty();
    return patiently([&] { return sink_->admit(batch, stop, waiting); });
  }

  void write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override {
    delivering_ |= !batch.empty();
    patiently([&] { sink_->write(batch, stop, waiting); });
  }

  bool stage(Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override {
    delivering_ |= !batch.empty();
    return patiently([&] { return sink_->stage(batch, stop, waiting); });
  }

  std::vector<Refusal> offer(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override {
    delivering_ |= !batch.empty();
    return patiently([&] { return sink_->offer(batch, stop, waiting); });
  }

  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override {
    patiently([&] { sink_->send(batch, stop, waiting); });
    note_success();
  }

  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override {
    sink_->probe(exchanges, stop);
  }

  std::optional<State> load(const std::stop_token& stop, const WaitObserver& waiting) override {
    return patiently([&] { return sink_->load(stop, waiting); });
  }

  void accept_loss() override { sink_->accept_loss(); }

  std::optional<State> peek(const std::stop_token& stop) override {
    return patiently([&] { return sink_->peek(stop); });
  }

  void store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) override {
    patiently([&] { sink_->store(state, stop, waiting); });
    note_success();
  }

 private:
  void note_success() {
    has_worked_ = true;
    has_delivered_ |= std::exchange(delivering_, false);
  }

  std::unique_ptr<Sink> sink_;
  bool has_worked_ = false;
  bool has_delivered_ = false;
  bool delivering_ = false;  // messages have been offered since the last success
};

}  // namespace

std::unique_ptr<Sink> make_patient(std::unique_ptr<Sink> sink) {
  return std::make_unique<PatientSink>(std::move(sink));
}

}  // namespace sinks

#pragma once

#include "sinks/mailbox.h"
#include "sinks/sink.h"
#include "tests/simulation/fake_registry.h"
#include "tests/simulation/history.h"
#include "tests/simulation/process.h"

namespace simulation {

// What outlasts the connector's processes.
struct Broker {
  bool exactly_once = true;  // and able to stage
  std::optional<sinks::State> state;
  std::vector<std::string> notes;
  size_t cancels = 0;
  Subjects subjects;
};

// Like Kafka's, it keeps every note for ever. It borrows `process` and `broker`.
class FakeMailbox final : public sinks::Mailbox {
 public:
  FakeMailbox(Process& process, Broker& broker) : process_(process), broker_(broker) {}

  void post(std::string_view note, const std::stop_token& /*stop*/) override { broker_.notes.emplace_back(note); }
  std::vector<std::string> read(const std::stop_token& stop) override {
    if (!broker_.notes.empty()) process_.step(stop);
    return broker_.notes;
  }

 private:
  Process& process_;
  Broker& broker_;
};

// One process's connection to the broker. It refuses each message that has kHuge in it. It borrows all that it is
// given.
class FakeSink final : public sinks::Sink {
 public:
  FakeSink(Process& process, Fibers& fibers, Broker& broker, const Server& server, const Rules& rules, History& history)
      : process_(process), fibers_(fibers), broker_(broker), server_(server), rules_(rules), history_(history) {}

  // Another config runs now, so the next checkpoint begins a Reign.
  void begin_reign() { reigns_ = false; }

  void acquire(const std::stop_token& stop, const sinks::WaitObserver& waiting) override;
  void verify_lease() override;

  std::vector<sinks::Refusal> admit(const sinks::Batch& batch, const std::stop_token& stop,
                                    const sinks::WaitObserver& waiting) override;
  void write(const sinks::Batch& batch, const std::stop_token& stop, const sinks::WaitObserver& waiting) override;
  bool stage(sinks::Batch& batch, const std::stop_token& stop, const sinks::WaitObserver& waiting) override;
  void send(const sinks::Batch& batch, const std::stop_token& stop, const sinks::WaitObserver& waiting) override;
  void probe(const std::set<std::string>& /*exchanges*/, const std::stop_token& /*stop*/) override {}

  std::optional<sinks::State> load(const std::stop_token& stop, const sinks::WaitObserver& waiting) override;
  std::optional<sinks::State> peek(const std::stop_token& /*stop*/) override { return broker_.state; }
  void store(const sinks::State& state, const std::stop_token& stop, const sinks::WaitObserver& waiting) override;

 private:
  // After a failure, the sink takes nothing but a new `acquire`.
  void step(const std::stop_token& stop);

  Process& process_;
  Fibers& fibers_;
  Broker& broker_;
  const Server& server_;
  const Rules& rules_;
  History& history_;
  bool leased_ = false;
  bool reigns_ = false;
  std::vector<Delivery> in_transaction_;
  size_t first_uncounted_ = 0;
};

}  // namespace simulation

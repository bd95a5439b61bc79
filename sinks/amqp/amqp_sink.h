#pragma once

#include <memory>

#include "sinks/driver.h"

namespace sinks::amqp {

// RabbitMQ, at least once. The lease, the messages and the checkpoint share one connection, so an instance that has
// lost the lease can write no more.
class AmqpSink final : public Sink {
 public:
  explicit AmqpSink(Options options);
  ~AmqpSink() override;

  void acquire(const std::stop_token& stop, const WaitObserver& waiting) override;
  void verify_lease() override;

  std::vector<Refusal> admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  std::vector<Refusal> offer(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;

  std::optional<State> load(const std::stop_token& stop, const WaitObserver& waiting) override;
  void accept_loss() override { accepts_loss_ = true; }
  std::optional<State> peek(const std::stop_token& stop) override;
  void store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) override;

 private:
  struct Link;

  void as_holder(const std::stop_token& stop, const WaitObserver& waiting, const std::function<void()>& job);

  const Options options_;
  std::unique_ptr<Link> holder_;
  std::unique_ptr<Link> unleased_;
  bool accepts_loss_ = false;
};

// Whether both reach one virtual host of one cluster. Throws Fault or Outage.
bool are_one_broker(const Options& a, const Options& b, const std::stop_token& stop);

}  // namespace sinks::amqp

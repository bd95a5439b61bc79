#pragma once

#include <memory>

#include "sinks/sink.h"

namespace sinks::amqp {

// RabbitMQ, at least once. The lease, the messages and the checkpoint share one connection, so an instance that has
// lost the lease can write no more.
class AmqpSink final : public Sink {
 public:
  explicit AmqpSink(Options options);
  ~AmqpSink() override;

  std::optional<State> acquire(const std::stop_token& stop, const WaitObserver& standing_by) override;
  std::optional<State> peek(const std::stop_token& stop) override;
  void commit(const Batch& batch, const State& checkpoint, const std::stop_token& stop,
              const WaitObserver& waiting) override;
  void send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) override;
  void probe(const std::set<std::string>& exchanges, const std::stop_token& stop) override;
  void verify_lease() override;

 private:
  struct Link;

  const Options options_;
  std::unique_ptr<Link> holder_;
  std::unique_ptr<Link> unleased_;
};

}  // namespace sinks::amqp

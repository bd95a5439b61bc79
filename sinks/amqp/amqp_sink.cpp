#include "sinks/amqp/amqp_sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "sinks/amqp/checkpoint_queues.h"
#include "sinks/amqp/publisher.h"
#include "sinks/amqp/session.h"
#include "sinks/store_name.h"

namespace sinks::amqp {
namespace {

using namespace std::chrono_literals;

std::string lease_name(const Options& options) { return store_name(options) + ".lease"; }

// The broker logs every try that fails, so they slow down once this is clearly no restart.
void take_lease(Connection& connection, const std::string& lease) {
  for (auto pause = 20ms; !connection.claim_queue(lease); pause = std::min(2 * pause, 1000ms)) {
    connection.set_waiting_for(fmt::format("the lease {} on RabbitMQ, {}", lease, kHeldByAnother));
    connection.pause(pause);
  }
  connection.set_waiting_for("");
}

}  // namespace

// A connection, and all that is known only for as long as it lasts.
struct AmqpSink::Link {
  Link(const Options& options, Wait& wait)
      : session(options, wait),
        publisher(session.connection()),
        store(store_name(options), session.connection(), publisher) {}

  static Link& revive(std::unique_ptr<Link>& link, const Options& options, Wait& wait) {
    if (link && !link->session.alive()) link.reset();
    if (!link) link = std::make_unique<Link>(options, wait);
    return *link;
  }

  Session session;
  Publisher publisher;
  CheckpointQueues store;
};

AmqpSink::AmqpSink(Options options) : options_(std::move(options)) {}

AmqpSink::~AmqpSink() = default;

std::optional<Checkpoint> AmqpSink::acquire(const std::stop_token& stop, const WaitObserver& standing_by) {
  Wait wait(stop, standing_by);
  Link& link = Link::revive(holder_, options_, wait);
  std::optional<Checkpoint> checkpoint;
  link.session.run(
      [&] {
        take_lease(link.session.connection(), lease_name(options_));
        checkpoint = link.store.load();
      },
      wait);
  return checkpoint;
}

std::optional<Checkpoint> AmqpSink::peek(const std::stop_token& stop) {
  Wait wait(stop);
  Link link(options_, wait);
  std::optional<Checkpoint> checkpoint;
  link.session.run([&] { checkpoint = link.store.peek(); }, wait);
  return checkpoint;
}

void AmqpSink::commit(const Batch& batch, const Checkpoint& checkpoint, const std::stop_token& stop,
                      const WaitObserver& waiting) {
  verify_lease();
  Wait wait(stop, waiting);
  holder_->session.run(
      [&] {
        holder_->publisher.deliver(batch);
        holder_->store.store(checkpoint);
      },
      wait);
}

void AmqpSink::send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  Wait wait(stop, waiting);
  Link& link = Link::revive(sender_, options_, wait);
  link.session.run([&] { link.publisher.deliver(batch); }, wait);
}

void AmqpSink::probe(const std::set<std::string>& exchanges, const std::stop_token& stop) {
  Wait wait(stop);
  Session session(options_, wait);
  std::string missing;
  session.run(
      [&] {
        for (const std::string& name : exchanges) {
          if (!name.empty() && !session.connection().has_exchange(name)) missing += fmt::format(" \"{}\"", name);
        }
      },
      wait);
  if (missing.empty()) return;
  throw Fault("RabbitMQ lacks these exchanges, so messages would wait:" + missing,
              "start the consumers that declare them, or: rabbitmqadmin declare exchange name=NAME type=topic");
}

void AmqpSink::verify_lease() {
  if (holder_ && holder_->session.alive()) return;
  throw Outage(fmt::format("the connection to RabbitMQ at {} is lost, and with it the lease {}", options_.address,
                           lease_name(options_)));
}

}  // namespace sinks::amqp

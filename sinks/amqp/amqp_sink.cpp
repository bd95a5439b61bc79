#include "sinks/amqp/amqp_sink.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "sinks/amqp/checkpoint_queues.h"
#include "sinks/amqp/connection_thread.h"
#include "sinks/amqp/sender.h"
#include "sinks/denied.h"
#include "sinks/store_name.h"

namespace sinks::amqp {
namespace {

using namespace std::chrono_literals;

std::string lease_name(const Options& options) { return store_name(options) + ".lease"; }

// The broker logs every try that fails, so they slow down once this is clearly no restart.
void take_lease(Connection& connection, const std::string& lease) {
  for (auto pause = 20ms; !connection.claim_queue(lease); pause = std::min(2 * pause, 1000ms)) {
    connection.set_waiting_for(fmt::format("the lease {} on RabbitMQ, which another instance holds", lease), true);
    connection.pause(pause);
  }
  connection.set_waiting_for("");
}

}  // namespace

// A connection, and all that is known only for as long as it lasts.
struct AmqpSink::Link {
  Link(const Options& options, Wait& wait)
      : thread(options, wait), sender(thread.connection()), store(options, thread.connection(), sender) {}

  static Link& revive(std::unique_ptr<Link>& link, const Options& options, Wait& wait) {
    if (link && !link->thread.alive()) link.reset();
    if (!link) link = std::make_unique<Link>(options, wait);
    return *link;
  }

  ConnectionThread thread;
  Sender sender;
  CheckpointQueues store;
};

AmqpSink::AmqpSink(Options options) : options_(std::move(options)) {}

AmqpSink::~AmqpSink() = default;

void AmqpSink::acquire(const std::stop_token& stop, const WaitObserver& waiting) {
  Wait wait(stop, waiting);
  Link& link = Link::revive(holder_, options_, wait);
  link.thread.run([&] { take_lease(link.thread.connection(), lease_name(options_)); }, wait);
}

std::optional<State> AmqpSink::load(const std::stop_token& stop, const WaitObserver& waiting) {
  std::optional<State> state;
  as_holder(stop, waiting, [&] {
    state = holder_->store.load(accepts_loss_);
    // The broker would log each look at a queue that is missing.
    holder_->thread.connection().declare_queue(requests_name(options_));
  });
  return state;
}

std::optional<State> AmqpSink::peek(const std::stop_token& stop) {
  Wait wait(stop);
  Link link(options_, wait);
  std::optional<State> checkpoint;
  link.thread.run([&] { checkpoint = link.store.peek(); }, wait);
  return checkpoint;
}

std::vector<Refusal> AmqpSink::admit(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  if (holder_) verify_lease();
  Wait wait(stop, waiting);
  Link& link = holder_ ? *holder_ : Link::revive(unleased_, options_, wait);
  std::vector<Refusal> refusals;
  link.thread.run([&] { refusals = link.sender.admit(batch); }, wait);
  return refusals;
}

void AmqpSink::write(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  as_holder(stop, waiting, [&] { holder_->sender.deliver(batch); });
}

std::vector<Refusal> AmqpSink::offer(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  std::vector<Refusal> refusals;
  as_holder(stop, waiting, [&] { refusals = holder_->sender.deliver(batch, options_.unroutable_after); });
  return refusals;
}

void AmqpSink::store(const State& state, const std::stop_token& stop, const WaitObserver& waiting) {
  as_holder(stop, waiting, [&] { holder_->store.store(state); });
}

void AmqpSink::as_holder(const std::stop_token& stop, const WaitObserver& waiting, const std::function<void()>& job) {
  verify_lease();
  Wait wait(stop, waiting);
  holder_->thread.run(job, wait);
}

void AmqpSink::send(const Batch& batch, const std::stop_token& stop, const WaitObserver& waiting) {
  Wait wait(stop, waiting);
  Link& link = Link::revive(unleased_, options_, wait);
  link.thread.run([&] { link.sender.deliver(batch); }, wait);
}

void AmqpSink::probe(const std::set<std::string>& exchanges, const std::stop_token& stop) {
  Wait wait(stop);
  ConnectionThread thread(options_, wait);
  std::string missing;
  thread.run(
      [&] {
        for (const std::string& name : exchanges) {
          if (!name.empty() && !thread.connection().has_exchange(name).value_or(true))
            missing += fmt::format(" \"{}\"", name);
        }
      },
      wait);
  if (missing.empty()) return;
  throw base::Fault("RabbitMQ lacks these exchanges, so messages would wait:" + missing,
                    "start the consumers that declare them, or: rabbitmqadmin declare exchange name=NAME type=topic");
}

void AmqpSink::verify_lease() {
  if (holder_ && holder_->thread.alive()) return;
  throw base::Outage(fmt::format("the connection to RabbitMQ at {} is lost, and with it the lease {}", options_.address,
                                 lease_name(options_)));
}

// One makes an exclusive queue, and the other looks for it.
bool are_one_broker(const Options& a, const Options& b, const std::stop_token& stop) {
  if (a.amqp.vhost != b.amqp.vhost) return false;
  const std::string queue = fmt::format("{}.probe-{:08x}", store_name(a), std::random_device()());
  Wait wait(stop);
  ConnectionThread owner(a, wait);
  ConnectionThread other(b, wait);
  bool same = true;
  try {
    owner.run([&] { owner.connection().claim_queue(queue); }, wait);
    other.run([&] { same = other.connection().has_queue(queue); }, wait);
  } catch (const ChannelClosed& refusal) {
    if (refusal.code() != AMQP_RESOURCE_LOCKED) throw;
  } catch (const Denied& denial) {
    spdlog::warn("taking {} and {} for one broker, since {}", a.label(), b.label(), denial.what());
  }
  return same;
}

}  // namespace sinks::amqp

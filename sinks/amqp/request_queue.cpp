#include "sinks/amqp/request_queue.h"

#include <fmt/core.h>

#include "sinks/amqp/sender.h"
#include "sinks/store_name.h"

namespace sinks::amqp {

RequestQueue::RequestQueue(Options options) : options_(std::move(options)), queue_(requests_name(options_)) {}

void RequestQueue::post(std::string_view note, const std::stop_token& stop) {
  Batch batch;
  batch.add({.topic = queue_, .body = {Content::json, note}});
  run(stop, [&](Connection& connection) {
    connection.declare_queue(queue_);
    if (Sender(connection).try_to_deliver(batch))
      throw base::Outage(fmt::format("RabbitMQ did not store the request in {}", queue_));
  });
}

std::vector<std::string> RequestQueue::read(const std::stop_token& stop) {
  std::vector<std::string> notes;
  run(stop, [&](Connection& connection) {
    if (connection.count_messages(queue_).value_or(0) > 0) notes = connection.browse(queue_);
  });
  return notes;
}

void RequestQueue::discard(const IsSpent& is_spent, const std::stop_token& stop) {
  run(stop, [&](Connection& connection) { connection.browse(queue_, is_spent); });
}

void RequestQueue::run(const std::stop_token& stop, const std::function<void(Connection&)>& job) {
  Wait wait(stop);
  ConnectionThread& thread = thread_ ? *thread_ : thread_.emplace(options_, wait);
  thread.run([&] { job(thread.connection()); }, wait);
}

}  // namespace sinks::amqp

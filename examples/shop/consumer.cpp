// What every consumer needs: an inbox, acknowledgement after the commit, bounded retries and a dead-letter queue.

#include "examples/shop/consumer.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "examples/shop/broker.h"

namespace shop {
namespace {

using namespace std::chrono_literals;

constexpr int kAttempts = 4;
constexpr auto kFirstRetryPause = 100ms;
constexpr auto kReconnectPause = 500ms;

// The id is stored in the same transaction as the work, so either both happen or neither does.
std::string handle_once(Database& database, const Delivery& delivery, const Handler& handler) {
  if (delivery.id.empty()) throw std::runtime_error("it has no message_id");
  const bool is_new =
      database.execute("INSERT IGNORE INTO inbox (queue, message_id) VALUES (?, ?)", {delivery.queue, delivery.id}) > 0;
  std::string outcome = is_new ? handler(database, {delivery.id, delivery.type, nlohmann::json::parse(delivery.body)})
                               : "skipped a repeat of message " + delivery.id;
  database.commit();
  return outcome;
}

bool handle_with_retries(Database& database, const Delivery& delivery, const Handler& handler) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (attempt > 0) std::this_thread::sleep_for(kFirstRetryPause * (1 << (attempt - 1)));
    try {
      fmt::print(stderr, "{}\n", handle_once(database, delivery, handler));
      return true;
    } catch (const std::exception& error) {
      // This throws if the database has gone, so that an outage uses up no attempts.
      database.rollback();
      fmt::print(stderr, "attempt {} of {} at message {} failed: {}\n", attempt + 1, kAttempts, delivery.id,
                 error.what());
    }
  }
  return false;
}

[[noreturn]] void serve(const std::string& schema, const std::vector<std::string>& queues, const Handler& handler) {
  Database database(schema);
  Broker broker;
  for (const auto& queue : queues) broker.subscribe(queue);
  fmt::print(stderr, "listening\n");
  for (;;) {
    const Delivery delivery = broker.receive();
    if (handle_with_retries(database, delivery, handler)) {
      broker.acknowledge(delivery);
    } else {
      broker.reject(delivery);
      fmt::print(stderr, "dead-lettered message {}\n", delivery.id);
    }
  }
}

}  // namespace

void consume(const std::string& schema, const std::vector<std::string>& queues, const Handler& handler) {
  for (;;) {
    try {
      serve(schema, queues, handler);
    } catch (const std::exception& error) {
      // With the connection closed, the broker delivers again whatever was not acknowledged.
      fmt::print(stderr, "reconnecting: {}\n", error.what());
      std::this_thread::sleep_for(kReconnectPause);
    }
  }
}

}  // namespace shop

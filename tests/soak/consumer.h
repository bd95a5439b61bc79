#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <set>

#include "tests/soak/database.h"
#include "tests/soak/sink.h"
#include "tests/support/registry.h"

namespace soak {

// Follows the sink on a thread of its own, and looks each message from the log up on both servers as it arrives.
class Consumer {
 public:
  // It borrows all three. `registry` is null if no message is Avro.
  Consumer(Sink& sink, Database& database, support::Registry* registry);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer() { stop_.request_stop(); }

  // Throws what has ended it, if anything has.
  void require_running();
  int64_t highest_token() const { return highest_token_; }
  size_t arrivals() const { return arrivals_; }
  // The violations, unless the event of each of these rows has arrived.
  std::vector<std::string> unconsumed(const std::vector<int64_t>& marked);

  // Stops it, and returns all that the sink has. `other_topics` are those beside the events'.
  Received finish(const support::Strings& other_topics);
  // After `finish`: the messages that came before their rows could be read.
  const std::vector<std::string>& early() const { return early_; }
  // After `finish`: how many writes were looked up, counting each server. One that is down cannot be asked.
  size_t lookups() const { return lookups_; }

 private:
  struct Server {
    const support::MySql& mysql;
    std::optional<binlog::Session> session;
  };

  int64_t file(const support::Message& message, Received& received);
  void receive(const support::Messages& messages);
  void look_up(Server& server, std::set<int64_t> tokens);

  Sink& sink_;
  support::Registry* registry_;
  std::array<Server, 2> servers_;
  Received received_;
  std::mutex mutex_;
  std::set<int64_t> keys_;  // of the events so far; under `mutex_`
  std::vector<std::string> early_;
  size_t lookups_ = 0;
  std::atomic<int64_t> highest_token_ = 0;
  std::atomic<size_t> arrivals_ = 0;
  std::stop_source stop_;
  std::future<void> done_;
};

}  // namespace soak

#include "tests/soak/consumer.h"

#include <fmt/format.h>

#include "tests/soak/inbox.h"

namespace soak {

using namespace support;

Consumer::Consumer(Sink& sink, Database& database, Registry* registry)
    : sink_(sink),
      registry_(registry),
      servers_{{{database.primary()}, {database.replica()}}},
      done_(std::async(std::launch::async, [this] {
        sink_.follow(stop_.get_token(), [this](const Messages& messages) { receive(messages); });
      })) {}

void Consumer::require_running() {
  if (done_.wait_for(0s) == std::future_status::ready) done_.get();
}

std::vector<std::string> Consumer::unconsumed(const std::vector<int64_t>& marked) {
  const std::scoped_lock lock(mutex_);
  return check_marks_follow(marked, keys_);
}

int64_t Consumer::file(const Message& message, Received& received) {
  if (registry_ == nullptr || !message.value || !message.value->starts_with('\0'))
    return file_message(message, received);
  Message decoded = message;
  decoded.value = registry_->decode(*message.value);
  return file_message(decoded, received);
}

void Consumer::receive(const Messages& messages) {
  const size_t known = received_.events.size();
  std::set<int64_t> tokens;
  for (const Message& message : messages) tokens.insert(file(message, received_));
  tokens.erase(0);
  {
    const std::scoped_lock lock(mutex_);
    for (const Delivery& event : std::span(received_.events).subspan(known)) keys_.insert(event.write.key);
  }
  arrivals_ += messages.size();
  if (tokens.empty()) return;
  for (Server& server : servers_) look_up(server, tokens);
  highest_token_ = std::max(highest_token_.load(), *tokens.rbegin());
}

void Consumer::look_up(Server& server, std::set<int64_t> tokens) try {
  const size_t count = tokens.size();
  if (!server.session) server.session = server.mysql.session();
  server.session->each_row(
      fmt::format("SELECT DISTINCT token FROM soak.journal WHERE token IN ({})", fmt::join(tokens, ",")),
      [&](auto row) { tokens.erase(std::stoll(std::string(row[0]))); });
  lookups_ += count;
  for (const int64_t token : tokens)
    early_.push_back(fmt::format("early: token {} on {}", token, server.mysql.label()));
} catch (const base::Outage&) {
  server.session.reset();
}

Received Consumer::finish(const Strings& other_topics) {
  stop_.request_stop();
  done_.get();
  Received stored;
  if (sink_.read_again([&](const Messages& messages) {
        for (const Message& message : messages) file(message, stored);
      }))
    return stored;
  for (const std::string& topic : other_topics) {
    for (const Message& message : sink_.read_unfollowed(topic)) file(message, received_);
  }
  return std::move(received_);
}

}  // namespace soak

#include "tests/soak/consumer.h"

#include <fmt/core.h>

namespace soak {
namespace {

using namespace support;

void append(std::vector<Delivery>& deliveries, const Messages& messages) {
  for (const Message& message : messages) {
    const std::string& body = message.value.value();
    const auto number = [&](const std::string& field) {
      return std::stoll(body.substr(body.find('"' + field + "\":") + field.size() + 3, 20));
    };
    const Write write{number("key"), number("version"), number("token")};
    if (message.key != std::to_string(write.key)) throw std::logic_error("a message has the wrong key: " + message.key);
    deliveries.push_back({write, message.headers.at(message.headers.contains("@message_id") ? "@message_id" : "id")});
  }
}

}  // namespace

Consumer::Consumer(Sink& sink, Database& database)
    : sink_(sink), servers_{{{database.primary()}, {database.replica()}}}, done_(std::async(std::launch::async, [this] {
        sink_.follow(stop_.get_token(), [this](const Messages& messages) { receive(messages); });
      })) {}

void Consumer::require_running() {
  if (done_.wait_for(0s) == std::future_status::ready) done_.get();
}

void Consumer::receive(const Messages& messages) {
  append(delivered_, messages);
  const auto arrived = std::span(delivered_).last(messages.size());
  for (Server& server : servers_) look_up(server, arrived);
  for (const Delivery& delivery : arrived) {
    seen_.insert(delivery.write);
    highest_token_ = std::max(highest_token_.load(), delivery.write.token);
  }
  distinct_ = seen_.size();
}

void Consumer::look_up(Server& server, std::span<const Delivery> arrived) try {
  std::set<int64_t> missing;
  std::string list = "0";
  for (const Delivery& delivery : arrived) {
    if (missing.insert(delivery.write.token).second) list += fmt::format(",{}", delivery.write.token);
  }
  if (!server.session) server.session = server.mysql.session();
  server.session->each_row("SELECT DISTINCT token FROM soak.journal WHERE token IN (" + list + ")",
                           [&](auto row) { missing.erase(std::stoll(std::string(row[0]))); });
  lookups_ += arrived.size();
  for (const int64_t token : missing)
    early_.push_back(fmt::format("early on {}: token {}", server.mysql.label(), token));
} catch (const base::Outage&) {
  server.session.reset();
}

Verdict Consumer::finish(const std::vector<Write>& committed) {
  stop_.request_stop();
  done_.get();
  std::vector<Delivery> stored;
  const bool read = sink_.read_again([&](const Messages& messages) { append(stored, messages); });
  Verdict verdict = check(committed, read ? stored : delivered_, sink_.repeats());
  verdict.violations.insert(verdict.violations.end(), early_.begin(), early_.end());
  return verdict;
}

}  // namespace soak

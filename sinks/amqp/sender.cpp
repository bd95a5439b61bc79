#include "sinks/amqp/sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace sinks::amqp {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxBytesInFlight = size_t{8} << 20;
constexpr size_t kMaxRoutesPerExchange = 10'000;
constexpr std::chrono::milliseconds kFirstPause = 50ms;
constexpr std::chrono::milliseconds kLongestPause = 1s;
constexpr std::chrono::milliseconds kLongestPauseWithCopies = 30s;

// The first 255 bytes of each are enough to find it by.
std::string route_of(const Message& message) {
  return fmt::format(R"(exchange "{}" and routing key "{}")", message.exchange.substr(0, 255),
                     message.topic.substr(0, 255));
}

base::Fault unsendable(const Message& message, std::string_view what, const std::string& fix) {
  const std::string key = message.key.content == Content::text || message.key.content == Content::json
                              ? fmt::format(R"( with key "{}")", message.key.bytes.substr(0, 255))
                              : "";
  return {fmt::format("the message{} for {} {}", key, route_of(message), what), fix};
}

bool has_key(const Message& message) { return message.key.content != Content::none; }

// As the plugin for x-delayed-message exchanges reads it.
bool asks_for_delay(const Message& message) {
  const auto header = std::ranges::find(message.headers, "x-delay", &Header::name);
  if (header == message.headers.end()) return false;
  const std::string_view digits = header->value.substr(header->value.starts_with('+') ? 1 : 0);
  uint32_t milliseconds = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), milliseconds);
  return error == std::errc() && end == digits.end() && milliseconds > 0;
}

}  // namespace

// One pass over the messages that are not yet taken. It ends at the first obstacle, with nothing in flight.
class Sender::Round {
 public:
  Round(Sender& sender, const Batch& batch, std::vector<bool>& taken)
      : sender_(sender), connection_(sender.connection_), batch_(batch), taken_(taken) {}

  std::optional<Obstacle> run() {
    try {
      for (size_t index = 0; index < batch_.size() && !obstacle_; ++index) {
        if (!taken_[index]) send(index);
      }
      drain();
    } catch (const ChannelClosed& refusal) {
      refused(refusal);
    }
    if (obstacle_) {
      sender_.window_ = 1;
      sender_.may_delay_.clear();
      retake_overtakers();
    }
    return obstacle_;
  }

 private:
  struct Flight {
    size_t index;
    Message message;  // without its headers
    bool new_route;
    bool returned = false;
  };

  void send(size_t index) {
    Message message = batch_.at(index, headers_);
    // A missing exchange closes the channel and leaves all in flight in doubt, so the first message to one goes alone.
    const auto exchange = sender_.routes_.find(message.exchange);
    const bool new_exchange = exchange == sender_.routes_.end();
    const bool new_route = new_exchange || !exchange->second.contains(message.topic);
    if (new_exchange) drain();
    if (has_key(message) && keys_on_new_routes_.contains(message.key.bytes)) await_routing();
    // Such an exchange keeps the message and routes it later, but would also return it as unroutable.
    const bool delayed = asks_for_delay(message) && may_delay(message.exchange);
    while (!obstacle_ && !has_room()) absorb(connection_.receive(10ms));
    if (obstacle_) return;

    const uint64_t tag = connection_.publish(message, !delayed);
    message.headers = {};
    flights_.emplace_hint(flights_.end(), tag, Flight{index, message, new_route});
    bytes_ += message.body.bytes.size();
    if (new_route && has_key(message)) keys_on_new_routes_.insert(message.key.bytes);
    if (new_exchange) drain();
  }

  bool may_delay(std::string_view exchange) {
    if (const auto known = sender_.may_delay_.find(exchange); known != sender_.may_delay_.end()) return known->second;
    drain();  // the question closes the channel
    const std::string name(exchange);
    return sender_.may_delay_[name] = connection_.may_delay(name);
  }

  bool has_room() const {
    return flights_.size() < sender_.window_ && bytes_ < kMaxBytesInFlight && connection_.ready_to_publish();
  }

  void drain() {
    while (!flights_.empty()) absorb(connection_.receive(1s));
    keys_on_new_routes_.clear();
  }

  void await_routing() {
    connection_.ask_if_routed();
    for (Notice notice; notice.kind != Notice::Kind::routed; absorb(notice)) notice = connection_.receive(1s);
    if (has_returns_) drain();  // which makes the obstacle
    keys_on_new_routes_.clear();
  }

  void absorb(const Notice& notice) {
    if (notice.kind == Notice::Kind::returned) {
      has_returns_ = true;
      // A return has no tag. It comes before the ack of its message.
      for (auto& [tag, flight] : flights_) flight.returned |= flight.message.id == notice.text;
    } else if (notice.kind == Notice::Kind::ack || notice.kind == Notice::Kind::nack) {
      const auto first = notice.multiple ? flights_.begin() : flights_.lower_bound(notice.tag);
      const auto end = flights_.upper_bound(notice.tag);
      std::for_each(first, end, [&](const auto& entry) { land(entry.second, notice.kind == Notice::Kind::ack); });
      flights_.erase(first, end);
    }
  }

  void land(const Flight& flight, bool acked) {
    bytes_ -= flight.message.body.bytes.size();
    if (acked && !flight.returned) return take(flight);
    if (flight.returned) sender_.routes_[std::string(flight.message.exchange)].erase(std::string(flight.message.topic));
    if (obstacle_ && obstacle_->index < flight.index) return;
    const std::string route = route_of(flight.message);
    obstacle_ =
        flight.returned
            ? Obstacle{flight.index, fmt::format("a queue to be bound for {}: the message is unroutable", route)}
            : Obstacle{flight.index, fmt::format("a full or failed queue to take a message for {}", route), true};
    obstacle_->lacks_route = flight.returned;
  }

  void take(const Flight& flight) {
    taken_[flight.index] = true;
    sender_.window_ = std::min(sender_.window_ + 1, kMaxWindow);
    connection_.set_waiting_for("");
    if (!flight.new_route) return;
    if (!sender_.missing_routes_.empty()) sender_.missing_routes_.erase(route_of(flight.message));
    auto& keys = sender_.routes_[std::string(flight.message.exchange)];
    if (keys.size() == kMaxRoutesPerExchange) keys.clear();
    keys.emplace(flight.message.topic);
  }

  // The broker has dropped all that followed the message that it refused.
  void refused(const ChannelClosed& refusal) {
    if (flights_.empty()) throw refusal;
    sender_.routes_.clear();
    if (obstacle_) return;
    const Flight& first = flights_.begin()->second;
    obstacle_ = Obstacle{first.index};
    if (flights_.size() > 1) return;
    if (refusal.code() == AMQP_PRECONDITION_FAILED) {
      throw unsendable(first.message, fmt::format("is refused: {}", refusal.what()),
                       "change the rule, or the broker's limit");
    }
    if (refusal.code() != AMQP_NOT_FOUND) throw refusal;
    obstacle_->reason = fmt::format("the missing exchange to be declared, for {}", route_of(first.message));
    obstacle_->lacks_route = true;
  }

  // What got past an earlier message with its key is sent again behind it, so that the newest is the last word.
  void retake_overtakers() {
    std::unordered_set<std::string_view> behind;
    const size_t end = taken_.rend() - std::find(taken_.rbegin(), taken_.rend(), true);
    for (size_t index = std::find(taken_.begin(), taken_.end(), false) - taken_.begin(); index < end; ++index) {
      const Message message = batch_.at(index, headers_);
      if (!has_key(message)) continue;
      if (!taken_[index]) behind.insert(message.key.bytes);
      if (behind.contains(message.key.bytes)) taken_[index] = false;
    }
  }

  Sender& sender_;
  Connection& connection_;
  const Batch& batch_;
  std::vector<bool>& taken_;
  std::vector<Header> headers_;
  std::map<uint64_t, Flight> flights_;  // by tag
  size_t bytes_ = 0;
  // These may come back, so the next message with one of them waits until they are routed.
  std::unordered_set<std::string_view> keys_on_new_routes_;
  bool has_returns_ = false;
  std::optional<Obstacle> obstacle_;
};

std::vector<Refusal> Sender::deliver(const Batch& batch, std::optional<std::chrono::milliseconds> patience) {
  std::vector<Refusal> refusals;
  std::vector<Header> headers;
  std::vector<bool> taken(batch.size());
  std::optional<size_t> stuck_at;
  auto pause = kFirstPause;
  while (const auto obstacle = Round(*this, batch, taken).run()) {
    const Message message = batch.at(obstacle->index, headers);
    if (patience && obstacle->lacks_route && is_given_up(message, *patience)) {
      taken[obstacle->index] = true;
      refusals.push_back({obstacle->index, unsendable(message, "is unroutable", "bind a queue for it")});
      continue;
    }
    pause = stuck_at == obstacle->index
                ? std::min(2 * pause, obstacle->copies ? kLongestPauseWithCopies : kLongestPause)
                : kFirstPause;
    stuck_at = obstacle->index;
    connection_.set_waiting_for(obstacle->reason);
    connection_.pause(pause);
  }
  return refusals;
}

// A TRUNCATE's message, which is to every partition, is never given up: no dead letter can stand for it.
bool Sender::is_given_up(const Message& message, std::chrono::milliseconds patience) {
  if (missing_routes_.size() > kMaxRoutesPerExchange) missing_routes_.clear();
  const auto now = std::chrono::steady_clock::now();
  const auto since = missing_routes_.try_emplace(route_of(message), now).first->second;
  return now - since >= patience && !message.to_every_partition;
}

std::optional<std::string> Sender::try_to_deliver(const Batch& batch) {
  std::vector<bool> taken(batch.size());
  const auto obstacle = Round(*this, batch, taken).run();
  return obstacle ? std::optional(obstacle->reason) : std::nullopt;
}

std::vector<Refusal> Sender::admit(const Batch& batch) {
  std::vector<Refusal> refusals;
  std::vector<Header> headers;
  for (size_t index = 0; index < batch.size(); ++index) {
    const Message message = batch.at(index, headers);
    const size_t size = message.body.bytes.size();
    if (const auto misfit = connection_.misfit(message)) {
      refusals.push_back(
          {index, unsendable(message, "has " + *misfit, "shorten it in the rule, or set sink.dead_letter")});
      continue;
    }
    // One question covers all small bodies, unless the limit is lower still.
    if (largest_body_ == 0) refusal_of_size(kSmallBody);
    if (const auto refusal = refusal_of_size(size)) {
      refusals.push_back(
          {index, unsendable(message, "is too large: " + *refusal,
                             "raise max_message_size in rabbitmq.conf, send fewer fields, or set sink.dead_letter")});
    }
  }
  return refusals;
}

// The broker does not tell its limit, but applies it even to a message that goes to no queue.
std::optional<std::string> Sender::refusal_of_size(size_t size) try {
  if (size <= largest_body_) return std::nullopt;
  const std::string blank(size, ' ');
  connection_.publish({.body = {Content::text, blank}}, false);
  for (Notice notice; notice.tag == 0;) notice = connection_.receive(1s);
  largest_body_ = size;
  return std::nullopt;
} catch (const ChannelClosed& refusal) {
  if (refusal.code() != AMQP_PRECONDITION_FAILED) throw;
  return refusal.what();
}

}  // namespace sinks::amqp

#include "tests/server/sinks/outlet.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

namespace support {
namespace {

bool is_kafka(SinkKind kind) { return kind == SinkKind::kafka_exactly_once || kind == SinkKind::kafka_at_least_once; }

size_t count_ids(const Messages& messages) {
  const Strings ids = headers(messages, "id");
  return std::set(ids.begin(), ids.end()).size();
}

std::string excerpt(const Strings& items, size_t from) {
  constexpr size_t kShown = 5;
  return fmt::format("[{:.100}]",
                     fmt::join(std::span(items).subspan(from, std::min(kShown, items.size() - from)), ", "));
}

}  // namespace

std::string sink_name(const testing::TestParamInfo<SinkKind>& test) {
  constexpr std::array kNames{"KafkaExactlyOnce", "KafkaAtLeastOnce", "RabbitMq", "File"};
  return kNames.at(static_cast<size_t>(test.param));
}

void start_shared_broker(SinkKind kind) {
  if (is_kafka(kind)) shared_kafka();
  if (kind == SinkKind::rabbitmq) shared_rabbitmq();
}

Outlet::Outlet(SinkKind kind) : kind_(kind) {
  // RabbitMQ's limit for headers, a frame, is the same.
  if (is_kafka(kind)) shared_kafka().create_topic(topic_, 1, {{"max.message.bytes", kLimit}});
  if (kind != SinkKind::rabbitmq) return;
  shared_rabbitmq().declare_queue(topic_);
  shared_rabbitmq().bind(topic_, "amq.topic", topic_);
}

Config Outlet::config(const Shop& shop, std::string rules) const {
  return {.source = shop.server().url(),
          .rules = std::move(rules),
          .sink = is_kafka(kind_)               ? shared_kafka().url()
                  : kind_ == SinkKind::rabbitmq ? shared_rabbitmq().url()
                                                : "file:" + dir_ / "messages.jsonl",
          .sink_keys = kind_ == SinkKind::kafka_at_least_once ? "delivery = 'at-least-once'\n" : ""};
}

std::string Outlet::event(const Shop& shop, std::string_view type, std::string_view table,
                          std::string_view keys) const {
  return fmt::format("[[event]]\ntype = '{}'\ntable = '{}.{}'\ntopic = '{}'\n{}\n", type, shop.database(), table,
                     topic_, keys);
}

Messages Outlet::read() {
  if (is_kafka(kind_)) return shared_kafka().read(topic_);
  if (kind_ == SinkKind::file) return parse_lines(read_file(dir_ / "messages.jsonl"));
  for (Message& message : shared_rabbitmq().take(topic_)) {
    message.headers["id"] = message.headers["@message_id"];
    if (message.headers.contains("@type")) message.headers["type"] = message.headers["@type"];
    taken_.push_back(std::move(message));
  }
  return taken_;
}

Messages Outlet::read(size_t count) {
  Messages messages;
  within(kPatience, [&] { return count_ids(messages = read()) >= count; });
  return messages;
}

Messages Outlet::first_copies(size_t count) {
  Messages all = read(count);
  if (kind_ == SinkKind::kafka_exactly_once || kind_ == SinkKind::file) return all;
  Messages firsts;
  std::map<std::string, size_t> places;
  for (Message& message : all) {
    const auto [place, is_new] = places.emplace(message.headers.at("id"), firsts.size());
    if (is_new) {
      firsts.push_back(std::move(message));
    } else if (const Message& first = firsts[place->second]; first.key != message.key || first.value != message.value) {
      ADD_FAILURE() << "two messages have one id:\n" << first << '\n' << message;
    }
  }
  return firsts;
}

testing::AssertionResult same_sequence(const Strings& actual, const Strings& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const size_t same = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  return testing::AssertionFailure() << fmt::format(
             "there are {} where {} are expected; after {} that agree come {} in place of {}", actual.size(),
             expected.size(), same, excerpt(actual, same), excerpt(expected, same));
}

Messages only(Messages messages, const std::function<bool(const Message&)>& wanted) {
  std::erase_if(messages, std::not_fn(wanted));
  return messages;
}

}  // namespace support

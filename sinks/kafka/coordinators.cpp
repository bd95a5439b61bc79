#include "sinks/kafka/coordinators.h"

#include <fmt/format.h>

#include "sinks/denied.h"

namespace sinks::kafka {
namespace {

constexpr auto kGroupTopic = "__consumer_offsets";
constexpr auto kTransactionTopic = "__transaction_state";

// Zero if it is not shown.
size_t number(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? 0 : std::stoul(found->second);
}

bool is_missing(Admin& admin, const std::string& topic) {
  const auto visible = admin.settings_of(RD_KAFKA_RESOURCE_TOPIC, {topic});
  return visible.contains(topic) && visible.at(topic).empty();
}

}  // namespace

bool has_group(Admin& admin, const std::string& group) {
  return !is_missing(admin, kGroupTopic) && admin.group_members(group).has_value();
}

void verify_coordinators(Admin& admin, bool transactions) {
  const bool lacks_groups = is_missing(admin, kGroupTopic);
  const bool lacks_transactions = transactions && is_missing(admin, kTransactionTopic);
  if (!lacks_groups && !lacks_transactions) return;

  const auto brokers = admin.brokers();
  const Settings settings = admin.settings_of(RD_KAFKA_RESOURCE_BROKER, {brokers.front()})[brokers.front()];
  const size_t transaction_copies = number(settings, "transaction.state.log.replication.factor");
  if (lacks_transactions && transaction_copies > brokers.size()) {
    throw Denied(Denied::What::request,
                 fmt::format("Kafka cannot do transactions: transaction.state.log.replication.factor is {}, but the "
                             "number of brokers is {}",
                             transaction_copies, brokers.size()),
                 fmt::format("set transaction.state.log.replication.factor={} and transaction.state.log.min.isr=1 on "
                             "the brokers, or set sink.delivery = \"at-least-once\"",
                             brokers.size()));
  }
  const size_t group_copies = number(settings, "offsets.topic.replication.factor");
  if (lacks_groups && group_copies > brokers.size()) {
    throw Denied(Denied::What::request,
                 fmt::format("Kafka cannot run the lease's consumer group: offsets.topic.replication.factor is {}, but "
                             "the number of brokers is {}",
                             group_copies, brokers.size()),
                 fmt::format("set offsets.topic.replication.factor={} on the brokers", brokers.size()));
  }
}

}  // namespace sinks::kafka

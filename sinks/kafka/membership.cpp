#include "sinks/kafka/membership.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

#include "sinks/kafka/admin.h"
#include "sinks/store_name.h"

namespace sinks::kafka {
namespace {

using namespace std::chrono_literals;

Settings member_settings(const std::string& group) {
  return {{"group.id", group},
          {"group.protocol", "classic"},
          // The only assignor that leaves the partition with its holder when a standby joins.
          {"partition.assignment.strategy", "cooperative-sticky"},
          // The least that a broker allows by default.
          {"session.timeout.ms", "6000"},
          {"heartbeat.interval.ms", "500"},
          {"enable.auto.commit", "false"}};
}

}  // namespace

Membership::Membership(const Options& options)
    : options_(options),
      group_(store_name(options)),
      client_(RD_KAFKA_CONSUMER, options, member_settings(group_),
              [this](rd_kafka_t* handle, rd_kafka_event_t* event) { rebalance(handle, event); }) {
  const Partitions topics(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(topics.get(), group_.c_str(), RD_KAFKA_PARTITION_UA);
  if (const auto code = rd_kafka_subscribe(client_.get(), topics.get())) {
    throw base::Outage(fmt::format("cannot join consumer group {}: {}", group_, rd_kafka_err2str(code)));
  }
}

// Leaving spares the next instance the session timeout. If the broker is away, that timeout does the job.
Membership::~Membership() {
  try {
    leave();
  } catch (const std::exception& error) {
    spdlog::debug("did not leave consumer group {}: {}", group_, error.what());
  }
}

void Membership::leave() {
  // Once it has asked to leave, librdkafka waits 5 s for a silent broker. So see first that the broker answers.
  const std::stop_source hurry;
  hurry.request_stop();
  Wait wait(hurry.get_token());
  Admin(client_, wait).group_members(group_);

  // Closing alone does not tell the broker that a member without partitions has left.
  if (!held()) rd_kafka_unsubscribe(client_.get());
  const Queue queue(rd_kafka_queue_get_consumer(client_.get()));
  if (const Error error{rd_kafka_consumer_close_queue(client_.get(), queue.get())}) return;
  const auto deadline = Wait::Clock::now() + 500ms;
  while (rd_kafka_consumer_closed(client_.get()) == 0 && Wait::Clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

void Membership::acquire(Wait& wait) {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::milliseconds(Wait::kSliceMs), [this] { return held(); });
    lock.unlock();
    const bool standby = joined_ && !held();
    wait.set_standby(standby);
    if (held() && confirm(wait)) return;
    client_.pause(wait, standby ? fmt::format("pass on the lease {}, which another instance holds", group_)
                                : fmt::format("grant the lease {}", group_));
  }
}

// A member's partition goes to nobody else until it has given it up, or has been put out of the group.
bool Membership::confirm(Wait& wait) {
  const Handle<char, std::free> id(rd_kafka_memberid(client_.get()));
  // A client caches its coordinator, and waits for ever on one that it has given up since. A new one has none.
  Client asker(RD_KAFKA_PRODUCER, options_, {});
  const auto members = Admin(asker, wait).group_members(group_);
  return id && members && std::ranges::count(*members, id.get()) > 0 && held();
}

void Membership::rebalance(rd_kafka_t* handle, rd_kafka_event_t* event) {
  if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_REBALANCE) return;
  const bool assigned = rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
  const auto* partitions = rd_kafka_event_topic_partition_list(event);
  {
    const std::lock_guard lock(mutex_);
    joined_ = assigned;
    if (rd_kafka_topic_partition_list_find(partitions, group_.c_str(), 0) != nullptr) held_ = assigned;
  }
  changed_.notify_all();
  if (assigned) client_.forget_error();
  // The group needs an answer, but nothing is to be fetched.
  const Partitions none(rd_kafka_topic_partition_list_new(0));
  const Error ignored((assigned ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign)(handle, none.get()));
}

}  // namespace sinks::kafka

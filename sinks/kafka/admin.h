#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sinks/kafka/client.h"

namespace sinks::kafka {

// The cluster is there, but a question has long gone unanswered. A client can keep to a broker or a coordinator that is
// gone, and a new client does not.
class Unanswered : public base::Outage {
 public:
  using base::Outage::Outage;
};

// Questions to the cluster. Each is asked until it is answered, a Fault is certain, the Wait ends, or it is Unanswered.
// Borrows both for the length of one call into the sink.
class Admin {
 public:
  using Names = std::vector<std::string>;

  Admin(Client& client, Wait& wait) : client_(client), wait_(wait) {}

  // Leaves out the topics that do not exist.
  std::map<std::string, int32_t> count_partitions(const Names& topics);
  Names missing_topics(const Names& topics);
  bool has_topic(const std::string& topic) { return missing_topics({topic}).empty(); }
  // Returns once they exist. -1 is the broker's default. False if there are too few brokers for `replicas`.
  bool create_topics(const Names& topics, int partitions, int replicas, const Settings& settings);
  // With one partition, and three replicas or as many as there are brokers.
  void create_replicated_topic(const std::string& topic, const Settings& settings);
  // Differs for each topic that ever had this name. Empty if there is none, and all zero before Kafka 2.8.
  std::string topic_id(const std::string& topic);
  // By name. Empty for one that does not exist; left out for one that this user may not see.
  std::map<std::string, Settings> settings_of(rd_kafka_ResourceType_t type, const Names& names);
  // `which` is an rd_kafka_OffsetSpec_t, or a time in milliseconds; that gives -1 if no record is as late.
  int64_t offset(const std::string& topic, int64_t which, rd_kafka_IsolationLevel_t isolation, int32_t partition = 0);
  std::string cluster_id();
  // The ids of the brokers that are up.
  Names brokers();
  // The members' ids; nothing if the broker does not know the group.
  std::optional<Names> group_members(const std::string& group);

 private:
  using Request = std::function<void(rd_kafka_t*, rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

  // Who can answer a request.
  enum class To : uint8_t { any_broker, its_owner };

  Event send(const std::string& task, const Request& request, int timeout_ms, std::optional<int32_t> broker);
  // Sends the request until `accept` returns true for its answer.
  void ask(const std::string& task, To to, const Request& request,
           const std::function<bool(rd_kafka_event_t*)>& accept);
  // Calls `found` for each of them that exists, and returns the others.
  Names describe(const Names& topics, const std::function<void(const rd_kafka_TopicDescription_t*)>& found);
  // Throws if the error is a Fault, and otherwise keeps it for the next report.
  bool is_fine(rd_kafka_resp_err_t code, const std::string& task, const char* detail);
  bool is_fine(const rd_kafka_error_t* error, const std::string& task);

  Client& client_;
  Wait& wait_;
  std::string refusal_;  // why the last answer was not accepted
};

}  // namespace sinks::kafka

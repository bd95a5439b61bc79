#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sinks/batch.h"
#include "sinks/kafka/client.h"

namespace sinks::kafka {

// About what a message adds to a record batch, uncompressed.
size_t record_size(const Message& message);
// At most what a message takes up in a record batch of its own, uncompressed.
size_t wire_size(const Message& message);

// The topics of one producer, and what they accept. Borrows the client.
class Topics {
 public:
  struct Topic {
    TopicHandle handle;
    std::optional<size_t> limit;  // max.message.bytes, unless this user may not see it
    bool needs_key = false;
    bool keeps_compression = true;  // the broker does not store it with less compression than ours
    int32_t partitions = 0;
    Wait::Clock::time_point learnt_at;
  };

  Topics(Client& client, const Options& options);

  // Creates the batch's missing topics. Returns each message that Kafka would refuse.
  std::vector<Refusal> admit(const Batch& batch, Wait& wait);
  // It must have been admitted.
  const Topic& at(std::string_view name) const { return topics_.find(name)->second; }
  // As Java's producer chooses. RD_KAFKA_PARTITION_UA leaves the choice to librdkafka: for a message without a key,
  // and for all if the user has named a partitioner.
  int32_t partition_for(const Topic& topic, const Message& message) const;
  // Whether any topic has more than one partition.
  bool are_partitioned() const { return are_partitioned_; }
  // The largest `wire_size` that both the topic and the client take.
  size_t limit(const Topic& topic) const { return std::min(client_limit_, topic.limit.value_or(client_limit_)); }
  // Opens the topics, or reads their settings again.
  void learn(const std::vector<std::string>& names, Wait& wait);
  // Throws Outage if one of them has been deleted.
  void verify_present(Wait& wait);

 private:
  void create(const std::vector<std::string>& names, Wait& wait);
  int32_t refresh_partitions(const std::string& name, Wait& wait);
  bool accepts(const Topic& topic, const Message& message) const;
  base::Fault why_refused(const Message& message) const;

  Client& client_;
  NewTopics new_topics_;
  size_t client_limit_;
  bool has_own_partitioner_;
  std::chrono::milliseconds refresh_interval_;
  bool are_partitioned_ = false;
  std::map<std::string, Topic, std::less<>> topics_;
};

}  // namespace sinks::kafka

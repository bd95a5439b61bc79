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
    int32_t partitions = 0;         // counted afresh whenever a message to every partition is admitted
  };

  Topics(Client& client, NewTopics new_topics)
      : client_(client),
        new_topics_(std::move(new_topics)),
        client_limit_(client.number_setting("message.max.bytes")) {}

  // Creates the batch's missing topics. Returns each message that Kafka would refuse.
  std::vector<Refusal> admit(const Batch& batch, Wait& wait);
  // It must have been admitted.
  const Topic& at(std::string_view name) const { return topics_.find(name)->second; }
  // The largest `wire_size` that both the topic and the client take.
  size_t limit(const Topic& topic) const { return std::min(client_limit_, topic.limit.value_or(client_limit_)); }
  // Opens the topics, or reads their settings again.
  void learn(const std::vector<std::string>& names, Wait& wait);
  // Throws Outage if one of them has been deleted.
  void verify_present(Wait& wait);

 private:
  int32_t count_partitions(const std::string& name, Wait& wait);
  bool accepts(const Topic& topic, const Message& message) const;
  base::Fault why_refused(const Message& message) const;

  Client& client_;
  NewTopics new_topics_;
  size_t client_limit_;
  std::map<std::string, Topic, std::less<>> topics_;
};

}  // namespace sinks::kafka

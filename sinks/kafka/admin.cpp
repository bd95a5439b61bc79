#include "sinks/kafka/admin.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sinks/denied.h"

namespace sinks::kafka {
namespace {

// The first is short, because librdkafka sits out the whole time if it asks while a coordinator is being chosen.
constexpr int kFirstTimeoutMs = 1'000;
constexpr int kLongestTimeoutMs = 8'000;
constexpr std::chrono::seconds kLongestSilence{14};

// The array that one of librdkafka's accessors returns beside its length.
template <typename Item, typename Owner>
std::span<Item> list(Item* (*accessor)(const Owner*, size_t*), const Owner* owner) {
  size_t count = 0;
  Item* items = accessor(owner, &count);
  return {items, count};
}

// Owns objects that a request takes as an array of pointers.
template <typename T, auto destroy>
struct Array {
  T* add(T* item) {
    owned.emplace_back(item);
    return pointers.emplace_back(item);
  }

  std::vector<Handle<T, destroy>> owned;
  std::vector<T*> pointers;
};

std::string topics_text(const Admin::Names& topics) {
  return topics.size() == 1 ? "topic " + topics.front() : fmt::format("{} topics", topics.size());
}

Settings settings_in(const rd_kafka_ConfigResource_t* resource) {
  Settings settings;
  for (const auto* entry : list(rd_kafka_ConfigResource_configs, resource)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry)) settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

}  // namespace

bool Admin::is_fine(rd_kafka_resp_err_t code, const std::string& task, const char* detail) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
  if (detail == nullptr || *detail == '\0') detail = rd_kafka_err2str(code);
  fail_if_refused(code, task, detail);
  if (code != RD_KAFKA_RESP_ERR__TIMED_OUT) refusal_ = fmt::format(": {}", detail);
  return false;
}

bool Admin::is_fine(const rd_kafka_error_t* error, const std::string& task) {
  return error == nullptr || is_fine(rd_kafka_error_code(error), task, rd_kafka_error_string(error));
}

Event Admin::send(const std::string& task, const Request& request, int timeout_ms, std::optional<int32_t> broker) {
  const Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms, nullptr, 0);
  if (broker) rd_kafka_AdminOptions_set_broker(options.get(), *broker, nullptr, 0);
  const Queue answers(rd_kafka_queue_new(client_.get()));
  request(client_.get(), options.get(), answers.get());
  for (;; client_.tick(wait_, task + refusal_)) {
    if (Event answer{rd_kafka_queue_poll(answers.get(), Wait::kSliceMs)}) return answer;
  }
}

void Admin::ask(const std::string& task, To to, const Request& request,
                const std::function<bool(rd_kafka_event_t*)>& accept) {
  refusal_.clear();
  // Left to itself, librdkafka asks the broker that was last named as the controller, even once that is dead.
  std::optional<int32_t> broker;
  auto cluster_seen = Wait::Clock::now();  // since when it has been there without a break
  for (int timeout_ms = kFirstTimeoutMs;; timeout_ms = std::min(2 * timeout_ms, kLongestTimeoutMs)) {
    const Event answer = send(task, request, timeout_ms, broker);
    const auto code = rd_kafka_event_error(answer.get());
    if (is_fine(code, task, rd_kafka_event_error_string(answer.get()))) {
      client_.forget_error();
      if (accept(answer.get())) return;
    }
    client_.pause(wait_, task + refusal_);
    broker.reset();
    const bool overdue = Wait::Clock::now() - cluster_seen > kLongestSilence;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && !overdue) continue;
    const auto live = client_.live_broker();
    if (live && overdue) throw Unanswered(fmt::format("Kafka does not {}{}", task, refusal_));
    if (!live) cluster_seen = Wait::Clock::now();
    if (to == To::any_broker) broker = live;
  }
}

std::map<std::string, int32_t> Admin::count_partitions(const Names& topics) {
  std::map<std::string, int32_t> partitions;
  describe(topics, [&](const auto* topic) {
    size_t count = 0;
    rd_kafka_TopicDescription_partitions(topic, &count);
    partitions[rd_kafka_TopicDescription_name(topic)] = static_cast<int32_t>(count);
  });
  return partitions;
}

Admin::Names Admin::missing_topics(const Names& topics) {
  return describe(topics, [](const auto* /*topic*/) {});
}

std::string Admin::topic_id(const std::string& topic) {
  std::string id;
  describe({topic},
           [&](const auto* found) { id = rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(found)); });
  return id;
}

Admin::Names Admin::describe(const Names& topics,
                             const std::function<void(const rd_kafka_TopicDescription_t*)>& found) {
  std::vector<const char*> names;
  names.reserve(topics.size());
  for (const auto& topic : topics) names.push_back(topic.c_str());
  const Handle<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> collection(
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size()));
  Names missing;
  ask(
      "describe " + topics_text(topics), To::any_broker,
      [&](auto* handle, auto* options, auto* queue) {
        rd_kafka_DescribeTopics(handle, collection.get(), options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        missing.clear();
        for (const auto* topic : list(rd_kafka_DescribeTopics_result_topics, answer)) {
          const std::string name = rd_kafka_TopicDescription_name(topic);
          const auto* error = rd_kafka_TopicDescription_error(topic);
          if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
            missing.push_back(name);
          } else if (is_fine(error, "use topic " + name)) {
            found(topic);
          } else {
            return false;
          }
        }
        return true;
      });
  return missing;
}

bool Admin::create_topics(const Names& topics, int partitions, int replicas, const Settings& settings) {
  Array<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted;
  for (const auto& name : topics) {
    auto* topic = wanted.add(rd_kafka_NewTopic_new(name.c_str(), partitions, replicas, nullptr, 0));
    for (const auto& [key, value] : settings) rd_kafka_NewTopic_set_config(topic, key.c_str(), value.c_str());
  }
  const std::string task = "create " + topics_text(topics);
  bool too_few_brokers = false;
  ask(
      task, To::any_broker,
      [&](auto* handle, auto* options, auto* queue) {
        rd_kafka_CreateTopics(handle, wanted.pointers.data(), wanted.pointers.size(), options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        return std::ranges::all_of(list(rd_kafka_CreateTopics_result_topics, answer), [&](const auto* topic) {
          const auto code = rd_kafka_topic_result_error(topic);
          too_few_brokers |= code == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR && replicas > 1;
          return code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS || too_few_brokers ||
                 is_fine(code, fmt::format("create topic {}", rd_kafka_topic_result_name(topic)),
                         rd_kafka_topic_result_error_string(topic));
        });
      });
  if (too_few_brokers) return false;
  while (!missing_topics(topics).empty()) client_.pause(wait_, task);
  return true;
}

// The controller judges the number, since it also counts brokers that are down just now.
void Admin::create_replicated_topic(const std::string& topic, const Settings& settings) try {
  for (int replicas = 3; !create_topics({topic}, 1, replicas, settings);) --replicas;
} catch (const Denied& denial) {
  if (denial.denied() == Denied::What::connection) throw;
  // A hosted broker may insist on its own number.
  create_topics({topic}, 1, -1, settings);
}

std::map<std::string, Settings> Admin::settings_of(rd_kafka_ResourceType_t type, const Names& names) {
  Array<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> wanted;
  for (const auto& name : names) wanted.add(rd_kafka_ConfigResource_new(type, name.c_str()));
  std::map<std::string, Settings> found;
  ask(
      "answer", type == RD_KAFKA_RESOURCE_BROKER ? To::its_owner : To::any_broker,
      [&](auto* handle, auto* options, auto* queue) {
        rd_kafka_DescribeConfigs(handle, wanted.pointers.data(), wanted.pointers.size(), options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        for (const auto* resource : list(rd_kafka_DescribeConfigs_result_resources, answer)) {
          const auto code = rd_kafka_ConfigResource_error(resource);
          if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
          found[rd_kafka_ConfigResource_name(resource)] = settings_in(resource);
        }
        return true;
      });
  return found;
}

int64_t Admin::offset(const std::string& topic, int64_t which, rd_kafka_IsolationLevel_t isolation, int32_t partition) {
  const Partitions wanted(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(wanted.get(), topic.c_str(), partition)->offset = which;
  const std::string task = "list the offsets of topic " + topic;
  int64_t offset = 0;
  ask(
      task, To::its_owner,
      [&](auto* handle, auto* options, auto* queue) {
        const Error ignored(rd_kafka_AdminOptions_set_isolation_level(options, isolation));
        rd_kafka_ListOffsets(handle, wanted.get(), options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        const auto results = list(rd_kafka_ListOffsets_result_infos, answer);
        if (results.empty()) return false;
        const auto* result = rd_kafka_ListOffsetsResultInfo_topic_partition(results.front());
        offset = result->offset;
        return is_fine(result->err, task, nullptr) && (offset >= 0 || which >= 0);
      });
  return offset;
}

std::string Admin::cluster_id() {
  std::string id;
  ask("name its cluster", To::any_broker, rd_kafka_DescribeCluster, [&](rd_kafka_event_t* answer) {
    if (const char* text = rd_kafka_DescribeCluster_result_cluster_id(answer)) id = text;
    return true;
  });
  return id;
}

Admin::Names Admin::brokers() {
  Names ids;
  ask("list its brokers", To::any_broker, rd_kafka_DescribeCluster, [&](rd_kafka_event_t* answer) {
    for (const auto* node : list(rd_kafka_DescribeCluster_result_nodes, answer)) {
      ids.push_back(std::to_string(rd_kafka_Node_id(node)));
    }
    return !ids.empty();
  });
  return ids;
}

std::optional<Admin::Names> Admin::group_members(const std::string& group) {
  const char* name = group.c_str();
  const std::string task = "describe consumer group " + group;
  std::optional<Names> members;
  ask(
      task, To::its_owner,
      [&](auto* handle, auto* options, auto* queue) {
        rd_kafka_DescribeConsumerGroups(handle, &name, 1, options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        const auto* found = list(rd_kafka_DescribeConsumerGroups_result_groups, answer).front();
        const auto* error = rd_kafka_ConsumerGroupDescription_error(found);
        if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) return true;
        if (!is_fine(error, task)) return false;
        if (rd_kafka_ConsumerGroupDescription_state(found) == RD_KAFKA_CONSUMER_GROUP_STATE_DEAD) return true;
        members.emplace();
        for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(found); ++i) {
          members->emplace_back(
              rd_kafka_MemberDescription_consumer_id(rd_kafka_ConsumerGroupDescription_member(found, i)));
        }
        return true;
      });
  return members;
}

}  // namespace sinks::kafka

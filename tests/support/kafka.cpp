#include "tests/support/kafka.h"

#include <fmt/core.h>
#include <rdkafka.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "tests/support/consumers.h"
#include "tests/support/port.h"

namespace support {
namespace {

constexpr int kPatienceMs = kPatience.count();

template <typename T>
auto owned(T* pointer, void (*destroy)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(pointer, destroy);
}

auto connect(const Kafka& kafka, rd_kafka_type_t type, Settings settings = {}) {
  settings.insert({{"bootstrap.servers", kafka.label()},
                   {"log_level", "0"},
                   {"allow.auto.create.topics", "false"},
                   {"reconnect.backoff.max.ms", "200"}});
  std::array<char, 512> error{};
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [key, value] : settings) {
    if (rd_kafka_conf_set(conf, key.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK) {
      throw std::runtime_error(error.data());
    }
  }
  auto client = owned(rd_kafka_new(type, conf, error.data(), error.size()), rd_kafka_destroy);
  if (!client) throw std::runtime_error(error.data());
  return client;
}

// Sends one admin request. It returns with the controller's answer, so the broker may not show its effect yet.
template <typename Request>
void administer(const Kafka& kafka, Request* request,
                void (*send)(rd_kafka_t*, Request**, size_t, const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*),
                void (*destroy)(Request*)) {
  const auto request_owner = owned(request, destroy);
  const auto client = connect(kafka, RD_KAFKA_PRODUCER);
  const auto queue = owned(rd_kafka_queue_new(client.get()), rd_kafka_queue_destroy);
  send(client.get(), &request, 1, nullptr, queue.get());
  const auto answer = owned(rd_kafka_queue_poll(queue.get(), -1), rd_kafka_event_destroy);
  if (rd_kafka_event_error(answer.get())) throw std::runtime_error(rd_kafka_event_error_string(answer.get()));
}

// Null if the broker does not answer.
auto describe(rd_kafka_t* client) {
  const rd_kafka_metadata_t* answer = nullptr;
  rd_kafka_metadata(client, 1, nullptr, &answer, 1000);
  return owned(answer, rd_kafka_metadata_destroy);
}

// Empty while the broker does not answer, or a partition has no leader.
std::optional<int> count_partitions(rd_kafka_t* client, const std::string& topic) {
  const auto metadata = describe(client);
  if (!metadata || metadata->broker_cnt == 0) return {};
  for (const auto& found : std::span(metadata->topics, metadata->topic_cnt)) {
    if (found.topic != topic) continue;
    const auto led = [](const auto& partition) { return partition.leader >= 0; };
    if (!std::ranges::all_of(std::span(found.partitions, found.partition_cnt), led)) return {};
    return found.partition_cnt;
  }
  return 0;
}

int wait_for_partitions(rd_kafka_t* client, const std::string& topic) {
  std::optional<int> count;
  eventually("Kafka's metadata", [&] { return (count = count_partitions(client, topic)).has_value(); });
  return *count;
}

std::string bytes(const void* data, size_t size) {
  return data ? std::string(static_cast<const char*>(data), size) : "";
}

Message to_message(const std::string& topic, const rd_kafka_message_t& record) {
  Message message{.topic = topic, .key = bytes(record.key, record.key_len), .partition = record.partition};
  if (record.payload) message.value = bytes(record.payload, record.len);
  rd_kafka_headers_t* all = nullptr;
  if (rd_kafka_message_headers(&record, &all)) return message;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  for (size_t i = 0; !rd_kafka_header_get_all(all, i, &name, &value, &size); ++i) {
    message.headers[name] = bytes(value, size);
  }
  return message;
}

Strings secure_listener(const KafkaOptions& options, const std::string& listeners, const std::string& keystore) {
  Strings properties{
      "listeners=" + listeners,
      "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:" + options.security,
      "sasl.enabled.mechanisms=SCRAM-SHA-256",
      "listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule "
      "required;"};
  if (options.cert.empty()) return properties;
  write_file(keystore, read_file(options.key) + read_file(options.cert));
  return properties + Strings{"ssl.keystore.type=PEM", "ssl.keystore.location=" + keystore};
}

}  // namespace

Kafka::Kafka(const KafkaOptions& options)
    : port_(free_port()), secure_port_(free_port()), environment_(options.long_lived ? Strings() : kFrugalJava) {
  if (!options.version.empty()) environment_.push_back("AFTERCOMMIT_KAFKA=" + options.version);
  const uint16_t controller = free_port();
  command_ = {project_file("scripts/server"), "kafka", dir_.path(), std::to_string(port_), std::to_string(controller),
              // A killed broker may come back only once its old session has run out.
              "broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=300",
              "log.cleaner.dedupe.buffer.size=4000000"};
  if (!options.security.empty()) {
    const auto listeners = fmt::format("PLAINTEXT://{},CONTROLLER://127.0.0.1:{},SECURE://127.0.0.1:{}", label(),
                                       controller, secure_port_);
    command_ = command_ + secure_listener(options, listeners, dir_ / "keystore.pem");
  }
  if (options.advertised_port != 0) {
    command_.push_back(
        fmt::format("advertised.listeners=PLAINTEXT://{},SECURE://127.0.0.1:{}", label(), options.advertised_port));
  }
  command_ = command_ + options.properties;
  start();
}

void Kafka::start() {
  process_.emplace(command_, ProcessOptions{.environment = environment_});
  // The first start on a machine may download the broker.
  process_->wait_until("Kafka to start", [&] { return listening(port_); }, 10min);
  wait_for_partitions(connect(*this, RD_KAFKA_PRODUCER).get(), "");
}

void Kafka::create_topic(const std::string& topic, int count, const Settings& config) const {
  auto* request = rd_kafka_NewTopic_new(topic.c_str(), count, 1, nullptr, 0);
  for (const auto& [key, value] : config) rd_kafka_NewTopic_set_config(request, key.c_str(), value.c_str());
  administer(*this, request, rd_kafka_CreateTopics, rd_kafka_NewTopic_destroy);
  eventually("topic " + topic, [&] { return partitions(topic) == count; });
}

void Kafka::configure_topic(const std::string& topic, const std::string& key, const std::string& value) const {
  auto* request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str());
  rd_kafka_ConfigResource_add_incremental_config(request, key.c_str(), RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET,
                                                 value.c_str());
  administer(*this, request, rd_kafka_IncrementalAlterConfigs, rd_kafka_ConfigResource_destroy);
}

void Kafka::grow_topic(const std::string& topic, int count) const {
  administer(*this, rd_kafka_NewPartitions_new(topic.c_str(), count, nullptr, 0), rd_kafka_CreatePartitions,
             rd_kafka_NewPartitions_destroy);
  eventually("the partitions of " + topic, [&] { return partitions(topic) == count; });
}

void Kafka::delete_topic(const std::string& topic) const {
  administer(*this, rd_kafka_DeleteTopic_new(topic.c_str()), rd_kafka_DeleteTopics, rd_kafka_DeleteTopic_destroy);
  eventually("topic " + topic + " to go", [&] { return partitions(topic) == 0; });
}

void Kafka::drop_group(const std::string& group) const {
  administer(*this, rd_kafka_DeleteGroup_new(group.c_str()), rd_kafka_DeleteGroups, rd_kafka_DeleteGroup_destroy);
}

int Kafka::replicas(const std::string& topic) const {
  const auto metadata = describe(connect(*this, RD_KAFKA_PRODUCER).get());
  if (!metadata) return 0;
  for (const auto& found : std::span(metadata->topics, metadata->topic_cnt)) {
    if (found.topic == topic && found.partition_cnt > 0) return found.partitions->replica_cnt;
  }
  return 0;
}

int Kafka::partitions(const std::string& topic) const {
  return wait_for_partitions(connect(*this, RD_KAFKA_PRODUCER).get(), topic);
}

Strings Kafka::topics(std::string_view prefix) const {
  const auto client = connect(*this, RD_KAFKA_PRODUCER);
  Strings names;
  eventually("Kafka's metadata", [&] {
    const auto metadata = describe(client.get());
    if (!metadata) return false;
    for (const auto& found : std::span(metadata->topics, metadata->topic_cnt)) {
      if (std::string_view(found.topic).starts_with(prefix)) names.emplace_back(found.topic);
    }
    return true;
  });
  std::ranges::sort(names);
  return names;
}

void Kafka::add_scram_user(const std::string& user, const std::string& password) const {
  auto* request = rd_kafka_UserScramCredentialUpsertion_new(user.c_str(), RD_KAFKA_SCRAM_MECHANISM_SHA_256, 4096,
                                                            reinterpret_cast<const unsigned char*>(password.data()),
                                                            password.size(), nullptr, 0);
  administer(*this, request, rd_kafka_AlterUserScramCredentials, rd_kafka_UserScramCredentialAlteration_destroy);
}

Messages Kafka::read(const std::string& topic, Isolation isolation) const {
  const auto client =
      connect(*this, RD_KAFKA_CONSUMER,
              {{"isolation.level", isolation == Isolation::read_committed ? "read_committed" : "read_uncommitted"},
               {"enable.partition.eof", "true"},
               {"fetch.wait.max.ms", "10"},
               {"fetch.queue.backoff.ms", "10"}});
  const int count = wait_for_partitions(client.get(), topic);
  const auto handle = owned(rd_kafka_topic_new(client.get(), topic.c_str(), nullptr), rd_kafka_topic_destroy);
  Messages messages;
  for (int partition = 0; partition < count; ++partition) {
    rd_kafka_consume_start(handle.get(), partition, RD_KAFKA_OFFSET_BEGINNING);
    rd_kafka_resp_err_t end = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (!end) {
      const auto record = owned(rd_kafka_consume(handle.get(), partition, kPatienceMs), rd_kafka_message_destroy);
      end = record ? record->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
      if (!end) messages.push_back(to_message(topic, *record));
    }
    rd_kafka_consume_stop(handle.get(), partition);
    if (end != RD_KAFKA_RESP_ERR__PARTITION_EOF) throw std::runtime_error(topic + ": " + rd_kafka_err2str(end));
  }
  return messages;
}

Messages Kafka::wait_for(const std::string& topic, size_t count) const {
  Messages messages;
  if (!within(kPatience, [&] { return (messages = read(topic)).size() >= count; })) {
    throw std::runtime_error(fmt::format("only {} of {} messages reached {}", messages.size(), count, topic));
  }
  return messages;
}

void follow(const Kafka& kafka, const std::string& topic, const std::stop_token& stop, const Arrivals& handler) {
  const auto client =
      connect(kafka, RD_KAFKA_CONSUMER, {{"fetch.wait.max.ms", "50"}, {"fetch.error.backoff.ms", "100"}});
  const int count = wait_for_partitions(client.get(), topic);
  const auto handle = owned(rd_kafka_topic_new(client.get(), topic.c_str(), nullptr), rd_kafka_topic_destroy);
  const auto queue = owned(rd_kafka_queue_new(client.get()), rd_kafka_queue_destroy);
  for (int partition = 0; partition < count; ++partition) {
    rd_kafka_consume_start_queue(handle.get(), partition, RD_KAFKA_OFFSET_BEGINNING, queue.get());
  }
  while (!stop.stop_requested()) {
    Messages messages;
    while (const auto record =
               owned(rd_kafka_consume_queue(queue.get(), messages.empty() ? 100 : 0), rd_kafka_message_destroy)) {
      if (!record->err) messages.push_back(to_message(topic, *record));
    }
    if (!messages.empty()) handler(messages);
  }
  for (int partition = 0; partition < count; ++partition) rd_kafka_consume_stop(handle.get(), partition);
}

std::vector<int> leaders(const Kafka& kafka, const std::string& topic, int replicas) {
  const auto metadata = describe(connect(kafka, RD_KAFKA_PRODUCER).get());
  if (!metadata) return {};
  std::vector<int> found;
  for (const auto& each : std::span(metadata->topics, metadata->topic_cnt)) {
    for (const auto& partition : std::span(each.partitions, each.partition_cnt)) {
      if (partition.isr_cnt < replicas || partition.leader < 0) return {};
      if (each.topic == topic) found.push_back(partition.leader);
    }
  }
  return found;
}

int nodes(const Kafka& kafka) {
  const auto metadata = describe(connect(kafka, RD_KAFKA_PRODUCER).get());
  return metadata ? metadata->broker_cnt : 0;
}

}  // namespace support

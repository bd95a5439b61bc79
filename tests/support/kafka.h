#pragma once

#include <map>
#include <optional>
#include <string>

#include "tests/support/message.h"
#include "tests/support/process.h"

namespace support {

using Settings = std::map<std::string, std::string>;

// For a broker's environment. A short-lived one spends more on Java's usual compiler and collector than it gains.
inline const Strings kFrugalJava{"JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"};

struct KafkaOptions {
  // Broker settings, as KEY=VALUE.
  Strings properties;
  // A protocol, such as "SASL_PLAINTEXT" or "SSL", adds a second listener, at secure_url(). SASL is SCRAM-SHA-256.
  std::string security;
  // PEM files for a listener with TLS.
  std::string cert;
  std::string key;
  // With the `security` "PLAINTEXT": the second listener tells its clients this port, where a Proxy is to be.
  uint16_t advertised_port = 0;
  // Runs it without kFrugalJava.
  bool long_lived = false;
  // Another than the usual one. `scripts/server install` should name it too.
  std::string version;
};

enum class Isolation { read_committed, read_uncommitted };

// A real one-node Kafka, ready when the constructor returns.
class Kafka {
 public:
  explicit Kafka(const KafkaOptions& options = {});
  // A broker that another process runs.
  explicit Kafka(uint16_t port) : port_(port) {}

  uint16_t port() const { return port_; }
  std::string label() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string url() const { return "kafka://" + label(); }
  uint16_t secure_port() const { return secure_port_; }
  std::string secure_url() const { return "kafka://127.0.0.1:" + std::to_string(secure_port_); }

  void create_topic(const std::string& topic, int partitions = 1, const Settings& config = {}) const;
  void configure_topic(const std::string& topic, const std::string& key, const std::string& value) const;
  void grow_topic(const std::string& topic, int partitions) const;
  void delete_topic(const std::string& topic) const;
  // As Kafka does by itself, within minutes of its last member's leaving.
  void drop_group(const std::string& group) const;
  // Of its first partition.
  int replicas(const std::string& topic) const;
  // 0 if there is no such topic.
  int partitions(const std::string& topic) const;
  // Those whose names start with `prefix`, in order.
  Strings topics(std::string_view prefix) const;
  void add_scram_user(const std::string& user, const std::string& password) const;

  // All that a consumer can read now, partition by partition. Nothing if there is no such topic.
  Messages read(const std::string& topic, Isolation isolation = Isolation::read_committed) const;
  // Waits until read() has at least `count` messages.
  Messages wait_for(const std::string& topic, size_t count) const;

  void kill() { process_.value().kill(); }
  // A clean shutdown.
  void stop() { process_.value().stop(); }
  // Starts it again on the same ports and data.
  void start();
  // SIGSTOP and SIGCONT.
  void freeze() { process_.value().signal(SIGSTOP); }
  void thaw() { process_.value().signal(SIGCONT); }

 private:
  TempDir dir_;
  uint16_t port_;
  uint16_t secure_port_ = 0;
  Strings command_;
  Strings environment_;
  std::optional<Process> process_;
};

}  // namespace support

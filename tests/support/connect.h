#pragma once

#include "tests/support/kafka.h"
#include "tests/support/mysql.h"

namespace support {

// The text of a Java .properties file.
std::string as_properties(const Settings& settings);

// A real Kafka Connect worker with Debezium, ready when the constructor returns. Its converters are JSON with schemas.
class Connect {
 public:
  explicit Connect(const Kafka& kafka);

  std::string worker_file() const { return dir_ / "worker.properties"; }
  // What a connector needs to follow a server from now on, under the topic.prefix `name`.
  Settings source_settings(const std::string& name, const MySql& server);

  // Returns at once.
  void add(const std::string& name, const Settings& settings);
  // For that many connectors, counted from the worker's start.
  void wait_until_streaming(size_t count);
  // Waits until a connector has published rows from a place in the log, or later ones.
  void wait_until_past(const std::string& name, const std::string& position);
  // Stops it cleanly, and waits for that.
  void stop(const std::string& name);
  std::string offsets_url(const std::string& name) const { return url_of(name) + "/offsets"; }
  // Throws, with Java's trace, if its task has failed.
  void require_healthy(const std::string& name) const;

 private:
  std::string url_of(const std::string& name) const;

  TempDir dir_;
  uint16_t port_;
  std::optional<Process> process_;
};

}  // namespace support

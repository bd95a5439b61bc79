#pragma once

#include <optional>

#include "tests/benchmark/bench.h"

namespace benchmark {

// Debezium on Kafka Connect, with the orders of one database going to NAME.DATABASE.orders.
class Peer {
 public:
  enum class Delivery { at_least_once, exactly_once };

  static const Settings kForThroughput;
  static const Settings kForLatency;

  // It starts from now, or from where `earlier` has stopped, whose name it then has.
  Peer(const Bench& bench, const std::string& database, const Peer* earlier = nullptr);

  std::string topic() const { return fmt::format("{}.{}.orders", name_, database_); }
  // Returns at once, or for exactly_once when the worker has taken the connector's config. Unless `tuning` has a
  // snapshot.mode, it sends no rows that exist. Settings of converters and transforms go in `tuning` too.
  Process& launch(const Settings& tuning, Delivery delivery = Delivery::at_least_once);
  void wait_until_streaming() { process_->wait_for_log("Keepalive thread is running"); }

 private:
  Settings connector_settings(const Settings& tuning) const;
  Strings java(const std::string& main_class, const Settings& worker) const;

  const Bench& bench_;
  std::string database_;
  std::string name_;
  TempDir dir_;
  std::optional<Process> process_;
};

}  // namespace benchmark

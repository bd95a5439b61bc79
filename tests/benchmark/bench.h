#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "tests/support/connector.h"
#include "tests/support/kafka.h"
#include "tests/support/mysql.h"
#include "tests/support/proxy.h"

namespace benchmark {

using namespace support;
using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The servers that all contestants share, and what the command line said.
struct Bench {
  std::string connect_jars;
  std::string plugin_jars;
  std::string mysqlbinlog;
  int repeats = 3;

  MySql mysql{kGtids + kFullMetadata + Strings{"--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G"}};
  // A second way to each server, at the distance that a part sets.
  Proxy far_mysql{mysql.port()};
  Proxy far_kafka{0};
  Kafka kafka{KafkaOptions{.properties = {"log.segment.delete.delay.ms=0"},
                           .security = "PLAINTEXT",
                           .advertised_port = far_kafka.port(),
                           .long_lived = true}};
  // Where the contestants find them. Meters always go straight there.
  uint16_t mysql_port = mysql.port();
  uint16_t kafka_port = kafka.port();

  // There and back; zero is the straight way.
  void put_mysql_at(std::chrono::microseconds round_trip);
  void put_kafka_at(std::chrono::microseconds round_trip);

  // Without TLS, for every contestant.
  std::string source_url() const { return mysql_url(mysql_port) + "?ssl-mode=DISABLED&get-server-public-key=true"; }
  // A new database with the table and the procedure of load.sql.
  std::string new_database();
  void fill(const std::string& database, int64_t transactions, int64_t rows_in_each);
  // Makes the topic afresh, with the broker's clock on each record.
  void renew_topic(const std::string& topic, int partitions = 1) const;
  // [[changes]] in Debezium's format, to NAME.DATABASE.orders.
  Config changes(const std::string& database, const std::string& start, bool snapshot = false) const;
  // An [[event]] with further `keys`, to the same topic.
  Config event(const std::string& database, const std::string& start, const std::string& keys) const;
};

inline std::string topic_of(const Config& config, const std::string& database) {
  return fmt::format("{}.{}.orders", config.name, database);
}

// Several runs of one measure.
struct Spread {
  std::vector<double> runs;

  void add(double value) { runs.push_back(value); }
  double quantile(double share) const;
  double median() const { return quantile(0.5); }
  // "12.3 (11.9 to 12.8)", after dividing by `unit`.
  std::string text(double unit = 1) const;
};

// With two decimals below 10, one below 100, and otherwise none.
std::string figure(double value);

// A row of a table of targets.
std::string verdict(const std::string& measure, const std::string& target, const std::string& result, bool met);
// The same for a target of `least` times the rate of `other`.
std::string ratio_verdict(const std::string& measure, double least, const std::string& other, double ratio);
inline const std::string kVerdictHead = "| measure | target | result | met |\n|---|---|---|---|\n";

// Prints a part of the results, and puts it between that part's markers in docs/performance.md.
void publish(const std::string& part, const std::string& markdown);

// The parts.
void measure_backlogs(Bench& bench);
void measure_distance(Bench& bench);
void measure_encodings(Bench& bench);
void measure_includes(Bench& bench);
void measure_marks(Bench& bench);
void measure_rabbitmq(Bench& bench);
void measure_tables(Bench& bench);
void measure_latency(Bench& bench);
void measure_reading(Bench& bench);
void measure_expressions(Bench& bench);
void measure_scaling(Bench& bench);
void measure_costs(Bench& bench);
void measure_replica(Bench& bench);
// Only prints, and does nothing without AFTERCOMMIT_BASELINE.
void compare_with_baseline(Bench& bench);

}  // namespace benchmark

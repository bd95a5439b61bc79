#include "tests/benchmark/bench.h"

#include <algorithm>
#include <cmath>
#include <iostream>

namespace benchmark {

void Bench::put_mysql_at(std::chrono::microseconds round_trip) {
  far_mysql.set_round_trip(round_trip);
  mysql_port = round_trip == 0ms ? mysql.port() : far_mysql.port();
}

void Bench::put_kafka_at(std::chrono::microseconds round_trip) {
  far_kafka.retarget(kafka.secure_port());
  far_kafka.set_round_trip(round_trip);
  kafka_port = round_trip == 0ms ? kafka.port() : far_kafka.port();
}

std::string Bench::new_database() {
  std::string database = unique_name("b");
  mysql.sql({"FLUSH BINARY LOGS", "CREATE DATABASE " + database});
  mysql.run_file(project_file("tests/benchmark/load.sql"), {database});
  return database;
}

void Bench::fill(const std::string& database, int64_t transactions, int64_t rows_in_each) {
  mysql.sql(fmt::format("CALL {}.fill({}, {})", database, transactions, rows_in_each));
  // Or the server would be writing pages during the first run.
  mysql.sql({fmt::format("FLUSH TABLES {}.orders FOR EXPORT", database), "UNLOCK TABLES"});
}

void Bench::renew_topic(const std::string& topic, int partitions) const {
  if (kafka.partitions(topic) > 0) kafka.delete_topic(topic);
  kafka.create_topic(topic, partitions, {{"message.timestamp.type", "LogAppendTime"}});
}

Config Bench::changes(const std::string& database, const std::string& start, bool snapshot) const {
  return {.source = source_url(),
          .rules = fmt::format("[[changes]]\ntables = ['{}.orders']\nformat = 'debezium'\nsnapshot = {}\n", database,
                               snapshot),
          .source_keys = fmt::format("start = '{}'\n", start),
          .sink = fmt::format("kafka://127.0.0.1:{}", kafka_port),
          .name = unique_name("n")};
}

Config Bench::event(const std::string& database, const std::string& start, const std::string& keys) const {
  Config config = changes(database, start);
  config.rules = fmt::format("[[event]]\ntype = 'OrderCreated'\ntable = '{}.orders'\ntopic = '{}'\n{}", database,
                             topic_of(config, database), keys);
  return config;
}

double Spread::quantile(double share) const {
  std::vector<double> sorted = runs;
  std::ranges::sort(sorted);
  const double place = share * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted.at(std::floor(place)), sorted.at(std::ceil(place)), place - std::floor(place));
}

std::string Spread::text(double unit) const {
  const std::string middle = figure(median() / unit);
  return runs.size() == 1
             ? middle
             : fmt::format("{} ({} to {})", middle, figure(quantile(0) / unit), figure(quantile(1) / unit));
}

std::string figure(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2); }

std::string verdict(const std::string& measure, const std::string& target, const std::string& result, bool met) {
  return fmt::format("| {} | {} | {} | {} |\n", measure, target, result, met ? "yes" : "**no**");
}

std::string ratio_verdict(const std::string& measure, double least, const std::string& other, double ratio) {
  return verdict(measure, fmt::format("{:.2g}× {}", least, other), figure(ratio) + "×", ratio >= least);
}

void publish(const std::string& part, const std::string& markdown) {
  std::cout << '\n' << markdown << '\n' << std::flush;
  const std::string path = project_file("docs/performance.md");
  std::string page = read_file(path);
  const std::string marker = fmt::format("<!-- {} -->\n", part);
  const size_t start = page.find(marker);
  if (start == std::string::npos) throw std::runtime_error(fmt::format("{} has no {}", path, marker));
  const size_t first = start + marker.size();
  write_file(path, page.replace(first, page.find("<!-- end -->", first) - first, markdown));
}

}  // namespace benchmark

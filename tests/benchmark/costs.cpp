// RabbitMQ's rate, and what the gate costs the application.

#include "tests/benchmark/bench.h"
#include "tests/support/rabbitmq.h"

namespace benchmark {
namespace {

Spread rabbitmq_rate(Bench& bench) {
  constexpr int64_t kRows = 100'000;
  const RabbitMq rabbitmq;
  const std::string database = bench.new_database();
  const std::string start = bench.mysql.gtid_position();
  bench.fill(database, kRows / 100, 100);
  rabbitmq.declare_queue("orders");
  rabbitmq.bind("orders", "amq.topic", "#");
  Spread rates;
  for (int i = 0; i < bench.repeats; ++i) {
    Connector connector(bench.changes(database, start));
    connector.config.sink = rabbitmq.url();
    const auto began = Clock::now();
    connector.catch_up();
    rates.add(kRows / seconds_since(began));
    if (rabbitmq.depth("orders") != kRows) throw std::runtime_error("RabbitMQ did not get every order once");
    rabbitmq.purge("orders");
  }
  return rates;
}

// One session commits as fast as it can, while the connector publishes with the gate on or off.
std::string commit_times(Bench& bench, MySql& server) {
  constexpr int kCommits = 20'000;
  server.sql({"CREATE DATABASE gate", "CREATE TABLE gate.orders (id INT AUTO_INCREMENT PRIMARY KEY)"});
  std::array<Spread, 2> microseconds;
  for (int i = 0; i < 2 * bench.repeats; ++i) {
    Connector connector(bench.changes("gate", "now"));
    connector.config.source = server.url();
    connector.config.source_keys += fmt::format("gate = {}", i % 2 == 0);
    connector.start();
    const auto began = Clock::now();
    for (int commit = 0; commit < kCommits; ++commit) server.sql("INSERT INTO gate.orders VALUES ()");
    microseconds.at(i % 2).add(seconds_since(began) * 1e6 / kCommits);
    connector.stop();
  }
  return fmt::format("{} with the gate, {} without", microseconds[0].text(), microseconds[1].text());
}

}  // namespace

void measure_costs(Bench& bench) {
  std::string table = "| measure | result |\n|---|---|\n";
  table += fmt::format("| RabbitMQ, one durable queue, thousand rows/s | {} |\n", rabbitmq_rate(bench).text(1000));
  table += fmt::format("| an application's commit with GTIDs, µs | {} |\n", commit_times(bench, bench.mysql));
  MySql defaults;
  table += fmt::format("| the same without GTIDs | {} |\n", commit_times(bench, defaults));
  publish("costs", table);
}

}  // namespace benchmark

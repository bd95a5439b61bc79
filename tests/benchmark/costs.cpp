// What the gate costs the application.

#include "tests/benchmark/bench.h"

namespace benchmark {
namespace {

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
  table += fmt::format("| an application's commit with GTIDs, µs | {} |\n", commit_times(bench, bench.mysql));
  MySql defaults;
  table += fmt::format("| the same without GTIDs | {} |\n", commit_times(bench, defaults));
  publish("costs", table);
}

}  // namespace benchmark

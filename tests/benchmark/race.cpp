#include "tests/benchmark/race.h"

#include <iostream>

namespace benchmark {

void Contestant::add(const Run& run) {
  thousand_rows.add(run.rows_per_second / 1000);
  cpu_us.add(run.cpu_us_per_row);
  mib.add(run.peak_mib);
  first_seconds.add(run.first_message_seconds);
  std::cerr << fmt::format("  {}: {:.0f} rows/s, {:.0f} MiB\n", name, run.rows_per_second, run.peak_mib);
}

std::string row_of(const Contestant& each) {
  return fmt::format("| {} | {} | {} |\n", each.name, each.thousand_rows.text(),
                     each.mib.runs.empty() ? "" : figure(each.mib.quantile(1)));
}

Backlog::Backlog(Bench& bench, int64_t transactions, int64_t rows_in_each)
    : database(bench.new_database()), peer(bench, database), rows(transactions * rows_in_each) {
  Process& process = peer.launch({});
  peer.wait_until_streaming();
  process.stop();
  start = bench.mysql.gtid_position();
  bench.fill(database, transactions, rows_in_each);
}

Run run_ours(const Bench& bench, const Config& config, const std::string& database, int64_t rows, int partitions) {
  const std::string topic = topic_of(config, database);
  bench.renew_topic(topic, partitions);
  Connector connector(config);
  const Run run = watch_backlog(connector.launch(), bench.kafka, topic, rows);
  bench.kafka.delete_topic(topic);
  return run;
}

Run run_peer(const Bench& bench, Peer&& peer, const Settings& tuning, int64_t rows, int partitions) {
  bench.renew_topic(peer.topic(), partitions);
  const Run run = watch_backlog(peer.launch(tuning), bench.kafka, peer.topic(), rows);
  bench.kafka.delete_topic(peer.topic());
  return run;
}

std::string table_of(const std::vector<Duel>& duels) {
  std::string table =
      "| thousand rows/s | aftercommit | Debezium, tuned | ratio | target | aftercommit's peak memory, MiB |\n"
      "|---|---|---|---|---|---|\n";
  for (const auto& [title, target, ours, tuned] : duels) {
    table += fmt::format("| {} | {} | {} | {}× | {}×{} | {} |\n", title, ours.thousand_rows.text(),
                         tuned.thousand_rows.text(), figure(ours.times(tuned)), target,
                         ours.times(tuned) >= target ? "" : ", **missed**", figure(ours.mib.quantile(1)));
  }
  return table;
}

}  // namespace benchmark

// Whether time per row and memory stay flat as the job grows tenfold.

#include "tests/benchmark/meter.h"

namespace benchmark {
namespace {

struct Job {
  int64_t transactions = 0;
  int64_t rows_in_each = 0;
  int extra_columns = 0;
};

Run run_job(Bench& bench, const Job& job) {
  const std::string database = bench.new_database();
  // Invisible, so that the load need not know of them; they are in every row all the same.
  for (int i = 0; i < job.extra_columns; ++i) {
    bench.mysql.sql(fmt::format(
        "ALTER TABLE {}.orders ADD extra_column_{} VARCHAR(99) INVISIBLE DEFAULT (CONCAT(order_no, MD5(id + {})))",
        database, i, i));
  }
  Connector connector(bench.changes(database, bench.mysql.gtid_position()));
  bench.fill(database, job.transactions, job.rows_in_each);
  const std::string topic = topic_of(connector.config, database);
  bench.renew_topic(topic);
  return watch_backlog(connector.launch(), bench.kafka, topic, job.transactions * job.rows_in_each);
}

// An event for the rows of all the tables, which are written in turn.
Run run_over_tables(Bench& bench, const std::string& database, int from_table, int tables) {
  constexpr int64_t kRowsInEach = 25;
  constexpr int64_t kTransactions = 40'000;
  for (int i = from_table; i < tables; ++i) {
    bench.mysql.sql(fmt::format("CREATE TABLE {}.shard_{} (id BIGINT, total INT) ENGINE = BLACKHOLE", database, i));
  }
  Connector connector(bench.changes(database, bench.mysql.gtid_position()));
  const std::string topic = connector.config.name;
  connector.config.rules = fmt::format(
      "[[event]]\ntype = 'E'\ntable = '{}.shard_*'\ntopic = '{}'\nkey = '{{id}}'\nfields = '*'", database, topic);
  for (int64_t i = 0; i < kTransactions; ++i) {
    Strings rows;
    for (int64_t row = 1; row <= kRowsInEach; ++row) rows.push_back(fmt::format("({},1)", i * kRowsInEach + row));
    bench.mysql.sql(fmt::format("INSERT INTO {}.shard_{} VALUES {}", database, i % tables, fmt::join(rows, ",")));
  }
  bench.renew_topic(topic);
  return watch_backlog(connector.launch(), bench.kafka, topic, kTransactions * kRowsInEach);
}

}  // namespace

void measure_scaling(Bench& bench) {
  std::string table = "| tenfold | from, to | µs a row | peak memory, MiB |\n|---|---|---|---|\n";
  const auto compare = [&](const char* what, const char* sizes, const Run& small, const Run& large) {
    table += fmt::format("| {} | {} | {}, {} | {}, {} |\n", what, sizes, figure(1e6 / small.rows_per_second),
                         figure(1e6 / large.rows_per_second), figure(small.peak_mib), figure(large.peak_mib));
  };
  run_job(bench, {5'000, 100});  // warms the broker
  const Run usual = run_job(bench, {3'000, 100});
  compare("backlog", "300,000, 3 million rows", usual, run_job(bench, {30'000, 100}));
  const Run tenth = run_job(bench, {10, 100'000});
  compare("transaction", "100,000, 1 million rows", tenth, run_job(bench, {1, 1'000'000}));
  compare("row width", "0.66, 6.6 kB a message", usual, run_job(bench, {1'000, 100, 81}));
  const std::string database = bench.new_database();
  const Run thousand = run_over_tables(bench, database, 0, 1'000);
  compare("tables", "1,000, 10,000", thousand, run_over_tables(bench, database, 1'000, 10'000));
  publish("scaling", table);
}

}  // namespace benchmark

// A snapshot of many small tables on a server that is 1 ms away, beside Debezium.

#include "tests/benchmark/race.h"

namespace benchmark {

void measure_tables(Bench& bench) {
  constexpr int64_t kTables = 2000;
  constexpr int64_t kRowsInEach = 100;
  const std::string database = bench.new_database();
  bench.fill(database, kTables, kRowsInEach);
  for (int64_t table = 0; table < kTables; ++table) {
    bench.mysql.sql({fmt::format("CREATE TABLE {0}.orders_{1} LIKE {0}.orders", database, table),
                     fmt::format("INSERT INTO {0}.orders_{1} SELECT * FROM {0}.orders WHERE id BETWEEN {2} AND {3}",
                                 database, table, (table * kRowsInEach) + 1, (table + 1) * kRowsInEach)});
  }
  bench.mysql.sql(fmt::format("DROP TABLE {}.orders", database));
  bench.put_mysql_at(1ms);

  // From the launch to the last message, since Debezium reads all definitions before any row.
  const auto watch = [&](const std::string& topic, const std::function<Process&()>& launch) {
    bench.renew_topic(topic);
    Run run = watch_backlog(launch(), bench.kafka, topic, kTables * kRowsInEach, Ordering::none);
    run.rows_per_second = kTables * kRowsInEach / run.last_message_seconds;
    bench.kafka.delete_topic(topic);
    return run;
  };
  Duel duel{"2,000 tables of 100 rows", 2};
  for (int i = 0; i < bench.repeats; ++i) {
    Peer peer(bench, database);
    Settings tuning = Peer::kForThroughput;
    tuning.insert({{"snapshot.mode", "initial"},
                   {"transforms", "route"},
                   {"transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter"},
                   {"transforms.route.regex", "(.*orders)_[0-9]+"},
                   {"transforms.route.replacement", "$1"}});
    duel.tuned.add(watch(peer.topic(), [&]() -> Process& { return peer.launch(tuning); }));

    Connector connector(bench.changes(database, "now", true));
    std::string& rules = connector.config.rules;
    rules.insert(rules.find("']"), "_*");
    rules += "topic = '{@name}'\n";
    duel.ours.add(watch(connector.config.name, [&]() -> Process& { return connector.launch(); }));
  }
  bench.put_mysql_at(0ms);
  publish("tables", table_of({duel}));
}

}  // namespace benchmark

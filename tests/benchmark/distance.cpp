// A backlog to a broker that is some way off, and in the encodings with schemas, beside Debezium.

#include <iostream>

#include "tests/benchmark/race.h"
#include "tests/support/registry.h"

namespace benchmark {

void measure_distance(Bench& bench) {
  struct Course {
    std::string title;
    std::chrono::milliseconds round_trip;
    int partitions;
    double target;
  };
  const Backlog backlog(bench, 15'000, 100);
  const auto& [database, stopped, start, rows] = backlog;
  for (int i = 0; i < kWarmingRuns; ++i) run_ours(bench, bench.changes(database, start), database, rows);
  std::vector<Duel> duels;
  for (const Course& course : {Course{"1 ms away", 1ms, 1, 6}, Course{"10 ms away", 10ms, 1, 3.5},
                               Course{"10 ms away, six partitions", 10ms, 6, 5}}) {
    std::cerr << course.title << '\n';
    bench.put_kafka_at(course.round_trip);
    Duel& duel = duels.emplace_back(Duel{course.title, course.target});
    for (int i = 0; i < bench.repeats; ++i) {
      duel.tuned.add(run_peer(bench, {bench, database, &stopped}, Peer::kForThroughput, rows, course.partitions));
      duel.ours.add(run_ours(bench, bench.changes(database, start), database, rows, course.partitions));
    }
  }
  bench.put_kafka_at(0ms);
  publish("distance", table_of(duels));
}

void measure_encodings(Bench& bench) {
  const Registry registry;
  const std::map<std::string, Settings> converters{
      {"avro",
       {{"", "io.apicurio.registry.utils.converter.AvroConverter"},
        {".apicurio.registry.url", registry.own_url()},
        {".apicurio.registry.auto-register", "true"},
        {".apicurio.registry.as-confluent", "true"},
        {".apicurio.registry.headers.enabled", "false"},
        {".apicurio.registry.use-id", "contentId"}}},
      {"connect-json", {{"", "org.apache.kafka.connect.json.JsonConverter"}, {".schemas.enable", "true"}}}};
  const Backlog backlog(bench, 6'000, 100);
  const auto ours = [&](const std::string& encoding) {
    Config config = bench.changes(backlog.database, backlog.start);
    config.rules += fmt::format("encoding = '{}'\n", encoding);
    config.sink_keys = fmt::format("registry = '{}'\n", registry.url());
    return run_ours(bench, config, backlog.database, backlog.rows);
  };
  std::vector<Duel> duels;
  for (const auto& [encoding, converter] : converters) {
    std::cerr << encoding << '\n';
    Settings tuning = Peer::kForThroughput;
    for (const auto& [key, value] : converter) tuning["key.converter" + key] = tuning["value.converter" + key] = value;
    for (int i = 0; i < kWarmingRuns; ++i) ours(encoding);
    Duel& duel = duels.emplace_back(Duel{'`' + encoding + '`', 6});
    for (int i = 0; i < bench.repeats; ++i) {
      duel.tuned.add(run_peer(bench, {bench, backlog.database, &backlog.peer}, tuning, backlog.rows));
      duel.ours.add(ours(encoding));
    }
  }
  publish("encodings", table_of(duels));
}

}  // namespace benchmark

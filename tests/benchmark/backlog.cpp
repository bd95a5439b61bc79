// Catching up with a backlog, and a snapshot, beside Debezium.

#include <cstdlib>
#include <iostream>

#include "tests/benchmark/meter.h"
#include "tests/benchmark/peer.h"
#include "tests/benchmark/plot.h"

namespace benchmark {
namespace {

constexpr int kWarmingRuns = 2;

struct Contestant {
  std::string name;
  Spread thousand_rows;
  Spread cpu_us;
  Spread mib;
  Spread first_seconds;

  void add(const Run& run) {
    thousand_rows.add(run.rows_per_second / 1000);
    cpu_us.add(run.cpu_us_per_row);
    mib.add(run.peak_mib);
    first_seconds.add(run.first_message_seconds);
    std::cerr << fmt::format("  {}: {:.0f} rows/s, {:.0f} MiB\n", name, run.rows_per_second, run.peak_mib);
  }
};

struct Race {
  std::string title;
  Contestant ours{"aftercommit"};
  Contestant tuned{"Debezium, tuned"};
  Contestant plain{"Debezium, defaults"};

  double speedup() const { return ours.thousand_rows.median() / tuned.thousand_rows.median(); }

  std::vector<const Contestant*> contestants() const {
    std::vector<const Contestant*> all{&ours, &tuned};
    if (!plain.mib.runs.empty()) all.push_back(&plain);
    return all;
  }
};

Run run_ours(const Bench& bench, const Config& config, const std::string& database, int64_t rows) {
  const std::string topic = fmt::format("{}.{}.orders", config.name, database);
  bench.renew_topic(topic);
  Connector connector(config);
  const Run run = watch_backlog(connector.launch(), bench.kafka, topic, rows);
  bench.kafka.delete_topic(topic);
  return run;
}

Run run_peer(const Bench& bench, Peer&& peer, const Settings& tuning, int64_t rows) {
  bench.renew_topic(peer.topic());
  const Run run = watch_backlog(peer.launch(tuning), bench.kafka, peer.topic(), rows);
  bench.kafka.delete_topic(peer.topic());
  return run;
}

Race race_over_backlog(Bench& bench, const std::string& database, const std::string& title, int64_t transactions,
                       int64_t rows_in_each) {
  std::cerr << title << '\n';
  Peer before_load(bench, database);
  Process& process = before_load.launch({});
  before_load.wait_until_streaming();
  process.stop();
  const std::string start = bench.mysql.gtid_position();
  bench.fill(database, transactions, rows_in_each);

  const int64_t rows = transactions * rows_in_each;
  Race race{title};
  race.plain.add(run_peer(bench, {bench, database, &before_load}, {}, rows));
  // A new broker spends a core on compiling its code for compressed batches and transactions. That is nobody's cost.
  for (int i = 0; i < kWarmingRuns; ++i) run_ours(bench, bench.changes(database, start), database, rows);
  for (int i = 0; i < bench.repeats; ++i) {
    race.tuned.add(run_peer(bench, {bench, database, &before_load}, Peer::kForThroughput, rows));
    race.ours.add(run_ours(bench, bench.changes(database, start), database, rows));
  }
  return race;
}

Race race_over_table(const Bench& bench, const std::string& database, int64_t rows) {
  Race race{"snapshot"};
  std::cerr << race.title << '\n';
  Settings tuning = Peer::kForThroughput;
  tuning["snapshot.mode"] = "initial";
  for (int i = 0; i < bench.repeats; ++i) {
    race.tuned.add(run_peer(bench, {bench, database}, tuning, rows));
    race.ours.add(run_ours(bench, bench.changes(database, "now", true), database, rows));
  }
  return race;
}

void report(const std::vector<Race>& races) {
  std::string table =
      "| | | thousand rows/s | CPU, µs a row | peak memory, MiB | first message, s |\n|---|---|---|---|---|---|\n";
  std::vector<Panel> panels;
  for (const Race& race : races) {
    Panel speed{race.title + ": thousand rows a second"};
    Panel memory{race.title + ": peak memory, MiB"};
    for (const Contestant* each : race.contestants()) {
      table += fmt::format("| {} | {} | {} | {} | {} | {} |\n", each == &race.ours ? race.title : "", each->name,
                           each->thousand_rows.text(), figure(each->cpu_us.median()), each->mib.text(),
                           figure(each->first_seconds.median()));
      speed.bars.push_back({each->name, each->thousand_rows});
      memory.bars.push_back({each->name, each->mib});
    }
    panels.insert(panels.end(), {speed, memory});
  }
  write_file(project_file("docs/performance.svg"), plot(panels));

  table += '\n' + kVerdictHead;
  const std::array speed_targets{10, 7, 5};
  for (size_t i = 0; i < races.size(); ++i) {
    const Race& race = races[i];
    table += verdict(race.title + ", speed", fmt::format("{}× tuned Debezium", speed_targets.at(i)),
                     figure(race.speedup()) + "×", race.speedup() >= speed_targets.at(i));
    if (race.plain.mib.runs.empty()) continue;
    const double ours = race.ours.mib.quantile(1);
    const double ratio = race.plain.mib.median() / ours;
    table += verdict(race.title + ", memory", "100 MiB, and 1/10 of default Debezium",
                     fmt::format("{} MiB, 1/{}", figure(ours), figure(ratio)), ours <= 100 && ratio >= 10);
  }
  publish("backlog", table);
}

}  // namespace

void measure_backlogs(Bench& bench) {
  std::vector<Race> races{race_over_backlog(bench, bench.new_database(), "one-row transactions", 800'000, 1)};
  const std::string database = bench.new_database();
  races.push_back(race_over_backlog(bench, database, "100-row transactions", 20'000, 100));
  races.push_back(race_over_table(bench, database, 2'000'000));
  report(races);
}

void compare_with_baseline(Bench& bench) {
  const char* baseline = std::getenv("AFTERCOMMIT_BASELINE");
  if (baseline == nullptr) return;
  const auto compare = [&](const std::string& title, const std::string& database, const std::string& start,
                           int64_t rows) {
    Contestant ours{"this build"};
    Contestant theirs{"the baseline"};
    const auto run = [&] { return run_ours(bench, bench.changes(database, start, start == "now"), database, rows); };
    for (int i = 0; i < kWarmingRuns; ++i) run();
    for (int i = 0; i < bench.repeats; ++i) {
      ours.add(run());
      setenv("AFTERCOMMIT_PROGRAM", baseline, 1);
      theirs.add(run());
      unsetenv("AFTERCOMMIT_PROGRAM");
    }
    for (const Contestant& each : {ours, theirs}) {
      std::cout << fmt::format("{}, {}: {} thousand rows/s, {} µs a row, {} MiB\n", title, each.name,
                               each.thousand_rows.text(), figure(each.cpu_us.median()), figure(each.mib.median()));
    }
  };
  std::string database;
  for (const auto& [transactions, rows_in_each] : {std::pair<int64_t, int64_t>(800'000, 1), {20'000, 100}}) {
    database = bench.new_database();
    const std::string start = bench.mysql.gtid_position();
    bench.fill(database, transactions, rows_in_each);
    compare(fmt::format("{}-row transactions", rows_in_each), database, start, transactions * rows_in_each);
  }
  compare("snapshot", database, "now", 2'000'000);
}

}  // namespace benchmark

// Catching up with a backlog, and a snapshot, beside Debezium.

#include <cstdlib>
#include <iostream>

#include "tests/benchmark/plot.h"
#include "tests/benchmark/race.h"

namespace benchmark {
namespace {

struct Race {
  std::string title;
  Contestant ours{"aftercommit"};
  Contestant tuned{"Debezium, tuned"};
  Contestant plain{"Debezium, defaults"};

  double speedup() const { return ours.times(tuned); }

  std::vector<const Contestant*> contestants() const {
    std::vector<const Contestant*> all{&ours, &tuned};
    if (!plain.mib.runs.empty()) all.push_back(&plain);
    return all;
  }
};

Race race_over_backlog(const Bench& bench, const Backlog& backlog, const std::string& title) {
  std::cerr << title << '\n';
  const auto& [database, stopped, start, rows] = backlog;
  Race race{title};
  race.plain.add(run_peer(bench, {bench, database, &stopped}, {}, rows));
  for (int i = 0; i < kWarmingRuns; ++i) run_ours(bench, bench.changes(database, start), database, rows);
  for (int i = 0; i < bench.repeats; ++i) {
    race.tuned.add(run_peer(bench, {bench, database, &stopped}, Peer::kForThroughput, rows));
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
  const std::array speed_targets{8, 8, 5};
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
  std::vector<Race> races{race_over_backlog(bench, {bench, 800'000, 1}, "one-row transactions")};
  const Backlog backlog(bench, 20'000, 100);
  races.push_back(race_over_backlog(bench, backlog, "100-row transactions"));
  races.push_back(race_over_table(bench, backlog.database, backlog.rows));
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

#pragma once

#include "tests/benchmark/meter.h"
#include "tests/benchmark/peer.h"

namespace benchmark {

// A new broker spends a core on compiling its code for compressed batches and transactions. That is nobody's cost.
inline constexpr int kWarmingRuns = 2;

// The runs of one program with one config.
struct Contestant {
  std::string name;
  Spread thousand_rows;
  Spread cpu_us;
  Spread mib;
  Spread first_seconds;

  void add(const Run& run);
  double times(const Contestant& other) const { return thousand_rows.median() / other.thousand_rows.median(); }
};

// A row of a table of rates. Its memory is blank if none was measured.
std::string row_of(const Contestant& each);
inline const std::string kRatesHead = "| | thousand rows/s | peak memory, MiB |\n|---|---|---|\n";

// The orders 1 to `rows` in a new database, and the place just before them for either contestant.
struct Backlog {
  Backlog(Bench& bench, int64_t transactions, int64_t rows_in_each);

  std::string database;
  Peer peer;  // it has stopped there
  std::string start;
  int64_t rows;
};

// These make the topic, watch the contestant fill it, and delete it.
Run run_ours(const Bench& bench, const Config& config, const std::string& database, int64_t rows, int partitions = 1);
Run run_peer(const Bench& bench, Peer&& peer, const Settings& tuning, int64_t rows, int partitions = 1);

// aftercommit beside tuned Debezium.
struct Duel {
  std::string title;
  double target = 0;
  Contestant ours{"aftercommit"};
  Contestant tuned{"Debezium, tuned"};
};
std::string table_of(const std::vector<Duel>& duels);

}  // namespace benchmark

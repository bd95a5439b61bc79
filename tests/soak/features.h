#pragma once

#include <atomic>
#include <random>

#include "tests/soak/schema.h"

namespace soak {

// What all writers share. Any thread may use it.
struct Workload {
  bool oversized = false;  // whether the sink has a limit to exceed; set before the writers start
  std::atomic<int64_t> tokens = 0;
  std::atomic<int> rounds = 0;           // how many scanned tables there are; the last two are written
  std::atomic<int> renamed_round = 0;    // the one of those that has its other name
  std::atomic<int> column_renames = 0;   // of Accounts
  std::atomic<size_t> guests_moved = 0;  // by committed transactions

  Scanned scanned(int round) const { return {round, round == renamed_round}; }
};

// Writes the tables of all rules but the plain event, in turn. For one writer's thread; `workload` outlives it.
class FeatureWriter {
 public:
  FeatureWriter(Workload& workload, uint32_t seed) : workload_(workload), random_(seed) {}

  // One transaction, which now and then is rolled back.
  void transact(binlog::Session& session);
  // Within an XA branch, so it locks no row that others want.
  void insert(binlog::Session& session);

 private:
  // Says whether it moved a guest.
  bool churn(binlog::Session& session, const Scanned& scanned);
  void insert_scanned(binlog::Session& session, const Scanned& scanned);
  void account(binlog::Session& session);
  void order(binlog::Session& session);
  void customer(binlog::Session& session);
  void job(binlog::Session& session);
  void parcel(binlog::Session& session);
  void reminder(binlog::Session& session);

  std::vector<Scanned> latest() const;
  int64_t below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Workload& workload_;
  std::mt19937 random_;
  size_t turns_ = 0;
  size_t jobs_ = 0;
  size_t parcels_ = 0;
  size_t reminders_ = 0;
  int64_t last_order_ = 0;
};

}  // namespace soak

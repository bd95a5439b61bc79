#pragma once

#include <array>
#include <atomic>
#include <future>
#include <shared_mutex>
#include <vector>

#include "tests/soak/features.h"
#include "tests/support/mysql.h"
#include "tests/support/proxy.h"

namespace soak {

// A primary and its replica, with writers on threads of their own. Each write also goes to the uncaptured table
// soak.journal in the same transaction, so the journal is the truth of what was committed. For one thread.
class Database {
 public:
  Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { writing_ = false; }

  support::MySql& primary() { return servers_.at(primary_); }
  support::MySql& replica() { return servers_.at(1 - primary_); }
  // The connector's ways to them, whichever server has the role.
  support::Proxy& to_primary() { return to_primary_; }
  support::Proxy& to_replica() { return to_replica_; }
  // The servers swap roles. Prepared XA branches are decided on the new primary.
  void fail_over();
  // Kills the primary while the replica is behind, and promotes that. A copy of it becomes the new replica.
  // `meanwhile` is called once the replica has stopped.
  void lose_primary(const std::function<void()>& meanwhile);
  // Committed on a primary, and lost with it. An include may have read them.
  const std::set<Write>& lost_customers() const { return lost_customers_; }
  // Calls `work` while no transaction is open. DDL would also wait for a prepared branch.
  void hold_writers(const std::function<void()>& work, bool commit_branches = true);

  Workload& workload() { return workload_; }
  void start_writers(uint32_t seed);
  // Throws what has ended a writer, if anything has.
  void require_writers();
  // All that is written from now on has a higher token.
  int64_t last_token() const { return workload_.tokens; }
  // Returns once a transaction that spills is committed.
  void write_large();
  void stop_writers();

 private:
  class Writer;

  void await_replica();
  void swap_roles();

  std::array<support::MySql, 2> servers_;
  size_t primary_ = 0;
  support::Proxy to_primary_;
  support::Proxy to_replica_;
  std::atomic<support::MySql*> writable_;  // null during a failover
  std::shared_mutex transactions_;         // shared by each that is under way
  Workload workload_;
  std::set<Write> lost_customers_;
  std::atomic<bool> large_wanted_ = false;
  std::atomic<bool> writing_ = true;
  std::vector<std::future<void>> writers_;
};

}  // namespace soak

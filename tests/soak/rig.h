#pragma once

#include "tests/soak/consumer.h"
#include "tests/soak/registry.h"
#include "tests/soak/tables.h"
#include "tests/support/connector.h"

namespace soak {

struct Options {
  std::string sink = "kafka";
  size_t faults = 100;
  int minutes = 0;  // if it is set, in place of `faults`
  uint32_t seed = 1;
  bool is_short = false;
  std::string disk;  // a tmpfs of this run's own

  bool has_registry() const { return sink == "kafka" && !is_short; }
};

// SIGTERM, to all at once. Throws unless each exits with 0.
void terminate(std::initializer_list<support::Connector*> connectors);

// All that runs: the database, the sink, two connectors of one name, and the consumer. For the main thread.
class Rig {
 public:
  // Returns once messages flow.
  explicit Rig(const Options& options);

  Database& database() { return database_; }
  Tables& tables() { return tables_; }
  Sink& sink() { return *sink_; }
  support::Proxy& to_registry() { return registry_->proxy; }
  // As far as their logs tell. While the lease changes hands, either may be either.
  support::Connector& active() { return connectors_.at(active_index()); }
  support::Connector& standby() { return connectors_.at(1 - active_index()); }

  // Leaves about `bytes` free on the disk of the spill files and the file sink.
  void leave_room(size_t bytes);
  void free_disk() { leave_room(size_t{8} << 30); }

  // Restarts both connectors with one more table to scan, and returns once that scan is under way.
  void add_snapshot();
  // Returns once no scan is under way, and what was sent of the last is stored.
  void await_stored_scan();
  // Asks for a backfill of the accounts, once the one before is done, and returns without waiting for the new one.
  void backfill();
  // Counts a fault that is about to strike, if a scan is under way, and says whether one is.
  bool count_strike();
  // Freezes both connectors until the message of each row that is marked has arrived. It leaves them running.
  void audit_marks();

  // Returns once something that is written after this call has arrived. Throws if any part has ended.
  void await_flow();
  // Ends the run, prints its figures, and returns the violations.
  std::vector<std::string> finish();

 private:
  size_t active_index();
  bool await(const std::function<bool()>& condition);
  Scanned newest() { return {database_.workload().rounds}; }
  // Whether the newest table is being scanned. It also counts the keys that move from one such answer to the next.
  bool is_scanning();
  void await_scan_end();
  void await_backfill();
  // Runs `backfill`, and returns what it prints.
  std::string run_backfill(const support::Strings& flags);
  support::Strings other_topics();

  std::string disk_;
  std::string name_ = support::unique_name("soak");
  std::unique_ptr<Sink> sink_;
  std::unique_ptr<ProxiedRegistry> registry_;  // may be null
  Database database_;
  Tables tables_{database_};
  std::array<support::Connector, 2> connectors_;
  std::optional<Consumer> consumer_;
  Coverage coverage_;
  support::Strings backfills_;  // their ids
  std::optional<size_t> moved_when_last_scanning_;
  std::vector<std::string> early_marks_;
};

}  // namespace soak

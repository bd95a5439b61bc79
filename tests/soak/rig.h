#pragma once

#include "tests/soak/consumer.h"
#include "tests/support/connector.h"

namespace soak {

struct Options {
  std::string sink = "kafka";
  size_t faults = 100;
  int minutes = 0;  // if it is set, in place of `faults`
  uint32_t seed = 1;
  bool is_short = false;
  std::string disk;  // a tmpfs of this run's own
};

// All that runs: the database, the sink, two connectors of one name, and the consumer. For the main thread.
class Rig {
 public:
  // Returns once messages flow.
  explicit Rig(const Options& options);

  Database& database() { return database_; }
  Sink& sink() { return *sink_; }
  // As far as their logs tell. While the lease changes hands, either may be either.
  support::Connector& active() { return connectors_.at(active_index()); }
  support::Connector& standby() { return connectors_.at(1 - active_index()); }

  // Leaves about `bytes` free on the disk of the spill files and the file sink.
  void leave_room(size_t bytes);
  void free_disk() { leave_room(size_t{8} << 30); }

  // Returns once something that is written after this call has arrived. Throws if any part has ended.
  void await_flow();
  // Ends the run, prints its figures, and returns the violations.
  std::vector<std::string> finish();

 private:
  size_t active_index();
  bool await(const std::function<bool()>& condition);

  std::string disk_;
  std::string name_ = support::unique_name("soak");
  std::unique_ptr<Sink> sink_;
  Database database_;
  std::array<support::Connector, 2> connectors_;
  std::optional<Consumer> consumer_;
};

}  // namespace soak

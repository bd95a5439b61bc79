#pragma once

#include <filesystem>

#include "connector/pipeline/pipeline.h"
#include "tests/simulation/fake_sink.h"
#include "tests/simulation/fakes.h"

namespace simulation {

// All that outlasts a process of the connector.
struct World {
  Dice& dice;
  Fibers& fibers;
  Server server;
  Broker broker;
  Freezes freezes;
  History history;
  connector::Sizes sizes;
  std::filesystem::path directory;  // for the config file
};

// One `aftercommit run`: the production pipeline, between the fakes. It borrows `world`, and is killed with this
// object.
class ConnectorProcess {
 public:
  enum class Until { stopped, now };

  ConnectorProcess(World& world, Rules rules, Until until);
  ~ConnectorProcess();
  ConnectorProcess(const ConnectorProcess&) = delete;
  ConnectorProcess& operator=(const ConnectorProcess&) = delete;

  Process& process() { return process_; }
  // Throws Violation if it has ended in anything but a fault or a stop, or has done what no process may.
  bool has_ended();
  bool has_finished() const { return finished_; }
  const std::optional<base::Fault>& fault() const { return fault_; }
  // What it says while the source lacks transactions; otherwise empty.
  std::string awaited_server() const;

  // As SIGTERM does. Throws Violation where the program would have to force its exit.
  void terminate();

 private:
  void run(Until until);
  bool ends_within(std::chrono::seconds limit);

  World& world_;
  const Rules rules_;
  const connector::Config config_;
  Process process_;
  connector::Status status_;
  int connects_ = 0;
  bool ended_ = false;
  bool finished_ = false;
  std::optional<base::Fault> fault_;
  std::exception_ptr bug_;
  std::unique_ptr<base::Thread> thread_;
};

}  // namespace simulation

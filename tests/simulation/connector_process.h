#pragma once

#include <filesystem>
#include <memory>

#include "connector/reload/supervisor.h"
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

std::shared_ptr<const connector::Config> config_of(const Rules& rules, const std::filesystem::path& directory);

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

  // As SIGHUP does, once the config has passed its checks.
  void reload(const Rules& rules);
  // As SIGTERM does. Throws Violation where the program would have to force its exit.
  void terminate();

 private:
  void run();
  connector::Job job_until(Until until);
  connector::Connect servers_for(const connector::Config& config);
  bool ends_within(std::chrono::seconds limit);

  World& world_;
  // Each config that it has been given, and what that means.
  std::vector<std::pair<std::shared_ptr<const connector::Config>, Rules>> configs_;
  Rules rules_;  // those that run
  Process process_;
  connector::Status status_;
  FakeSink sink_;
  connector::Committer committer_;
  connector::Supervisor supervisor_;
  int connects_ = 0;
  bool ended_ = false;
  bool finished_ = false;
  std::optional<base::Fault> fault_;
  std::exception_ptr bug_;
  std::unique_ptr<base::Thread> thread_;
};

}  // namespace simulation

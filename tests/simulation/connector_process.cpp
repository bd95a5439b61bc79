#include "tests/simulation/connector_process.h"

#include <algorithm>
#include <fstream>

namespace simulation {

// Most restarts have the config of the one before, and a file is slow beside all else.
std::shared_ptr<const connector::Config> config_of(const Rules& rules, const std::filesystem::path& directory) {
  static std::optional<std::pair<Rules, connector::Config>> last;
  if (!last || last->first != rules) {
    std::ofstream(directory / "sim.toml") << rules.toml();
    last.emplace(rules, connector::load_config(directory / "sim.toml"));
    last->second.state_dir = directory;
  }
  return std::make_shared<const connector::Config>(last->second);
}

ConnectorProcess::ConnectorProcess(World& world, Rules rules, Until until)
    : world_(world),
      configs_{{config_of(rules, world.directory), rules}},
      rules_(std::move(rules)),
      process_(world.fibers, world.dice),
      status_(world.fibers),
      sink_(process_, world.fibers, world.broker, world.server, rules_, world.history),
      committer_(sink_, connector::Committer::Keeping::in_sink, status_),
      supervisor_(
          configs_.front().first, job_until(until), [this](const auto& config) { return servers_for(config); },
          committer_, world.fibers, status_, process_.shutdown()),
      thread_(world.fibers.spawn([this] { run(); })) {}

ConnectorProcess::~ConnectorProcess() { process_.kill(); }

connector::Job ConnectorProcess::job_until(Until until) {
  connector::Job job{.from = binlog::Now(), .writes_back = true, .sizes = world_.sizes};
  if (until == Until::now) job.to = binlog::Now();
  job.open_mailbox = [this] { return std::make_unique<FakeMailbox>(process_, world_.broker); };
  job.open_registry = [this](const connector::Config&, const std::stop_token& stop) {
    return std::make_unique<FakeRegistry>(process_, world_.broker.subjects, stop);
  };
  return job;
}

connector::Connect ConnectorProcess::servers_for(const connector::Config& config) {
  rules_ = std::ranges::find(configs_, &config, [](const auto& each) { return each.first.get(); })->second;
  sink_.begin_reign();
  return [this](const std::stop_token& stop) {
    if (awaited_server().empty()) ++connects_;
    return fake_database({process_, world_.fibers, world_.dice, world_.server, world_.history, world_.freezes, stop,
                          world_.server.generation()},
                         rules_.has_reader);
  };
}

void ConnectorProcess::run() {
  try {
    finished_ = supervisor_.run();
  } catch (const base::Fault& fault) {
    if (!process_.is_dead()) fault_ = fault;
  } catch (...) {
    bug_ = std::current_exception();
  }
  ended_ = true;
}

void ConnectorProcess::reload(const Rules& rules) {
  supervisor_.reload(configs_.emplace_back(config_of(rules, world_.directory), rules).first);
}

bool ConnectorProcess::has_ended() {
  if (bug_) std::rethrow_exception(bug_);
  // A name that a table lacks makes it read the log ahead, which helps once for each rename.
  const auto renames = std::ranges::count_if(
      world_.server.log(), [](const Transaction& transaction) { return !transaction.effect.renamed_columns.empty(); });
  // A config may be tried and given up, and a backfill may begin and end.
  const auto asked_for =
      static_cast<int>(2 * (configs_.size() - 1 + world_.history.backfills.size()) + world_.broker.cancels);
  if (connects_ > 1 + process_.outages() + renames + asked_for)
    throw Violation("the pipeline has restarted without an outage");
  const bool is_stuck = process_.longest_hang() > connector::StatusReport::kTolerableWait + 1s;
  if (is_stuck && !status_.report().trouble()) throw Violation("a call hangs, and the health check finds nothing");
  return ended_;
}

std::string ConnectorProcess::awaited_server() const {
  for (const auto& wait : status_.report().waits) {
    if (wait.reason.find("to catch up: it lacks") != std::string::npos) return wait.reason;
  }
  return "";
}

void ConnectorProcess::terminate() {
  process_.wind_down();
  if (ends_within(2s)) return;
  process_.abort();
  if (!ends_within(2s)) throw Violation("the exit has to be forced");
}

bool ConnectorProcess::ends_within(std::chrono::seconds limit) {
  for (const base::Time deadline = world_.fibers.now() + limit; !has_ended() && world_.fibers.now() < deadline;) {
    world_.fibers.sleep(100ms);
  }
  return ended_;
}

}  // namespace simulation

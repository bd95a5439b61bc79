#include "tests/simulation/connector_process.h"

#include <algorithm>
#include <fstream>

namespace simulation {
namespace {

// Most restarts have the config of the one before, and a file is slow beside all else.
connector::Config config_of(const Rules& rules, const std::filesystem::path& directory) {
  static std::optional<std::pair<Rules, connector::Config>> last;
  if (!last || last->first != rules) {
    std::ofstream(directory / "sim.toml") << rules.toml();
    last.emplace(rules, connector::load_config(directory / "sim.toml"));
    last->second.state_dir = directory;
  }
  return last->second;
}

}  // namespace

ConnectorProcess::ConnectorProcess(World& world, Rules rules, Until until)
    : world_(world),
      rules_(std::move(rules)),
      config_(config_of(rules_, world.directory)),
      process_(world.fibers, world.dice),
      status_(world.fibers),
      thread_(world.fibers.spawn([this, until] { run(until); })) {}

ConnectorProcess::~ConnectorProcess() { process_.kill(); }

void ConnectorProcess::run(Until until) {
  const connector::Connect connect = [&](const std::stop_token& stop) {
    if (awaited_server().empty()) ++connects_;
    return fake_database({process_, world_.fibers, world_.dice, world_.server, world_.history, world_.freezes, stop,
                          world_.server.generation()},
                         rules_.has_reader);
  };
  connector::Job job{.from = binlog::Now(), .writes_back = true, .sizes = world_.sizes};
  if (until == Until::now) job.to = binlog::Now();
  FakeSink sink(process_, world_.fibers, world_.broker, world_.server, rules_, world_.history);
  try {
    connector::Committer committer(sink, connector::Committer::Keeping::in_sink, status_, process_.shutdown());
    finished_ =
        connector::Pipeline(config_, job, connect, committer, world_.fibers, status_, process_.shutdown()).run();
  } catch (const base::Fault& fault) {
    if (!process_.is_dead()) fault_ = fault;
  } catch (...) {
    bug_ = std::current_exception();
  }
  ended_ = true;
}

bool ConnectorProcess::has_ended() {
  if (bug_) std::rethrow_exception(bug_);
  // A name that a table lacks makes it read the log ahead, which helps once for each rename.
  const auto renames = std::ranges::count_if(
      world_.server.log(), [](const Transaction& transaction) { return !transaction.effect.renamed_columns.empty(); });
  if (connects_ > 1 + process_.outages() + renames) throw Violation("the pipeline has restarted without an outage");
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

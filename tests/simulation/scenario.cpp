#include "tests/simulation/scenario.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "tests/simulation/application.h"
#include "tests/simulation/checker.h"
#include "tests/simulation/connector_process.h"

namespace simulation {
namespace {

using Until = ConnectorProcess::Until;

constexpr int kMostFailovers = 8;
constexpr auto kPatience = 10min;

connector::Sizes random_sizes(Dice& dice) {
  return {.part_bytes = dice.pick<size_t>({1, 700, 100'000}),
          .batch_bytes = dice.pick<size_t>({1, 3000, 100'000}),
          .batch_entries = dice.pick<size_t>({2, 1000}),
          .batch_mark_bytes = dice.pick<size_t>({1, 1000}),
          .pending_mark_bytes = dice.pick<size_t>({2000, 100'000}),
          .backlog_bytes = dice.pick<size_t>({1, 1500, 100'000}),
          .changed_rows = dice.pick<size_t>({1, 1000})};
}

// The application, the trouble, and an operator who does what the connector's errors advise.
class Scenario {
 public:
  Scenario(World& world, Application& application, Tally& tally)
      : world_(world),
        dice_(world.dice),
        server_(world.server),
        application_(application),
        tally_(tally),
        rules_(Rules::random(dice_)) {}

  void play() {
    start(Until::stopped);
    for (int steps = dice_.pick({20, 60, 100}); steps > 0; --steps) {
      dice_.one_in(4) ? make_trouble() : application_.write(server_);
      pass(1ms * dice_.pick({0, 0, 1, 10, 50, 400}));
    }
    check_that_nothing_is_held_up();
    finish();
  }

 private:
  void tell(const std::string& what) {
    spdlog::info("== {}, with {} transactions logged", what, server_.log().size());
    ++tally_[what];
  }

  void start(Until until) {
    connector_.reset();
    spdlog::info("== start with\n{}", spdlog::should_log(spdlog::level::info) ? rules_.toml() : "");
    connector_ = std::make_unique<ConnectorProcess>(world_, rules_, until);
    until_ = until;
  }

  void stop() {
    dice_.one_in(2) ? connector_->terminate() : connector_->process().kill();
    connector_->has_ended();
    connector_.reset();
  }

  void pass(std::chrono::nanoseconds time) {
    world_.fibers.sleep(time);
    if (!connector_->has_ended() || connector_->has_finished()) return;
    if (connector_->fault()) follow_advice(*connector_->fault());
    start(until_);
  }

  template <typename Condition>
  void await(const char* what, const Condition& holds) {
    for (const base::Time deadline = world_.fibers.now() + kPatience; !holds(); pass(500ms)) {
      if (world_.fibers.now() > deadline) throw Violation(what);
    }
  }

  size_t published() const {
    const std::optional<sinks::State>& state = world_.broker.state;
    return state ? server_.count_before(connector::decode_state(*state).checkpoint.published) : 0;
  }

  void follow_advice(const base::Fault& fault) {
    spdlog::info("== {}; {}", fault.what(), fault.fix());
    const std::string_view what = fault.what();
    if (rules_.dead_letter || what.find("cannot send") == std::string_view::npos) throw Violation(fault.what());
    const bool advises_skip = fault.fix().find("skip") != std::string::npos;
    const auto has_bad_row = [](const Change& change) {
      return is_bad(change.row()) || is_bad(change.before.value_or(Row()));
    };
    const size_t next = published();
    const bool next_is_bad =
        next < server_.log().size() && std::ranges::any_of(server_.log()[next].changes, has_bad_row);
    if (advises_skip && !next_is_bad) throw Violation("an error advises to skip a transaction that is not at fault");
    if (dice_.one_in(5)) {
      tell("dead_letter is set");
      rules_.dead_letter = true;
    } else if (what.find("transaction") != std::string_view::npos) {
      if (!next_is_bad) throw Violation("a fault has kept earlier transactions from being published");
      skip();
    } else {
      tell("rows are corrected");
      application_.correct_rows(server_);
    }
  }

  void skip() {
    const size_t next = published();
    if (!world_.broker.state || next == server_.log().size() || server_.log()[next].changes.empty()) return;
    tell("offset skip");
    connector::Progress progress(*world_.broker.state);
    progress.skip(server_.commit_of(next));
    world_.broker.state = progress.seal();
    world_.history.skipped.insert(next);
  }

  void restart() {
    stop();
    for (int writes = dice_.pick({0, 0, 3}); writes > 0; --writes) application_.write(server_);
    // The checker tells an edited rule from a replaced one by its tag, which the connector can do for one edit only.
    const std::vector<Reign>& reigns = world_.history.reigns;
    if (!dice_.one_in(3) && !reigns.empty() && reigns.back().rules == rules_) {
      tell("an edit of the config");
      rules_.edit(dice_);
    }
    if (dice_.one_in(5)) skip();
    start(Until::stopped);
  }

  void lock_rows() {
    tell("locked rows");
    for (size_t table = kFirstOrders; table < server_.rows().size(); ++table) {
      for (int key = dice_.below(10); key < 50; key += 1 + dice_.below(10)) server_.locked_rows.emplace(table, key);
    }
  }

  void freeze(bool& frozen) {
    tell("a freeze");
    frozen = true;
    if (dice_.one_in(2)) return;
    pass(13s);
    frozen = false;
  }

  void end_trouble() {
    connector_->process().outage_one_in = 0;
    server_.locked_rows.clear();
    server_.locked_tables.clear();
    world_.freezes = {};
  }

  void make_trouble() {
    switch (dice_.below(16)) {
      case 0:
      case 1:
      case 2:
        tell("a crash");
        connector_->process().steps_to_live = 1 + dice_.below(40);
        return;
      case 3:
        tell("outages");
        connector_->process().outage_one_in = dice_.pick({10, 60});
        return;
      case 4:
      case 5:
      case 6:
      case 7:
        return restart();
      case 8:
        tell("lag");
        server_.commit_delay = 1ms * dice_.pick({0, 5, 300, 1500});
        server_.replica_delay = 1ms * dice_.pick({0, 50, 2000});
        return;
      case 9:
        return lock_rows();
      case 10:
        tell("a locked table");
        server_.locked_tables.insert(dice_.below(server_.rows().size()));
        return;
      case 11:
        return freeze(dice_.one_in(2) ? world_.freezes.source : world_.freezes.chunks);
      case 12:
        if (!server_.has_gtids() || server_.generation() == kMostFailovers) return;
        tell("a failover");
        return server_.fail_over();
      default:
        return end_trouble();
    }
  }

  bool has_due_rows() const {
    for (size_t table = kFirstOrders; table < server_.rows().size(); ++table) {
      for (const auto& [key, row] : server_.rows()[table]) {
        const auto is_due = [&](const Rule& rule) { return rule.resends && rule.matches(table) && rule.when(row); };
        if (row[status] == 0 && !server_.locked_rows.contains({table, key}) && std::ranges::any_of(rules_.list, is_due))
          return true;
      }
    }
    return false;
  }

  // Neither a snapshot that is stuck nor a row that stays locked may keep anything else from being sent.
  void check_that_nothing_is_held_up() {
    end_trouble();
    connector_->process().steps_to_live = 0;
    world_.freezes.chunks = dice_.one_in(2);
    const auto& rows = server_.rows()[kFirstOrders];
    if (!rows.empty()) server_.locked_rows.emplace(kFirstOrders, rows.rbegin()->first);
    const size_t logged = server_.log().size();
    await("the stream is held up", [&] { return published() >= logged; });
    if (dice_.one_in(3)) await("rows that are due are not resent", [&] { return !has_due_rows(); });
  }

  void finish() {
    end_trouble();
    application_.decide_branches(server_);
    server_.commit_delay = server_.replica_delay = 0ms;
    connector_->terminate();
    world_.fibers.sleep(4s);
    // What a run marks or resends lengthens the log.
    for (int runs = 0; runs == 0 || (runs < 3 && published() < server_.log().size()); ++runs) {
      start(Until::now);
      await("`run --to now` does not end", [&] { return connector_->has_finished(); });
    }
    connector_.reset();
    world_.history.published = published();
    const connector::Checkpoint checkpoint = connector::decode_state(world_.broker.state.value()).checkpoint;
    if (!checkpoint.marks.empty()) throw Violation("marks are left");
    if (!checkpoint.resume.covers(checkpoint.published)) throw Violation("`resume` stays behind for nothing");
  }

  World& world_;
  Dice& dice_;
  Server& server_;
  Application& application_;
  Tally& tally_;
  Rules rules_;
  Until until_ = Until::stopped;
  std::unique_ptr<ConnectorProcess> connector_;
};

}  // namespace

void play(uint64_t seed, const std::filesystem::path& directory, Tally& tally) {
  Dice dice(seed);
  Fibers fibers(dice);
  Application application(dice);
  World world{.dice = dice,
              .fibers = fibers,
              .server = {fibers, dice.one_in(2), application.first_rows()},
              .broker = {.exactly_once = !dice.one_in(3)},
              .sizes = random_sizes(dice),
              .directory = directory};
  try {
    fibers.run([&] { Scenario(world, application, tally).play(); });
  } catch (...) {
    log_history(world.server, world.history);
    throw;
  }
  log_history(world.server, world.history);
  check(world.server, world.history, tally);
}

}  // namespace simulation

#include "tests/simulation/scenario.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "connector/backfill/request.h"
#include "connector/state/offset_move.h"
#include "connector/state/summary.h"
#include "tests/simulation/application.h"
#include "tests/simulation/checker.h"
#include "tests/simulation/connector_process.h"
#include "tests/simulation/fake_log.h"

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
      const std::vector<Reign>& reigns = world_.history.reigns;
      application_.renames_named_columns = !reigns.empty();
      application_.renames_secrets =
          !reigns.empty() && std::ranges::count(reigns.back().rules.list, Rule::Kind::changes, &Rule::kind) > 0;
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
    if (const std::string advice = connector_->awaited_server(); !advice.empty()) {
      stop();
      give_up_transactions(advice);
      return start(until_);
    }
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
    if (what.find("has lost part of its log") != std::string_view::npos) return accept_restore(fault.fix());
    // The transaction at fault may be lost by now.
    if (std::exchange(advised_generation_, server_.generation()) != server_.generation() &&
        what.find("cannot send") != std::string_view::npos)
      return;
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
    connector::Progress progress(*world_.broker.state);
    try {
      progress.fit(connector::confirm_log(progress.checkpoint(), log_));
    } catch (const std::runtime_error&) {
      return;  // the command is refused
    }
    tell("offset skip");
    progress.skip(server_.commit_of(next), server_.uuid());
    world_.broker.state = progress.seal();
    world_.history.skipped.insert(next);
  }

  // Runs the `offset set` that the advice has.
  void set_offset(const std::string& advice) {
    tell("offset set");
    const size_t start = advice.find(" set ") + 5;
    const std::string text = advice.substr(start, advice.find('`', start) - start);
    connector::Progress progress(world_.broker.state.value());
    connector::move_offset(progress, binlog::Position::parse(server_.uuid(), text).value(), log_, false);
    world_.broker.state = progress.seal();
    world_.history.accepted_losses.push_back(world_.history.deliveries.size());
  }

  void give_up_transactions(const std::string& advice) {
    const auto is_harmless = [&](size_t index) {
      const Transaction& transaction = server_.log()[index];
      if (!transaction.is_lost) return true;
      return std::ranges::all_of(transaction.lost_changes,
                                 [](const Change& change) { return change.table == kUncaptured; }) &&
             !world_.history.skipped.contains(index) && index >= world_.history.reigns.back().published;
    };
    if (std::ranges::all_of(std::views::iota(size_t{0}, server_.log().size()), is_harmless))
      throw Violation("it waits for transactions that made no messages");
    set_offset(advice);
  }

  void accept_restore(const std::string& advice) {
    if (restores_ == 0) throw Violation("a log that is whole is refused");
    if (dice_.one_in(2)) set_offset(advice);  // or else it is just run again
  }

  // The log goes back over writes of rows alone, and never to before the first start or an earlier loss.
  size_t losable_from(size_t most, base::Time replicated_after) const {
    const std::vector<Transaction>& log = server_.log();
    if (world_.history.reigns.empty() || !is_settled()) return log.size();
    size_t first = log.size();
    for (; first > world_.history.reigns.front().published && log.size() - first < most; --first) {
      const Transaction& last = log[first - 1];
      if (!last.ddl.empty() || last.kind != Transaction::Kind::plain || last.is_lost ||
          last.replicated_at <= replicated_after)
        break;
    }
    return first;
  }

  // Whether the connector has published from the log as it has been since the last loss.
  bool is_settled() const {
    const auto last = connector::decode_state(world_.broker.state.value()).checkpoint.log.last;
    return last_loss_ == 0 || (last && last->time() > server_.log()[last_loss_ - 1].time);
  }

  void lose_server() {
    if (server_.generation() == kMostFailovers) return;
    const size_t logged = server_.log().size();
    const bool restores = !server_.has_gtids() || dice_.one_in(3);
    // Messages wait for the reader, so it can lack only what has not reached it.
    const size_t kept =
        losable_from(dice_.below(6), rules_.has_reader && !restores ? world_.fibers.now() : base::Time::min());
    if (kept < logged) last_loss_ = logged;
    if (restores) {
      if (kept == logged) return;
      tell("a restore");
      ++restores_;
      return server_.restore(kept);
    }
    tell(kept == logged ? "a failover" : "a failover that loses transactions");
    server_.fail_over(kept);
  }

  void restart() {
    stop();
    // An event's snapshot is short, and has to make up for a transaction that is skipped while it lasts.
    const std::optional<sinks::State>& state = world_.broker.state;
    const bool skips_in_scan = state && connector::decode_state(*state).checkpoint.has_epochs() && !dice_.one_in(3);
    for (int writes = skips_in_scan ? 1 : dice_.pick({0, 0, 3}); writes > 0; --writes) application_.write(server_);
    if (!dice_.one_in(3)) edit();
    if (skips_in_scan || dice_.one_in(5)) skip();
    start(Until::stopped);
  }

  bool has_taken_up_rules() const {
    return !world_.history.reigns.empty() && world_.history.reigns.back().rules == rules_;
  }

  void edit() {
    // The checker tells an edited rule from a replaced one by its tag, which the connector can do for one edit only.
    if (!has_taken_up_rules()) return;
    tell("an edit of the config");
    rules_.edit(dice_);
  }

  void reload() {
    edit();
    tell("a reload");
    connector_->reload(rules_);
  }

  std::string key_of(const Rule& rule, const connector::Checkpoint& checkpoint) const {
    const auto config = config_of(rules_, world_.directory);
    // The config has its rules by kind.
    const auto is_it = [&](const connector::RuleConfig& each) {
      return rules_.at_line(std::stoul(each.origin.substr(each.origin.rfind(':') + 1))).tag == rule.tag;
    };
    return connector::Identities(*config, checkpoint, false)
        .key(std::ranges::find_if(config->rules, is_it) - config->rules.begin());
  }

  void ask_for_backfill() {
    const Rule& rule = rules_.list[dice_.below(rules_.list.size())];
    if (!has_taken_up_rules() || rule.changed_a) return;
    tell("a backfill");
    History& history = world_.history;
    const connector::Checkpoint checkpoint = connector::decode_state(world_.broker.state.value()).checkpoint;
    const AskedBackfill& asked = history.backfills.emplace_back(AskedBackfill{
        std::to_string(history.backfills.size()), rule.tag, dice_.one_in(2), history.deliveries.size(), published()});
    requests_.push_back({{asked.id,
                          world_.fibers.wall(),
                          key_of(rule, checkpoint),
                          {"shop", "t_*"},
                          asked.low_v ? fmt::format("v < {}", kLowV) : ""},
                         false,
                         addressee_of(checkpoint)});
    world_.broker.notes.push_back(requests_.back().encode());
  }

  void cancel_backfill() {
    if (requests_.empty()) return;
    tell("a backfill is cancelled");
    connector::Request request = requests_[dice_.below(requests_.size())];
    request.cancels = true;
    world_.broker.notes.push_back(request.encode());
    ++world_.broker.cancels;
  }

  // Only a row that cannot be sent, a rule that is gone or a table that has left it may keep one from its end.
  void note_backfills(const connector::Checkpoint& checkpoint) {
    using State = connector::Backfill::State;
    for (AskedBackfill& asked : world_.history.backfills) {
      const auto backfill = std::ranges::find(checkpoint.backfills.list, asked.id, &connector::Backfill::id);
      if (backfill == checkpoint.backfills.list.end()) throw Violation("a backfill is never taken up");
      const State state = state_of(*backfill, checkpoint);
      const auto says = [&](const char* words) { return backfill->reason.find(words) != std::string::npos; };
      if (state == State::running) throw Violation("a backfill never ends");
      if (state == State::failed && !says("cannot send") && !says("does not have its rule") && !says("has no table"))
        throw Violation("a backfill fails: " + backfill->reason);
      asked.is_done = state == State::done;
      if (asked.is_done) ++tally_["backfills that are done"];
    }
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
    world_.broker.subjects.frozen = false;
  }

  void make_trouble() {
    switch (dice_.below(21)) {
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
        return freeze(*dice_.pick({&world_.freezes.source, &world_.freezes.chunks, &world_.broker.subjects.frozen}));
      case 12:
      case 13:
        return lose_server();
      case 14:
      case 15:
        return reload();
      case 16:
        return ask_for_backfill();
      case 17:
        return dice_.one_in(2) ? ask_for_backfill() : cancel_backfill();
      default:
        return end_trouble();
    }
  }

  bool has_due_rows() const {
    for (size_t table = kFirstOrders; table < server_.rows().size(); ++table) {
      for (const auto& [key, row] : server_.rows()[table]) {
        const auto is_due = [&](const Rule& rule) {
          return rule.resends && rule.matches(server_.schemas()[table].name) && rule.when(row);
        };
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
    application_.grant_tables(server_);
    server_.commit_delay = server_.replica_delay = 0ms;
    connector_->terminate();
    world_.fibers.sleep(6s);
    // What a run marks or resends lengthens the log. After a failed backfill, a run reads the log again only to its
    // end.
    const auto is_behind = [&] {
      const connector::Checkpoint stored = connector::decode_state(world_.broker.state.value()).checkpoint;
      return server_.count_before(stored.resume) < server_.log().size();
    };
    for (int runs = 0; runs == 0 || (runs < 3 && is_behind()); ++runs) {
      start(Until::now);
      await("`run --to now` does not end", [&] { return connector_->has_finished(); });
    }
    connector_.reset();
    world_.history.published = published();
    const connector::Checkpoint checkpoint = connector::decode_state(world_.broker.state.value()).checkpoint;
    note_backfills(checkpoint);
    if (!checkpoint.marks.empty()) throw Violation("marks are left");
    if (!checkpoint.resume.covers(checkpoint.published)) throw Violation("`resume` stays behind for nothing");
  }

  World& world_;
  Dice& dice_;
  Server& server_;
  Application& application_;
  Tally& tally_;
  Rules rules_;
  FakeLog log_{server_, [] {}};  // for the operator's commands
  std::vector<connector::Request> requests_;
  int advised_generation_ = 0;
  int restores_ = 0;
  size_t last_loss_ = 0;  // how many transactions had been logged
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
              .server = {fibers, dice.one_in(2), application.first_rows(), kFirstOrders + dice.below(8)},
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

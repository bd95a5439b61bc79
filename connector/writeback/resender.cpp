#include "connector/writeback/resender.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "binlog/client/session.h"
#include "connector/monitor/retry.h"
#include "connector/rules/writeback_plan.h"
#include "connector/writeback/due_filter.h"

namespace connector {
namespace {

using Key = std::vector<std::string>;

constexpr std::chrono::milliseconds kPauseAfterLock{500};

std::set<Key> keys_in(const Marks& marks, const std::string& rule, const binlog::TableName& table) {
  std::set<Key> keys;
  for (const MarkGroup& group : marks.groups()) {
    if (group.table != table || (group.rule != rule && !group.ambiguous)) continue;
    for (auto key = group.keys.begin(); key != group.keys.end(); key += std::ssize(group.key_columns)) {
      keys.emplace(key, key + std::ssize(group.key_columns));
    }
  }
  return keys;
}

}  // namespace

std::vector<ResendTurn> resend_turns(const Config& config) {
  std::vector<ResendTurn> turns;
  for (size_t rule = 0; rule < config.rules.size(); ++rule) {
    for (const Resend& resend : config.rules[rule].resends) turns.push_back({rule, &resend});
  }
  return turns;
}

Resender::Resender(const Attempt& attempt, Marker& marker, NewFinder new_finder, Marker::NewWriter new_writer)
    : attempt_(attempt), marker_(marker), new_finder_(std::move(new_finder)), new_writer_(std::move(new_writer)) {}

void Resender::run(std::vector<ResendTurn>& turns, bool once) {
  base::Scheduler& scheduler = attempt_.scheduler;
  std::map<const Resend*, std::string> held_up;
  while (!once || !std::ranges::all_of(turns, &ResendTurn::has_run)) {
    ResendTurn& turn = *std::ranges::min_element(turns, {}, &ResendTurn::due);
    if (turn.due > scheduler.now() && !scheduler.pause(attempt_.stop, turn.due - scheduler.now()))
      throw base::Stopped();
    try {
      const auto round = [&] { run_round(turn); };
      if (!outlast_outages(scheduler, attempt_.status, Status::Part::resend, attempt_.stop, round))
        throw base::Stopped();
      held_up.erase(turn.resend);
      turn.due = scheduler.now() + turn.resend->every;
      turn.has_run = true;
    } catch (const binlog::SqlError& error) {
      if (!error.contended()) {
        throw error.reworded(fmt::format("{}: cannot resend: {}", turn.resend->origin, error.what()), error.fix());
      }
      held_up[turn.resend] =
          fmt::format("a lock on {} to be released, for the resend at {}",
                      turn.table.table.empty() ? "its table" : turn.table.text(), turn.resend->origin);
      turn.due = scheduler.now() + kPauseAfterLock;
    }
    held_up.empty() ? attempt_.status.flowing(Status::Part::resend)
                    : attempt_.status.waiting(Status::Part::resend, held_up.begin()->second);
  }
}

template <typename Read>
auto Resender::find(const Round& round, const Read& read) {
  const auto waiting = attempt_.status.blocked(
      fmt::format("the writer to find rows for the resend at {}", round.turn.resend->origin), Status::Holds::aside);
  return read();
}

void Resender::run_round(ResendTurn& turn) {
  Round round{turn, Emitter(attempt_, Status::Holds::aside)};
  const std::vector<binlog::TablePtr> tables = find(round, [&] {
    round.finder = new_finder_();
    return round.finder->tables(attempt_.config.rules[turn.rule].tables);
  });
  for (const binlog::TablePtr& table : tables) {
    if (table->name < turn.table) continue;
    if (std::exchange(turn.table, table->name) != table->name) turn.cursor = {};
    try {
      if (!resend_table(round, table)) return;
    } catch (const binlog::CursorLost&) {
      turn.cursor = {};  // the next round starts the table afresh
      return;
    } catch (const binlog::SqlError& error) {
      if (error.timed_out()) throw base::Outage(error.what());
      if (error.contended() || !is_altered(round, *table)) throw;
      turn.cursor = {};
    } catch (const base::Fault& fault) {
      // The stream forgets the former names of a dropped table's columns.
      if (!fault.lacks_column || !is_altered(round, *table)) throw;
      turn.cursor = {};
    }
  }
  turn.table = {};
}

// Whether DDL has taken the table or one of its columns away since the round began.
bool Resender::is_altered(Round& round, const binlog::TableDef& table) {
  const auto is_unchanged = [&](const binlog::TablePtr& now) {
    return now->name == table.name &&
           std::ranges::equal(now->columns, table.columns, {}, &binlog::Column::name, &binlog::Column::name);
  };
  const binlog::TableFilter& filter = attempt_.config.rules[round.turn.rule].tables;
  return std::ranges::none_of(find(round, [&] { return round.finder->tables(filter); }), is_unchanged);
}

bool Resender::resend_table(Round& round, const binlog::TablePtr& table) {
  ResendTurn& turn = round.turn;
  // The rest of the rule is compiled once the stream has passed the DDL that made this definition.
  std::vector<base::ConfigError> doubts;
  const RuleTable named = attempt_.rule_table(attempt_.config.rules[turn.rule], *table);
  Filter filter(named.rule().trigger, named, doubts);
  const Resend fitted = fit_to_table(*turn.resend, named);
  for (bool more = true; more;) {
    const uint64_t room = turn.resend->max_rows - round.sent;
    if (room == 0) return false;
    binlog::Chunk chunk = find(round, [&] { return round.finder->read(fitted, table, turn.cursor); });
    std::vector<size_t> due = find(round, [&] { return sift_due(chunk.rows, filter, fitted, *round.finder); });
    more = chunk.more || due.size() > room;
    if (due.size() > room) {
      due.resize(room);
      chunk.cursor.scanned.after = scan_key(chunk.rows[due.back()]);
    }
    std::vector<std::string> keys;
    for (const size_t row : due) append_key_literals(keys, chunk.rows[row]);
    if (!keys.empty()) resend(round, fitted, table, keys);
    turn.cursor = more ? chunk.cursor : binlog::ScanCursor();
  }
  return true;
}

// `resend` is the turn's, with the names that its columns have in this table.
void Resender::resend(Round& round, const Resend& resend, const binlog::TablePtr& table,
                      std::span<const std::string> keys) {
  const ResendTurn& turn = round.turn;
  catch_up(round);
  wait_for_marks(round);
  // Taken before the rows are read again, so that each mark shows in one of the two.
  const std::set<Key> unmarked = keys_in(marker_.pending(), attempt_.identities.key(turn.rule), table->name);
  const binlog::RowSet rows = find(round, [&] { return round.finder->read_again(resend, table, keys); });
  // The gate holds rows back only for the changes that the stream has passed.
  if (!rows.empty()) catch_up(round);

  Emitter& emitter = round.emitter;
  emitter.start_selection();
  CompiledRule& rule = emitter.renderer().rule_for(turn.rule, table);
  std::vector<Firing> firings;
  std::vector<std::string> exhausted;
  for (const size_t index : find(round, [&] { return sift_due(rows, rule.filter, resend, *round.finder); })) {
    Key key;
    append_key_literals(key, rows[index]);
    if (unmarked.contains(key)) continue;
    if (is_exhausted(resend, rows[index])) {
      exhausted.insert(exhausted.end(), key.begin(), key.end());
    } else {
      firings.push_back({&rule, {{.after = rows[index]}, 0, Cause::resend, turn.resend}});
    }
  }
  for (size_t i = 0; i < firings.size(); ++i) {
    emitter.render(std::span(firings).subspan(i));
    if (emitter.has_part() || i + 1 == firings.size()) emitter.put_selection();
  }
  round.sent += firings.size();
  if (!firings.empty()) spdlog::info("{}: resending {} rows of {}", resend.origin, firings.size(), table->name.text());
  if (exhausted.empty()) return;
  spdlog::warn("{}: giving up on {} rows of {}", resend.origin, exhausted.size() / table->key.size(),
               table->name.text());
  find(round, [&] { new_writer_(attempt_.stop)->give_up(resend, *table, exhausted); });
}

void Resender::catch_up(Round& round) {
  const std::string purpose = ", for the resend at " + round.turn.resend->origin;
  const binlog::FilePosition end = [&] {
    const auto waiting =
        attempt_.status.blocked("the source to catch up with the writer" + purpose, Status::Holds::aside);
    return round.finder->source_end();
  }();
  const auto waiting = attempt_.status.blocked("the stream to catch up" + purpose, Status::Holds::nothing);
  attempt_.queue.wait_until_read(attempt_.stop, end);
}

void Resender::wait_for_marks(const Round& round) {
  const auto waiting = attempt_.status.blocked(
      "the stream's marks to catch up, for the resend at " + round.turn.resend->origin, Status::Holds::nothing);
  if (!marker_.wait_until_tried(attempt_.queue.flush(), attempt_.stop)) throw base::Stopped();
}

}  // namespace connector

#include "connector/trace/examiner.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/deadline.h"
#include "binlog/client/session.h"
#include "connector/rules/dead_letter.h"
#include "connector/setup/rule_in_words.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

// The database's clock may be ahead of the one that stamped the message.
constexpr auto kClockSkew = 5s;
constexpr auto kLongestSearch = 30s;

const char* op_of(const binlog::Change& change) {
  return !change.before ? "insert" : change.after ? "update" : "delete";
}

bool is_decided(Fate fate) { return fate == Fate::skipped || fate == Fate::before_start; }

}  // namespace

Examiner::Examiner(const Attempt& attempt, binlog::TablePattern tables, RowKey& key, const Checkpoint* checkpoint,
                   std::string doubt, TraceReporter report)
    : attempt_(attempt),
      tables_(std::move(tables)),
      key_(key),
      checkpoint_(checkpoint),
      doubt_(std::move(doubt)),
      report_(std::move(report)),
      labels_(rule_labels(attempt.config)),
      emitter_(attempt, Status::Holds::stream),
      walk_(attempt.config, attempt.stop),
      context_(attempt.rendering.server_uuid, std::nullopt) {}

void Examiner::examine(const binlog::StreamItem& item) {
  const binlog::Transaction& transaction = *item.transaction;
  if (!transaction.ddl.empty()) emitter_.forget_tables();
  if (!has_traced_row(transaction)) return;
  const std::vector<RuleConfig>& rules = attempt_.config.rules;
  const auto& tables = transaction.rows.tables();
  walk_.open(transaction);
  for (size_t table = 0; table < tables.size(); ++table) {
    for (const auto kind : {RuleConfig::Kind::event, RuleConfig::Kind::outbox}) walk_.want(table, kind);
  }
  while (const binlog::Change* logged = walk_.next()) {
    const binlog::TableName& table = tables[logged->table].definition->name;
    for (size_t rule = 0; rule < rules.size() && is_traced_table_[logged->table]; ++rule) {
      const binlog::Change* net = walk_.as_seen_by(rules[rule].kind);
      const bool is_meant = is_traced(transaction, *logged) || (net != nullptr && is_traced(transaction, *net));
      if (is_meant && rules[rule].tables.matches(table, attempt_.rendering.fold_case))
        examine_change(item, *logged, rule);
    }
  }
}

void Examiner::report_unreadable(const binlog::StreamItem& item, const base::Fault& why) {
  const binlog::TableName table{tables_.database, tables_.table};
  for (size_t rule = 0; rule < labels_.size(); ++rule) {
    const RuleConfig& config = attempt_.config.rules[rule];
    if (!config.tables.matches(table, attempt_.rendering.fold_case) && !tables_.has_wildcard()) continue;
    TraceLine line = line_for(item, table, rule);
    const Fate fate = standing({item.transaction->commit, table}, config).fate;
    line.standing = {fate == Fate::published ? Fate::unknown : fate,
                     fmt::format("this may be about another row: {}", why.what())};
    report_(line);
  }
}

bool Examiner::is_traced(const binlog::Transaction& transaction, const binlog::Change& change) {
  const binlog::TablePtr& table = transaction.rows.tables()[change.table].definition;
  return is_traced_table_[change.table] && (key_.matches(table, change.before) || key_.matches(table, change.after));
}

bool Examiner::has_traced_row(const binlog::Transaction& transaction) {
  is_traced_table_.clear();
  for (const binlog::RowLog::Table& table : transaction.rows.tables())
    is_traced_table_.push_back(tables_.matches(table.definition->name, attempt_.rendering.fold_case));
  if (std::ranges::count(is_traced_table_, true) == 0) return false;
  cursor_.open(transaction.rows);
  while (const binlog::Change* change = cursor_.next()) {
    if (is_traced(transaction, *change)) return true;
  }
  return false;
}

TraceLine Examiner::line_for(const binlog::StreamItem& item, const binlog::TableName& table, size_t rule) {
  dead_letter_.clear();
  context_.begin(item.transaction->commit, &item.before, dead_letter_);
  return {.time = item.transaction->commit.time(),
          .position = std::string(context_.position()),
          .table = table,
          .rule = labels_[rule]};
}

Standing Examiner::standing(const ChangePlace& place, const RuleConfig& rule) const {
  return checkpoint_ != nullptr ? standing_of(place, rule, *checkpoint_) : Standing{Fate::unknown, doubt_};
}

void Examiner::examine_change(const binlog::StreamItem& item, const binlog::Change& logged, size_t rule) {
  const RuleConfig& config = attempt_.config.rules[rule];
  const binlog::TableName& table = item.transaction->rows.tables()[logged.table].definition->name;
  const binlog::Change* change = walk_.as_seen_by(config.kind);
  TraceLine line = line_for(item, table, rule);
  line.op = op_of(change != nullptr ? *change : logged);
  line.standing = standing({item.transaction->commit, table, walk_.ordinal()}, config);
  const auto marks_table = [&](const RuleConfig& each) {
    return each.writes_back() && each.tables.matches(table, attempt_.rendering.fold_case);
  };
  const bool is_mark =
      !config.is_changes() && walk_.is_own_write() && std::ranges::any_of(attempt_.config.rules, marks_table);
  if (is_decided(line.standing.fate)) return report_(line);
  if (change == nullptr || is_mark) {
    line.standing = {Fate::filtered, is_mark ? "it is the connector's own mark"
                                             : "an event sees only the row's net change in its transaction"};
    return report_(line);
  }
  try {
    render(item, *change, rule, line);
  } catch (const base::Fault& fault) {
    binlog::throw_if_passing(fault);
    line.standing = {line.standing.fate == Fate::pending ? Fate::pending : Fate::unknown, fault.what()};
  }
  report_(line);
}

void Examiner::render(const binlog::StreamItem& item, const binlog::Change& change, size_t rule, TraceLine& line) {
  const binlog::TablePtr& table = item.transaction->rows.tables()[change.table].definition;
  emitter_.start_transaction(item);
  CompiledRule& compiled = emitter_.renderer().rule_for(rule, table);
  const Firing firing{&compiled, {change, walk_.ordinal()}};
  Standing& standing = line.standing;
  if (emitter_.render({&firing, 1}) == Outcome::Kind::filtered) {
    const std::string miss =
        miss_in_words(compiled.bound->config->trigger, compiled.filter.examine(change.before, change.after));
    standing = standing.fate == Fate::unknown ? Standing{Fate::unknown, standing.reason + "; as it is now, " + miss}
                                              : Standing{Fate::filtered, miss};
    return;
  }
  emitter_.put({});
  attempt_.queue.take(batch_, 1, attempt_.scheduler.now());
  const Outcome& outcome = batch_.output.outcomes.at(0);
  if (outcome.kind == Outcome::Kind::unsendable) {
    if (standing.fate != Fate::unknown) standing.reason = outcome.why->what();
    if (standing.fate != Fate::published) return;
    // Without `dead_letter`, the stream would have stopped at this row.
    standing.fate = attempt_.config.dead_letter.empty() ? Fate::unknown : Fate::dead_letter;
    if (standing.fate == Fate::dead_letter) address_dead_letter(outcome, line);
    return;
  }
  // Of a change of key, the first message is about the old key and the last about the new one.
  std::vector<sinks::Header> headers;
  const sinks::Message message =
      batch_.output.messages.at(key_.matches(table, change.before) ? 0 : outcome.messages - 1, headers);
  line.id = message.id;
  line.topic = message.topic;
  if (standing.fate != Fate::pending) confirm(item, outcome, line);
}

// The checkpoint counts the change as done, or cannot tell.
void Examiner::confirm(const binlog::StreamItem& item, const Outcome& outcome, TraceLine& line) {
  Standing& standing = line.standing;
  if (standing.fate == Fate::published && attempt_.config.sink.driver->refuses_messages) {
    standing = standing_at_sink({item.transaction->commit, line.table, outcome.ordinal}, outcome.rule->key,
                                checkpoint_->dead_letters);
  }
  if (standing.fate == Fate::dead_letter) {
    Outcome refused = outcome;
    refused.why = std::make_shared<const base::Fault>("", "");
    return address_dead_letter(refused, line);
  }
  if (find(line)) standing = {Fate::published};
  // The rule may have given the message another id at the time.
  if (standing.fate == Fate::unknown) line.id.clear();
}

void Examiner::address_dead_letter(const Outcome& outcome, TraceLine& line) {
  std::vector<std::string_view> cells;
  write_dead_letter(attempt_.config, outcome, batch_.output.row_of(outcome, cells), context_);
  std::vector<sinks::Header> headers;
  const sinks::Message letter = dead_letter_.at(0, headers);
  line.id = letter.id;
  line.topic = letter.topic;
  find(line);
}

// The outcome stands without the broker's word, so nothing that goes wrong here ends the trace.
bool Examiner::find(TraceLine& line) {
  const sinks::Options& sink = attempt_.config.sink;
  if (sink.driver->make_finder == nullptr) return false;
  std::string trouble;
  try {
    if (!finder_) finder_ = sink.driver->make_finder(sink);
    line.found = finder_->find(line.topic, line.id, line.time - kClockSkew,
                               base::Deadline(attempt_.stop, kLongestSearch).token());
  } catch (const base::Fault& fault) {
    trouble = fmt::format("{}; allow this user Read on that topic", fault.what());
  } catch (const base::Outage& outage) {
    if (attempt_.stop.stop_requested()) throw;
    trouble = outage.what();
  }
  if (!trouble.empty()) {
    spdlog::warn("cannot look for the message {}: {}", line.id, trouble);
    finder_.reset();
  } else if (!line.found && line.standing.reason.empty()) {
    line.standing.reason = "the topic no longer has it";
  }
  return line.found.has_value();
}

}  // namespace connector

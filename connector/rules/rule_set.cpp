#include "connector/rules/rule_set.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>

#include "connector/expression/columns.h"
#include "connector/rules/change_builder.h"
#include "connector/rules/compile.h"
#include "connector/rules/dead_letter.h"
#include "connector/rules/row_fault.h"
#include "connector/writeback/writeback_plan.h"

namespace connector {
namespace {

constexpr size_t kSparePlans = 256;

base::Fault unsendable(const RuleConfig& rule, std::string_view what, const base::Fault& fault) {
  return {fmt::format("{}: cannot send {}: {}", rule.origin, what, fault.what()), fault.fix()};
}

}  // namespace

RuleSet::RuleSet(const Config& config, Context context)
    : config_(config),
      context_(std::move(context)),
      own_savepoint_(own_savepoint(config.name)),
      relatives_(config, context_.fold_case, context_.source, context_.stop),
      writer_(context_.server_uuid, context_.replay, relatives_),
      net_changes_{binlog::NetChanges(spill_directory(config), binlog::NetChanges::Deletes::undo),
                   binlog::NetChanges(spill_directory(config), binlog::NetChanges::Deletes::tidy)} {}

bool RuleSet::captures(const binlog::TableName& table) const {
  return connector::captures(config_, table, context_.fold_case);
}

bool RuleSet::captures_in(std::string_view database) const {
  const auto includes = [&](const Include& each) { return each.table.matches_database(database, context_.fold_case); };
  return std::ranges::any_of(config_.rules, [&](const RuleConfig& rule) {
    return rule.tables.reaches(database, context_.fold_case) || std::ranges::any_of(rule.includes, includes);
  });
}

void RuleSet::validate(std::span<const binlog::TablePtr> tables,
                       std::span<const binlog::SchemaChange> at_resume) const {
  validate_rules(config_, tables, at_resume, context_.fold_case);
}

void RuleSet::render(const binlog::Transaction& transaction, const binlog::Position& before, const RowCounts& done,
                     Output& output, const PartHandler& on_part) {
  writer_.begin(transaction.commit, &before, output.messages);
  relatives_.begin(&transaction);
  start(transaction, done);
  size_t earlier_bytes = output.bytes();
  while (const binlog::Change* change = cursor_.next()) {
    if (context_.stop.stop_requested()) throw base::Stopped();
    if (output.bytes() >= earlier_bytes + kPartBytes) {
      on_part(counts(done));
      earlier_bytes = 0;
    }
    render_change(*change, output);
  }
  for (const binlog::TableName& table : transaction.truncated) render_truncate(table, transaction.commit);
}

void RuleSet::render_scanned(size_t rule_index, const binlog::TablePtr& table, const binlog::Row& row, Output& output) {
  Rule& rule = scanned_rule(rule_index, table);
  if (!rule.filter.passes_scanned(row)) return;
  relatives_.begin(nullptr);
  send(rule, {.after = row}, 0, output, [&] { rule.layout->write_scanned(row, writer_); });
}

bool RuleSet::passes_scanned(size_t rule_index, const binlog::TablePtr& table, const binlog::Row& row) {
  return scanned_rule(rule_index, table).filter.passes_scanned(row);
}

Rule& RuleSet::scanned_rule(size_t rule_index, const binlog::TablePtr& table) {
  forget_unused_plans();
  return *std::ranges::find(plan_for(table).rules, &config_.rules[rule_index], &Rule::config);
}

void RuleSet::refuse(const std::string& id, const base::Fault& fault) { writer_.refuse(id, fault); }

RuleSet::Plan& RuleSet::plan_for(const binlog::TablePtr& table) {
  if (const auto found = plans_.find(table.get()); found != plans_.end()) return found->second;
  try {
    std::vector<base::ConfigError> doubts;
    Plan plan{table, compile_rules(config_, *table, context_.fold_case, doubts)};
    // As when a replay reads rows from before an ENUM got a label.
    for (const base::ConfigError& doubt : doubts) spdlog::warn("{} in the rows now being read", doubt.what());
    return plans_.emplace(table.get(), std::move(plan)).first->second;
  } catch (const base::ConfigError& error) {
    throw base::Fault(
        error.what(),
        fmt::format("make the rule fit the table as it is in that transaction, and run again ({})", error.fix()));
  }
}

// Keeps the plans to about twice the definitions that are still in use, at a constant cost for each new one.
void RuleSet::forget_unused_plans() {
  if (plans_.size() < 2 * plans_kept_ + kSparePlans) return;
  std::erase_if(plans_, [](const auto& entry) { return entry.second.table.use_count() == 1; });
  plans_kept_ = plans_.size();
}

void RuleSet::start(const binlog::Transaction& transaction, const RowCounts& done) {
  forget_unused_plans();
  progress_.clear();
  for (auto& flags : needs_net_) flags.assign(transaction.rows.tables().size(), false);
  // What a trigger writes to other tables along with our mark is still the application's.
  const bool ours = std::ranges::count(transaction.savepoints, own_savepoint_) > 0;
  for (const binlog::RowLog::Table& table : transaction.rows.tables()) {
    const auto counted = done.find(table.definition->name);
    Progress progress{.plan = &plan_for(table.definition), .done = counted == done.end() ? 0 : counted->second};
    for (const Rule& rule : progress.plan->rules) {
      if (!rule.config->is_changes()) needs_net_[static_cast<size_t>(rule.config->kind)][progress_.size()] = true;
      progress.own_write |= ours && rule.config->writes_back();
    }
    progress_.push_back(progress);
  }
  for (size_t kind = 0; kind < net_changes_.size(); ++kind) {
    net_changes_[kind].open(transaction.rows, needs_net_[kind], context_.stop);
  }
  cursor_.open(transaction.rows);
}

void RuleSet::render_change(const binlog::Change& change, Output& output) {
  Progress& table = progress_[change.table];
  const auto net = [&](size_t kind) {
    return needs_net_[kind][change.table] ? net_changes_[kind].next(change) : std::nullopt;
  };
  const std::optional<binlog::Change> by_kind[] = {net(0), net(1), change};
  const uint64_t ordinal = table.seen++;
  const bool repeat = ordinal < table.done;
  if (repeat && !looks_at_repeats()) return;
  for (Rule& rule : table.plan->rules) {
    const auto& seen = by_kind[static_cast<size_t>(rule.config->kind)];
    if (!seen || (table.own_write && !rule.config->is_changes())) continue;
    if (!rule.filter.passes(seen->before, seen->after)) {
      note_outbox_update(rule, *seen);
      continue;
    }
    if (watcher_ && !rule.config->is_changes()) {
      watcher_(rule.config - config_.rules.data(), seen->after ? seen->after : seen->before);
    }
    if (!repeat) send(rule, *seen, ordinal, output, [&] { rule.layout->write(*seen, ordinal, writer_); });
  }
}

template <typename Write>
void RuleSet::send(const Rule& rule, const binlog::Change& change, uint64_t ordinal, Output& output,
                   const Write& write) {
  const binlog::Row& row = change.after ? change.after : change.before;
  const size_t earlier_messages = output.messages.size();
  try {
    write();
  } catch (const RowFault& fault) {
    if (config_.dead_letter.empty()) throw unsendable(*rule.config, describe_row(row), fault);
    spdlog::warn("{}; it goes to {}", unsendable(*rule.config, describe_row(row), fault).what(), config_.dead_letter);
    output.messages.truncate(earlier_messages);
    write_dead_letter(config_, *rule.config, row, ordinal, fault.what(), writer_);
    ++output.dead_letters;
    return;
  } catch (const base::Fault& fault) {
    throw unsendable(*rule.config, describe_row(row), fault);
  }
  if (rule.config->mark_sent && change.after)
    output.marks.add(rule.config->identity, row, false, rule.unchanged_for_mark);
  output.tally.add(rule.config - config_.rules.data(), output.messages.size() - earlier_messages);
}

// An outbox's row that changes after it was sent usually means that a message is missing.
void RuleSet::note_outbox_update(const Rule& rule, const binlog::Change& change) {
  const RuleConfig& config = *rule.config;
  if (config.kind != RuleConfig::Kind::outbox || config.on.update || config.writes_back()) return;
  if (!change.before || !change.after || !std::has_single_bit(++outbox_updates_)) return;
  spdlog::warn("{}: an update of {} sends nothing, as an outbox sends inserts ({} so far)", config.origin,
               describe_row(change.after), outbox_updates_);
}

void RuleSet::render_truncate(const binlog::TableName& table, const binlog::Commit& commit) {
  const auto rule = std::ranges::find_if(config_.rules, [&](const RuleConfig& each) {
    return each.is_changes() && each.tables.matches(table, context_.fold_case);
  });
  if (rule == config_.rules.end()) return;
  try {
    ChangeBuilder(config_, *rule, {table}, {}).write_truncate(commit.start.offset, writer_);
  } catch (const base::Fault& fault) {
    throw unsendable(*rule, "the TRUNCATE of " + table.text(), fault);
  }
}

RowCounts RuleSet::counts(RowCounts done) const {
  for (const Progress& table : progress_) done[table.plan->table->name] = std::max(table.seen, table.done);
  return done;
}

}  // namespace connector

#include "connector/rules/rule_set.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "connector/rules/change_layout.h"
#include "connector/rules/columns.h"
#include "connector/rules/compile.h"

namespace connector {
namespace {

constexpr size_t kSparePlans = 256;

binlog::Fault unsendable(const RuleConfig& rule, std::string_view what, const binlog::Fault& fault) {
  return {fmt::format("{}: cannot send {}: {}", rule.origin, what, fault.what()), fault.fix()};
}

}  // namespace

RuleSet::RuleSet(const Config& config, Context context)
    : config_(config),
      context_(std::move(context)),
      writer_(context_.server_uuid, context_.replay),
      net_changes_(context_.spill_directory) {}

bool RuleSet::captures(const binlog::TableName& table) const {
  return std::ranges::any_of(config_.rules,
                             [&](const RuleConfig& rule) { return rule.tables.matches(table, context_.fold_case); });
}

bool RuleSet::captures_in(std::string_view database) const {
  return std::ranges::any_of(config_.rules,
                             [&](const RuleConfig& rule) { return rule.tables.reaches(database, context_.fold_case); });
}

void RuleSet::validate(std::span<const binlog::TablePtr> tables, std::span<const binlog::ShapeChange> at_resume) const {
  validate_rules(config_, tables, at_resume, context_.fold_case);
}

void RuleSet::render(const binlog::Transaction& transaction, const binlog::Position& before, const RowCounts& done,
                     Output& output, const PartHandler& on_part) {
  writer_.begin(transaction.commit, &before, output.messages);
  start(transaction, done);
  size_t earlier_bytes = output.messages.bytes();
  while (const binlog::Change* change = cursor_.next()) {
    if (context_.stop.stop_requested()) throw binlog::Outage("stopped while reading a transaction");
    if (output.messages.bytes() >= earlier_bytes + kPartBytes) {
      on_part(counts(done));
      earlier_bytes = 0;
    }
    render_change(*change);
  }
  for (const binlog::TableName& table : transaction.truncated) render_truncate(table, transaction.commit);
}

void RuleSet::render_scanned(size_t rule_index, const binlog::TablePtr& table, const binlog::Row& row,
                             const binlog::Commit& at, Output& output) {
  forget_unused_plans();
  writer_.begin(at, nullptr, output.messages);
  for (Rule& rule : plan_for(table).rules) {
    try {
      if (rule.config == &config_.rules[rule_index] && rule.filter.passes_scanned(row)) {
        rule.layout->write_scanned(row, writer_);
      }
    } catch (const binlog::Fault& fault) {
      throw unsendable(*rule.config, describe_row(row) + " in a scan", fault);
    }
  }
}

void RuleSet::refuse(const std::string& id, const binlog::Fault& fault) { writer_.refuse(id, fault); }

RuleSet::Plan& RuleSet::plan_for(const binlog::TablePtr& table) {
  if (const auto found = plans_.find(table.get()); found != plans_.end()) return found->second;
  try {
    std::vector<ConfigError> doubts;
    Plan plan{table, compile_rules(config_, *table, context_.fold_case, doubts)};
    // As when a replay reads rows from before an ENUM got a label.
    for (const ConfigError& doubt : doubts) spdlog::warn("{} in the rows now being read", doubt.what());
    return plans_.emplace(table.get(), std::move(plan)).first->second;
  } catch (const ConfigError& error) {
    throw binlog::Fault(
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
  needs_net_.clear();
  for (const binlog::RowLog::Table& table : transaction.rows.tables()) {
    Plan& plan = plan_for(table.definition);
    const auto counted = done.find(table.definition->name);
    progress_.push_back({.plan = &plan, .done = counted == done.end() ? 0 : counted->second});
    needs_net_.push_back(std::ranges::any_of(plan.rules, [](const Rule& rule) { return rule.config->as_committed; }));
  }
  net_changes_.open(transaction.rows, needs_net_, context_.stop);
  cursor_.open(transaction.rows);
}

void RuleSet::render_change(const binlog::Change& change) {
  Progress& table = progress_[change.table];
  const auto net = needs_net_[change.table] ? net_changes_.next(change) : std::nullopt;
  const uint64_t ordinal = table.seen++;
  const bool repeat = ordinal < table.done;
  if (repeat && !looks_at_repeats()) return;
  for (Rule& rule : table.plan->rules) {
    if (rule.config->as_committed && !net) continue;
    const binlog::Change& seen = rule.config->as_committed ? *net : change;
    try {
      if (!rule.filter.passes(seen.before, seen.after)) continue;
      if (watcher_ && rule.config->body == RuleConfig::Body::fields) {
        watcher_(rule.config - config_.rules.data(), seen.after ? seen.after : seen.before);
      }
      if (!repeat) rule.layout->write(seen, ordinal, writer_);
    } catch (const binlog::Fault& fault) {
      throw unsendable(*rule.config, describe_row(seen.after ? seen.after : seen.before), fault);
    }
  }
}

void RuleSet::render_truncate(const binlog::TableName& table, const binlog::Commit& commit) {
  const auto rule = std::ranges::find_if(config_.rules, [&](const RuleConfig& each) {
    return each.body != RuleConfig::Body::fields && each.tables.matches(table, context_.fold_case);
  });
  if (rule == config_.rules.end()) return;
  try {
    ChangeLayout(config_, *rule, {table}, {}).write_truncate(commit.start.offset, writer_);
  } catch (const binlog::Fault& fault) {
    throw unsendable(*rule, "the TRUNCATE of " + table.text(), fault);
  }
}

RowCounts RuleSet::counts(RowCounts done) const {
  for (const Progress& table : progress_) done[table.plan->table->name] = std::max(table.seen, table.done);
  return done;
}

}  // namespace connector

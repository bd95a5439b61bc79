#include "connector/rules/renderer.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>

#include "base/assert.h"
#include "connector/format/columns.h"
#include "connector/format/unsendable.h"
#include "connector/rules/compile.h"

namespace connector {
namespace {

constexpr size_t kSparePlans = 256;

}  // namespace

Renderer::Renderer(const Config& config, const Identities& identities, const SharedAliases& aliases, Options options)
    : config_(config),
      identities_(identities),
      shared_aliases_(aliases),
      naming_{&config, aliases.get(), options.fold_case, options.known},
      validated_at_(options.validated_at),
      context_(std::move(options.server_uuid), std::move(options.replay)) {}

Renderer::TablePlan& Renderer::plan_for(const binlog::TablePtr& table) {
  if (const auto found = plans_.find(table.get()); found != plans_.end()) return found->second;
  try {
    std::vector<base::ConfigError> doubts;
    TablePlan plan{table, compile_rules(naming_, identities_, table, doubts)};
    // A start now would refuse the rule, which has fallen silent.
    if (!doubts.empty() && context_.commit().time() > validated_at_) throw base::ConfigError(doubts.front());
    // As when a replay reads rows from before an ENUM got a label.
    for (const base::ConfigError& doubt : doubts) spdlog::warn("{} in the rows now being read", doubt.what());
    return plans_.emplace(table.get(), std::move(plan)).first->second;
  } catch (const base::ConfigError& error) {
    throw error.reworded(
        error.what(),
        fmt::format("make the rule fit the table as it is in that transaction, and run again ({})", error.fix()));
  }
}

CompiledRule& Renderer::rule_for(size_t index, const binlog::TablePtr& table) {
  std::vector<CompiledRule>& rules = plan_for(table).rules;
  const auto found = std::ranges::find(rules, index, [](const CompiledRule& rule) { return rule.bound->index; });
  ASSERT_HOLDS(found != rules.end());
  return *found;
}

// Keeps the plans to about twice the definitions that are still in use, at a constant cost for each new one.
void Renderer::forget_unused_plans() {
  if (!shared_aliases_.is_current(naming_.aliases)) {
    naming_.aliases = shared_aliases_.get();
    plans_.clear();
  }
  if (plans_.size() < 2 * plans_kept_ + kSparePlans) return;
  std::erase_if(plans_, [](const auto& entry) {
    const TablePlan& plan = entry.second;
    return std::cmp_equal(plan.table.use_count(), 1 + plan.rules.size());
  });
  plans_kept_ = plans_.size();
}

void Renderer::begin(const binlog::Commit& commit, const binlog::Position* before, Output& output) {
  context_.begin(commit, before, output.messages);
  output_ = &output;
}

Outcome::Kind Renderer::render(CompiledRule& rule, const Occasion& occasion, std::span<const IncludedRows> included) {
  if (const auto& replay = context_.replay()) {
    std::optional<uint64_t> ordinal;
    if (occasion.cause == Cause::log) ordinal = occasion.ordinal;
    if (!replay->passes(rule.bound->index, rule.bound->table->name, ordinal, naming_.fold_case))
      return Outcome::Kind::filtered;
  }
  if (!rule.fires(occasion)) {
    note_outbox_update(*rule.bound, occasion);
    return Outcome::Kind::filtered;
  }
  const binlog::Change& change = occasion.change;
  Outcome outcome{
      .cause = occasion.cause,
      .row_remains = static_cast<bool>(change.after),
      .changes_key = change.before && change.after && differs_in(rule.bound->change_key, change.before, change.after),
      .ordinal = occasion.ordinal,
      .resend = occasion.resend};
  sinks::Batch& messages = output_->messages;
  const size_t earlier = messages.size();
  try {
    rule.filter.require_answer();
    rule.builder->build(occasion, included, context_);
    outcome.messages = messages.size() - earlier;
    if (outcome.messages == 0) return Outcome::Kind::filtered;  // by a replay, or as a dropped delete
  } catch (const Unsendable& reason) {
    messages.truncate(earlier);
    outcome.kind = Outcome::Kind::unsendable;
    outcome.why = std::make_shared<const base::Fault>(reason.what(), "");
  } catch (const UnregisteredSchema&) {
    messages.truncate(earlier);
    throw;
  } catch (const base::Fault& fault) {
    throw cannot_send(*rule.bound, occasion.row(), fault);
  }
  output_->add(std::move(outcome), rule.bound, occasion.row());
  return output_->outcomes.back().kind;
}

void Renderer::render_truncate(const binlog::TableName& table) {
  const RuleConfig* rule = changes_rule_for(config_, table, naming_.fold_case);
  ASSERT_HOLDS(rule != nullptr);
  const size_t index = rule - config_.rules.data();
  if (context_.replay() && !context_.replay()->passes(index, table, std::nullopt, naming_.fold_case)) return;
  const auto bound = std::make_shared<const BoundRule>(
      BoundRule{index, rule, std::make_shared<const binlog::TableDef>(describe_emptied(*rule, table))});
  const size_t earlier = output_->messages.size();
  const RuleTable named(naming_, *rule, *bound->table);
  // It outlasts an UnregisteredSchema, which points into it.
  if (!truncation_ || truncation_->first->table->name != table)
    truncation_.emplace(bound, std::make_unique<ChangeBuilder>(
                                   named, bound->table->columns.empty() ? RecordField() : compile_shown_row(named)));
  truncation_->second->build_truncate(context_);
  truncation_.reset();
  if (output_->messages.size() > earlier) output_->add({.row_remains = false, .messages = 1}, bound, {});
}

// Only a schema needs more of a `t`'s table than its name.
binlog::TableDef Renderer::describe_emptied(const RuleConfig& rule, const binlog::TableName& table) const {
  const bool needs_columns = has_schema(rule.encoding.value);
  const binlog::SchemaPtr known = needs_columns && naming_.known != nullptr ? naming_.known->find(table) : nullptr;
  if (!rule.transforms.flatten && (known || !needs_columns))
    return known ? describe_table(table, *known) : binlog::TableDef{table};
  throw base::Fault(fmt::format("{}: {} has lost its rows, and {}", rule.origin, table.text(),
                                rule.transforms.flatten ? "a flattened message cannot say so"
                                                        : "the schema for its `t` message is not known"),
                    "set truncate = false, and remove those rows at the consumers");
}

// An outbox's row that changes after it was sent usually means that a message is missing.
void Renderer::note_outbox_update(const BoundRule& bound, const Occasion& occasion) {
  const RuleConfig& rule = *bound.config;
  if (rule.kind != RuleConfig::Kind::outbox || rule.trigger.on.update || rule.writes_back()) return;
  if (!occasion.change.before || !occasion.change.after || !std::has_single_bit(++outbox_updates_)) return;
  spdlog::warn("{}: an update of {} sends nothing, as an outbox sends inserts ({} so far)", rule.origin,
               describe_row(occasion.row(), bound.hidden_key), outbox_updates_);
}

base::Fault cannot_send(const BoundRule& rule, const binlog::Row& row, const base::Fault& why) {
  return why.reworded(
      fmt::format("{}: cannot send {}: {}", rule.config->origin, describe_row(row, rule.hidden_key), why.what()),
      why.fix());
}

}  // namespace connector

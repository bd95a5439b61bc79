#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "connector/rules/change_builder.h"
#include "connector/rules/replay_filter.h"
#include "connector/rules/shared_aliases.h"

namespace connector {

// Turns rows into messages, with one outcome for each row and rule. It does no I/O, and calls nobody back.
// It borrows `config`, `identities` and `aliases`. One thread.
class Renderer {
 public:
  struct Options {
    std::string server_uuid;
    bool fold_case = false;                             // the server's lower_case_table_names != 0
    std::optional<ReplayFilter> replay;                 // events get the header `replay`
    base::Instant validated_at = base::Instant::max();  // when the rules were seen to fit the tables
    const KnownTables* known = nullptr;                 // borrowed
  };

  // The rules that match one definition of a table, in the config's order.
  struct TablePlan {
    binlog::TablePtr table;  // keeps its address from being used again
    std::vector<CompiledRule> rules;
  };

  Renderer(const Config& config, const Identities& identities, const SharedAliases& aliases, Options options);

  // Call these after `begin`. They last until `forget_unused_plans`. They throw Fault if a rule does not fit the table.
  TablePlan& plan_for(const binlog::TablePtr& table);
  // `index` is into Config::rules, and that rule matches the table.
  CompiledRule& rule_for(size_t index, const binlog::TablePtr& table);
  // Also forgets those that a rename has outdated.
  void forget_unused_plans();

  // Starts on the rows of one transaction, or on those that were selected at the time of `commit`; these have no
  // position `before`. Borrows all three until the next call.
  void begin(const binlog::Commit& commit, const binlog::Position* before, Output& output);
  // Adds the row's messages and its outcome to the output. `included` is as MessageBuilder::build wants it; a rule that
  // does not fire needs none. Throws Fault, naming the rule and the row, if no row like this can be sent.
  // After an UnregisteredSchema, from either of these, call it again.
  Outcome::Kind render(CompiledRule& rule, const Occasion& occasion, std::span<const IncludedRows> included = {});
  // For a table that a [[changes]] matches.
  void render_truncate(const binlog::TableName& table);

 private:
  binlog::TableDef describe_emptied(const RuleConfig& rule, const binlog::TableName& table) const;
  void note_outbox_update(const BoundRule& bound, const Occasion& occasion);

  const Config& config_;
  const Identities& identities_;
  const SharedAliases& shared_aliases_;
  Naming naming_;  // that of the plans
  base::Instant validated_at_;
  std::unordered_map<const binlog::TableDef*, TablePlan> plans_;
  size_t plans_kept_ = 0;
  RenderContext context_;
  Output* output_ = nullptr;
  std::optional<std::pair<std::shared_ptr<const BoundRule>, std::unique_ptr<ChangeBuilder>>> truncation_;
  uint64_t outbox_updates_ = 0;
};

// The stop for a row that cannot be sent.
base::Fault cannot_send(const BoundRule& rule, const binlog::Row& row, const base::Fault& why);

}  // namespace connector

#include "connector/tables/cascades.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.h"
#include "binlog/value/identity.h"
#include "connector/binding/filter.h"

namespace connector {
namespace {

using binlog::ForeignKey;
using binlog::TableName;
using Action = ForeignKey::Action;

constexpr size_t kDeepestCascade = 15;  // InnoDB's limit
constexpr const char* kAccept = R"(add unlogged = ["cascades"] to the rule, to accept that)";

bool has_column(const std::vector<std::string>& columns, const std::string& column) {
  return std::ranges::count(columns, base::lower_case(column),
                            [](const std::string& each) { return base::lower_case(each); }) > 0;
}

// Ignores the keys' names, since the log lacks those that the server chooses.
bool is_same_key(const ForeignKey& a, const ForeignKey& b) {
  return a.table == b.table && a.parent == b.parent && a.on_delete == b.on_delete && a.on_update == b.on_update &&
         std::ranges::all_of(a.columns, [&](const std::string& column) { return has_column(b.columns, column); });
}

bool has_chosen_name(const std::string& name) { return name.empty() || name.find("_ibfk_") != std::string::npos; }

std::string describe(const ForeignKey& key) {
  return fmt::format("the foreign key {}{}of {} ({}) to {}", key.name, key.name.empty() ? "" : " ", key.table.text(),
                     fmt::join(key.columns, ", "), key.parent.text());
}

}  // namespace

Cascades::Cascades(const WatchOptions& options, std::vector<ForeignKey> keys, ReadKeys read_keys)
    : options_(options), read_keys_(std::move(read_keys)), keys_(std::move(keys)) {
  plan_watches();
}

const RuleConfig* Cascades::misled_rule(const ForeignKey& key, Cause cause) const {
  const Action action = cause == Cause::parent_deleted ? key.on_delete : key.on_update;
  if (action == Action::none) return nullptr;
  const bool fold_case = options_.fold_case;
  const auto is_misled = [&](const RuleConfig& rule) {
    const Trigger::Operations& on = rule.trigger.on;
    const auto is_left_out = [&](const Include& include) {
      return include.table.matches(key.table, fold_case) &&
             (!include.one || rule.tables.matches(key.parent, fold_case));
    };
    if (cause == Cause::parent_deleted && on.remove && std::ranges::any_of(rule.includes, is_left_out)) return true;
    if (!rule.tables.matches(key.table, fold_case)) return false;
    if (cause == Cause::parent_deleted && action == Action::cascade) return on.remove;
    const std::vector<std::string> deciding = deciding_columns(rule.trigger);
    const auto is_on_key = [&](const std::string& column) { return has_column(key.columns, column); };
    return on.update && (deciding.empty() || std::ranges::any_of(deciding, is_on_key));
  };
  for (const RuleConfig& rule : options_.config.rules) {
    if (!rule.unlogged.cascades && is_misled(rule)) return &rule;
  }
  return nullptr;
}

std::optional<base::ConfigError> Cascades::refusal_of(const ForeignKey& key) const {
  const RuleConfig* rule = misled_rule(key, Cause::parent_deleted);
  if (rule == nullptr) return std::nullopt;
  return base::ConfigError(
      fmt::format("{}: {} has ON DELETE {}, and the log does not show the rows that it changes", rule->origin,
                  describe(key), key.on_delete == Action::cascade ? "CASCADE" : "SET NULL"),
      fmt::format("have the application change those rows, and drop that clause; or {}", kAccept));
}

bool Cascades::add(const ForeignKey& key) {
  if (key.on_delete == Action::none && key.on_update == Action::none) return false;
  if (std::ranges::any_of(keys_, [&](const ForeignKey& known) { return is_same_key(known, key); })) return false;
  keys_.push_back(key);
  return true;
}

bool Cascades::look_up(std::span<const TableName> tables) {
  bool has_changed = false;
  std::set<TableName> asked(tables.begin(), tables.end());
  for (std::vector<TableName> next(tables.begin(), tables.end()); !next.empty();) {
    for (const ForeignKey& key : read_keys_(std::exchange(next, {}))) {
      has_changed |= add(key);
      if (key.on_update != Action::none && asked.insert(key.parent).second) next.push_back(key.parent);
      if (const auto refusal = refusal_of(key)) options_.refuse(*refusal);
    }
  }
  if (has_changed) plan_watches();
  return has_changed;
}

void Cascades::rename(const binlog::Effect& effect) {
  for (ForeignKey& key : keys_) {
    const auto rename_columns = [&](const TableName& table, std::vector<std::string>& columns) {
      for (std::string& column : columns) {
        const auto found =
            std::ranges::find(effect.renamed_columns, base::lower_case(column), &binlog::ColumnRename::from);
        if (found != effect.renamed_columns.end() && found->table == table) column = found->to;
      }
    };
    rename_columns(key.table, key.columns);
    rename_columns(key.parent, key.parent_columns);
  }
  for (const auto& [from, to] : effect.successions) {
    if (!to) std::erase_if(keys_, [&, &dropped = from](const ForeignKey& key) { return key.table == dropped; });
    for (ForeignKey& key : keys_) {
      if (to && key.table == from) key.table = *to;
      if (to && key.parent == from) key.parent = *to;
    }
  }
  std::erase_if(keys_, [&](const ForeignKey& key) {
    return std::ranges::count(effect.dropped_databases, key.table.database) > 0;
  });
}

void Cascades::drop(const TableName& table, const std::string& name) {
  const auto is_named = [&](const ForeignKey& key) { return key.table == table && key.name == name; };
  const auto is_in_doubt = [&](const ForeignKey& key) { return key.table == table && has_chosen_name(key.name); };
  if (std::erase_if(keys_, is_named) > 0 || !has_chosen_name(name) || std::ranges::none_of(keys_, is_in_doubt)) return;
  const std::vector<ForeignKey> today = read_keys_({&table, 1});
  std::erase_if(keys_, [&](const ForeignKey& key) {
    return is_in_doubt(key) && std::ranges::none_of(today, [&](const auto& each) { return is_same_key(each, key); });
  });
}

bool Cascades::follow(const binlog::Effect& effect, bool is_skipped) {
  if (effect.successions.empty() && effect.renamed_columns.empty() && effect.dropped_databases.empty() &&
      effect.added_foreign_keys.empty() && effect.dropped_foreign_keys.empty())
    return false;
  const std::vector<ForeignKey> before = keys_;
  rename(effect);
  for (const auto& [table, name] : effect.dropped_foreign_keys) drop(table, name);
  for (const ForeignKey& key : effect.added_foreign_keys) add(key);
  const bool has_changed = keys_ != before;
  plan_watches();
  if (is_skipped) return has_changed;

  for (const ForeignKey& key : keys_) {
    const bool is_new =
        std::ranges::count(effect.successions, key.table, &binlog::Succession::to) > 0 ||
        std::ranges::any_of(effect.added_foreign_keys, [&](const auto& each) { return is_same_key(each, key); });
    if (const auto refusal = is_new ? refusal_of(key) : std::nullopt)
      options_.refuse(base::Fault(
          refusal->what(),
          fmt::format("drop the key, and pass this statement with `aftercommit offset CONFIG skip`; or {}", kAccept)));
  }
  return has_changed;
}

void Cascades::plan_watches() {
  watches_.clear();
  parents_.clear();
  if (options_.purpose != WatchOptions::Purpose::run) return;
  for (const ForeignKey& key : keys_) {
    if (const RuleConfig* rule = misled_rule(key, Cause::parent_updated)) watch_parent(key, {{}, &key, rule}, 1);
  }
}

void Cascades::watch_parent(const ForeignKey& link, Watch watch, size_t depth) {
  // InnoDB refuses an update that would cascade into its own table.
  if (link.parent == link.table || link.parent == watch.key->table || depth > kDeepestCascade) return;
  watch.columns = link.parent_columns;
  const auto [first, end] = watches_.equal_range(link.parent);
  if (std::any_of(first, end, [&](const auto& known) { return known.second.columns == watch.columns; })) return;
  watches_.emplace(link.parent, watch);
  parents_.insert(link.parent);

  const auto is_referenced = [&](const std::string& column) {
    return link.parent_columns.empty() || has_column(link.parent_columns, column);
  };
  for (const ForeignKey& further : keys_) {
    if (further.table == link.parent && further.on_update != Action::none &&
        std::ranges::any_of(further.columns, is_referenced))
      watch_parent(further, watch, depth + 1);
  }
}

void Cascades::check_rows(const binlog::Transaction& transaction) {
  const auto& tables = transaction.rows.tables();
  for (size_t index = 0; index < tables.size() && !watches_.empty(); ++index) {
    if (tables[index].only_inserts) continue;
    const binlog::TableDef& table = *tables[index].definition;
    for (auto [entry, end] = watches_.equal_range(table.name); entry != end; ++entry) {
      const Watch& watch = entry->second;
      std::vector<size_t> columns = watch.columns.empty() ? table.key : std::vector<size_t>();
      for (const std::string& name : watch.columns) {
        if (const auto column = table.find(name)) columns.push_back(*column);
      }
      cursor_.open(transaction.rows);
      while (const binlog::Change* change = cursor_.next()) {
        if (change->table != index || !change->before || !change->after) continue;
        const auto is_kept = [&](size_t column) { return same_cell(change->before, change->after, column); };
        if (std::ranges::all_of(columns, is_kept)) continue;
        throw base::Fault(
            fmt::format("{}: a key of {} has changed, and {} cascades that to rows which the log does not show",
                        watch.rule->origin, table.name.text(), describe(*watch.key)),
            fmt::format("{}; a new `snapshot` condition sends those rows as they are now", kAccept));
      }
    }
  }
}

}  // namespace connector

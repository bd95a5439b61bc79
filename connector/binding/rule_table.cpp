#include "connector/binding/rule_table.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "binlog/client/session.h"
#include "binlog/sql/lexer.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

// One warning serves for all shards, threads and reconnects.
void warn_of_rename(const ColumnName& column, const binlog::TableDef& table, const std::string& now) {
  static std::mutex mutex;
  static std::set<std::string> warned;
  const std::scoped_lock lock(mutex);
  if (!warned.insert(column.name + '\0' + now).second) return;
  spdlog::warn(
      "{0}: following a rename of `{1}`, which is `{2}` in {3}; name the column as it will stay, and add the "
      "other name to `renamed`",
      column.origin, column.name, now, table.name.text());
}

}  // namespace

std::optional<size_t> RuleTable::try_find(const ColumnName& column) const {
  const std::vector<std::string> names = rule_->names_of(column.name);
  for (const std::string& name : names) {
    if (const auto index = table_->find(name)) return index;
  }
  std::set<size_t> renamed;
  for (const std::string& name : names) renamed.merge(naming_.aliases->renames.find(*table_, name));
  if (renamed.size() != 1) return std::nullopt;
  warn_of_rename(column, *table_, table_->columns[*renamed.begin()].name);
  return *renamed.begin();
}

size_t RuleTable::find(const ColumnName& column) const {
  const std::optional<size_t> index = try_find(column);
  return index ? *index : find_column(*table_, column);
}

ColumnName RuleTable::current(ColumnName column) const {
  column.name = table_->columns[find(column)].name;
  return column;
}

std::vector<Condition> RuleTable::current(std::vector<Condition> conditions) const {
  for (Condition& condition : conditions) condition.column = current(condition.column);
  return conditions;
}

std::string RuleTable::current_sql(const std::string& sql, const std::string& origin) const try {
  std::string result;
  const char* copied = sql.data();
  for (binlog::Lexer lexer({sql}, false); !lexer.done();) {
    const binlog::Token token = lexer.peek();
    if (token.is("SELECT")) return sql;
    if (!token.is_name()) {
      lexer.take();
      continue;
    }
    const std::string name = lexer.name();
    if (table_->find(name) || lexer.peek().is_any({"(", "."})) continue;
    const std::optional<size_t> column = try_find({name, origin});
    if (!column) continue;
    result.append(copied, token.raw.data()).append(binlog::quote_name(table_->columns[*column].name));
    copied = token.raw.data() + token.raw.size();
  }
  return result.append(copied, sql.data() + sql.size());
} catch (const binlog::Unreadable&) {
  return sql;  // the server will say what is wrong with it
}

std::vector<size_t> RuleTable::find_hidden(const std::string& column) const {
  std::vector<size_t> found;
  for (const std::string& name : rule_->names_of(column)) {
    std::ranges::copy(naming_.aliases->find(*table_, name), std::back_inserter(found));
    // The aliases know only the renames since the column was first hidden.
    if (!table_->find(name)) std::ranges::copy(naming_.aliases->renames.find(*table_, name), std::back_inserter(found));
  }
  return found;
}

std::vector<size_t> RuleTable::require_hidden(const ColumnName& column) const {
  std::vector<size_t> found = find_hidden(column.name);
  return found.empty() ? std::vector{find_column(*table_, column)} : found;
}

std::vector<size_t> RuleTable::hidden_by(const ExcludedColumn& excluded) const {
  const binlog::TablePattern& pattern = excluded.table;
  if (!naming_.aliases->matches(pattern, table_->name, naming_.fold_case)) return {};
  const bool is_required =
      pattern.matches(table_->name, naming_.fold_case) && !(rule_->is_changes() && pattern.has_wildcard());
  return is_required ? require_hidden(excluded.column) : find_hidden(excluded.column.name);
}

std::vector<size_t> RuleTable::hidden_columns() const {
  std::vector<size_t> columns;
  for (const ExcludedColumn& excluded : rule_->excluded)
    std::ranges::copy(hidden_by(excluded), std::back_inserter(columns));
  return columns;
}

bool RuleTable::matches(std::span<const ColumnRegex> regexes, size_t column) const {
  if (regexes.empty()) return false;
  std::vector<std::string> names;
  for (const std::string& synonym : rule_->names_of(table_->columns[column].name))
    std::ranges::copy(naming_.aliases->full_names(table_->name, synonym), std::back_inserter(names));
  return std::ranges::any_of(regexes, [&](const ColumnRegex& each) {
    return std::ranges::any_of(names, [&](const std::string& name) { return each.regex.matches(name); });
  });
}

binlog::TableDef RuleTable::declared() const {
  binlog::TableDef table = *table_;
  const binlog::SchemaPtr known =
      table.is_listed && naming_.known != nullptr ? naming_.known->find(table.name) : nullptr;
  if (known) apply_declarations(*known, table);
  return table;
}

std::optional<std::string> RuleTable::fact(std::string_view name) const {
  const binlog::TableName& table = table_->name;
  if (name == "@name") return naming_.config->name;
  if (name == "@database") return table.database;
  if (name == "@table") return table.table;
  if (name != "@logical_table") return std::nullopt;
  std::vector<binlog::TablePattern> patterns = rule_->tables.include;
  for (const Include& include : rule_->includes) patterns.push_back(include.table);
  const auto own =
      std::ranges::find_if(patterns, [&](const auto& each) { return each.matches(table, naming_.fold_case); });
  return (own == patterns.end() ? binlog::TablePattern() : *own).logical_table(table, naming_.fold_case);
}

}  // namespace connector

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/binding/known_tables.h"
#include "connector/config/config.h"
#include "connector/state/aliases.h"

namespace connector {

// What it takes to tell which column a name in the config means. It borrows `config` and `known`.
struct Naming {
  const Config* config = nullptr;
  std::shared_ptr<const Aliases> aliases;
  bool fold_case = false;              // the server's lower_case_table_names != 0
  const KnownTables* known = nullptr;  // may be null
};

// One definition of a table, as one rule names its columns: by their own names, by those in `renamed`, or by those that
// they have had elsewhere in the log. It borrows the rule and the definition. Any thread may read it.
class RuleTable {
 public:
  RuleTable(Naming naming, const RuleConfig& rule, const binlog::TableDef& table)
      : naming_(std::move(naming)), rule_(&rule), table_(&table) {}

  const Naming& naming() const { return naming_; }
  const RuleConfig& rule() const { return *rule_; }
  const binlog::TableDef& definition() const { return *table_; }
  const std::string& time_zone() const { return naming_.config->source.time_zone; }
  // The definition; one that came from the server's catalogue gains the declarations that the log's DDL has.
  binlog::TableDef declared() const;
  // Another table under the same rule, such as an included one.
  RuleTable other(const binlog::TableDef& table) const { return {naming_, *rule_, table}; }

  // Both warn, once, of a rename that they follow. The second throws ConfigError for a missing column.
  std::optional<size_t> try_find(const ColumnName& column) const;
  size_t find(const ColumnName& column) const;

  // These give each column its name in this definition. They throw as `find` does.
  ColumnName current(ColumnName column) const;
  std::vector<Condition> current(std::vector<Condition> conditions) const;
  // Renames the columns in an SQL condition. Unknown names stay, and so does all of a condition with a subquery.
  std::string current_sql(const std::string& sql, const std::string& origin) const;

  // All the columns that an exclusion or a mask may mean, under any of its names.
  std::vector<size_t> find_hidden(const std::string& column) const;
  // As `find_hidden`, but throws ConfigError if there is none, since a rename may have gone unseen.
  std::vector<size_t> require_hidden(const ColumnName& column) const;
  // The columns that one entry of `exclude` or `replace` hides here. The table may lack the column only if it matches
  // the entry by a former name, or by a wildcard in a [[changes]].
  std::vector<size_t> hidden_by(const ExcludedColumn& excluded) const;
  // The columns that any entry hides.
  std::vector<size_t> hidden_columns() const;
  // Whether any of the regular expressions matches a column, under any name that it or its table has had.
  bool matches(std::span<const ColumnRegex> regexes, size_t column) const;

  // The value of @name, @database, @table or @logical_table; empty for any other. `name` must be in lower case.
  std::optional<std::string> fact(std::string_view name) const;

 private:
  Naming naming_;
  const RuleConfig* rule_;
  const binlog::TableDef* table_;
};

}  // namespace connector

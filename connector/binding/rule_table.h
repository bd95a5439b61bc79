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

// What it takes to tell which column a name in the config means. It borrows `config` and `known`, which may be null.
struct Naming {
  const Config* config = nullptr;
  std::shared_ptr<const Aliases> aliases;
  bool fold_case = false;  // the server's lower_case_table_names != 0
  const KnownTables* known = nullptr;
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
  // The definition, with the declarations that the log has given its table where the catalogue has described it.
  binlog::TableDef declared() const;
  // Another table under the same rule, such as an included one.
  RuleTable other(const binlog::TableDef& table) const { return {naming_, *rule_, table}; }

  // Both warn, once, of a rename that they follow. The second throws ConfigError for a missing column.
  std::optional<size_t> try_find(const ColumnName& column) const;
  size_t find(const ColumnName& column) const;

  // These give each column its name in this definition. They throw as `find` does.
  ColumnName current(ColumnName column) const;
  std::vector<Condition> current(std::vector<Condition> conditions) const;
  // For an SQL condition. It leaves a name that it does not know, and all of a condition that has a subquery.
  std::string current_sql(const std::string& sql, const std::string& origin) const;

  // All the columns that an exclusion or a mask may mean, under any of its names.
  std::vector<size_t> find_hidden(const std::string& column) const;
  // The same. If there is none, a rename may have gone unseen: that is a ConfigError.
  std::vector<size_t> require_hidden(const ColumnName& column) const;
  // Those that one entry of the rule's `exclude` or `replace` hides here. A [[changes]] may miss its column where it
  // does not name the very table.
  std::vector<size_t> hidden_by(const ExcludedColumn& excluded) const;
  // Those that all entries hide.
  std::vector<size_t> hidden_columns() const;
  // Whether any of the regular expressions matches a column, under any name that it or its table has had.
  bool matches(std::span<const ColumnRegex> regexes, size_t column) const;

  // The value of @name, @database, @table or @logical_table, which is given in lower case; empty for any other.
  std::optional<std::string> fact(std::string_view name) const;

 private:
  Naming naming_;
  const RuleConfig* rule_;
  const binlog::TableDef* table_;
};

}  // namespace connector

#include "binlog/sql/dml.h"

#include <algorithm>

namespace binlog {
namespace {

struct Reference {
  TableName table;
  std::string alias;  // the table's own name if it has none
};
using References = std::vector<Reference>;

bool at_list_end(const Lexer& sql) {
  return sql.done() || sql.peek().is_any({";", "SET", "WHERE", "ORDER", "LIMIT", "GROUP", "HAVING", "UNION"});
}

bool at_derived_table(const Lexer& sql) {
  return sql.peek().is_any({"LATERAL", "JSON_TABLE"}) ||
         (sql.peek().is("(") && sql.peek_second().is_any({"SELECT", "WITH", "VALUES", "TABLE"}));
}

Reference read_reference(Lexer& sql) {
  Reference reference{sql.table_name()};
  if (sql.accept("PARTITION")) sql.skip();
  sql.accept("AS");
  const bool aliased = sql.peek().is_name() && !at_list_end(sql) &&
                       !sql.peek().is_any({"JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN", "ON",
                                           "USING", "USE", "IGNORE", "FORCE"});
  reference.alias = aliased ? sql.folded(sql.name()) : reference.table.table;
  return reference;
}

References read_references(Lexer& sql) {
  References references;
  size_t depth = 0;
  for (bool table_next = true; !at_list_end(sql);) {
    if (sql.peek().is(")") && depth-- == 0) break;
    if (!table_next) {
      if (sql.accept("FOR")) sql.take();  // an index hint's FOR JOIN or FOR ORDER BY
      table_next = sql.peek().is_any({",", "JOIN", "STRAIGHT_JOIN"});
      sql.skip();
    } else if (at_derived_table(sql)) {
      table_next = false;
    } else if (sql.accept("(")) {
      ++depth;
    } else if (!sql.accept_all({"{", "OJ"})) {
      references.push_back(read_reference(sql));
      table_next = false;
    }
  }
  return references;
}

std::vector<TableName> tables_of(const References& references) {
  std::vector<TableName> tables;
  for (const Reference& reference : references) tables.push_back(reference.table);
  return tables;
}

// `a`, `a.b` or `a.b.c`, less a closing `.*`.
std::vector<std::string> read_path(Lexer& sql) {
  std::vector<std::string> path{sql.name()};
  while (sql.accept(".") && !sql.accept("*")) path.push_back(sql.name());
  return path;
}

// Adds what `alias` or `database.alias` means; if that cannot be told, all that it could mean.
void add_target(const Lexer& sql, const std::vector<std::string>& path, const References& references,
                Targets& targets) {
  References named;
  std::ranges::copy_if(references, std::back_inserter(named), [&](const Reference& reference) {
    return reference.alias == sql.folded(path.back()) &&
           (path.size() == 1 || reference.table.database == sql.folded(path.front()));
  });
  for (const Reference& reference : named.empty() ? references : named) {
    if (std::ranges::count(targets.tables, reference.table) == 0) targets.tables.push_back(reference.table);
  }
}

Targets read_update(Lexer& sql) {
  const References references = read_references(sql);
  if (references.size() == 1) return {tables_of(references)};
  Targets targets;
  sql.expect("SET");
  do {
    std::vector<std::string> path = read_path(sql);
    if (path.size() == 1) {
      targets.columns.push_back({path.front(), tables_of(references)});
    } else {
      path.pop_back();
      add_target(sql, path, references, targets);
    }
    while (!sql.done() && !sql.peek().is_any({",", ";", "WHERE"})) sql.skip();
  } while (sql.accept(","));
  return targets;
}

Targets read_delete(Lexer& sql) {
  const bool from_first = sql.accept("FROM");
  Lexer single = sql;
  std::vector<std::vector<std::string>> paths;
  do {
    paths.push_back(read_path(sql));
  } while (sql.accept(","));
  if (!sql.accept(from_first ? "USING" : "FROM")) return {{single.table_name()}};
  const References references = read_references(sql);
  Targets targets;
  for (const auto& path : paths) add_target(sql, path, references, targets);
  return targets;
}

void skip_common_tables(Lexer& sql) {
  while (!sql.done() && !sql.peek().is_any({"UPDATE", "DELETE", "SELECT"})) sql.skip();
}

}  // namespace

bool at_dml(const Lexer& sql) {
  return sql.peek().is_any({"INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "SELECT", "DO"}) ||
         (sql.peek().is("LOAD") && sql.peek_second().is_any({"DATA", "XML"}));
}

Targets read_targets(Lexer& sql) {
  if (sql.accept("WITH")) skip_common_tables(sql);
  const Token verb = sql.take();
  while (sql.accept_any({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE"})) {
  }
  if (verb.is("UPDATE")) return read_update(sql);
  if (verb.is("DELETE")) {
    while (sql.accept_any({"QUICK", "LOW_PRIORITY", "IGNORE"})) {
    }
    return read_delete(sql);
  }
  if (verb.is("LOAD")) {
    while (!sql.done() && !sql.accept_all({"INTO", "TABLE"})) sql.take();
  } else if (verb.is_any({"INSERT", "REPLACE"})) {
    sql.accept("INTO");
  } else {
    return {};
  }
  return {{sql.table_name()}};
}

std::vector<TableName> read_from_list(Lexer& sql) { return tables_of(read_references(sql)); }

}  // namespace binlog

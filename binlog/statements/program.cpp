#include "binlog/statements/program.h"

#include <algorithm>
#include <array>

#include "base/letter_case.h"
#include "binlog/schema/catalog.h"
#include "binlog/schema/table_clauses.h"
#include "binlog/sql/dml.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

using Kind = Object::Kind;

Object object_named(Kind kind, TableName name) {
  if (kind != Kind::relation) name.table = base::lower_case(name.table);
  return {kind, std::move(name)};
}

// The events of the statement that starts here, if one that writes does. These words have other uses too.
unsigned events_at(const Lexer& sql, const Token& previous) {
  const Token& word = sql.peek();
  if (word.is("UPDATE")) return previous.is_any({"KEY", "FOR", "ON"}) ? 0 : kOnUpdate;
  if (word.is("DELETE")) return previous.is("ON") ? 0 : kOnDelete;
  if (!word.is_any({"INSERT", "REPLACE", "LOAD"}) || sql.peek_second().is_any({"(", "SELECT", "AS"})) return 0;
  return word.is("INSERT") ? kOnInsert : kOnInsert | kOnDelete;
}

void add_writes(Lexer sql, unsigned events, Program& program) {
  Targets targets = read_targets(sql);
  program.writes.push_back({std::move(targets.tables), "", events});
  for (LooseColumn& loose : targets.columns) program.writes.push_back({std::move(loose.tables), loose.column, events});
}

void add_name(Lexer& sql, const Token& previous, Program& program) {
  const bool keyword = sql.peek().is_any({"VALUE", "AGAINST", "COLUMNS", "ANY", "SOME"});
  const TableName name = sql.table_name();
  program.mentions.insert(name);
  if (previous.is("CALL")) {
    program.calls.insert(object_named(Kind::procedure, name));
  } else if (sql.peek().is("(") && !keyword && !previous.is_any({"AS", "TABLE", "WITH", "RECURSIVE"})) {
    // A table before a list of its columns looks like a call.
    const bool target =
        !program.writes.empty() && program.writes.back().tables == std::vector{name} &&
        previous.is_any({"INTO", "INSERT", "REPLACE", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"});
    if (!target) program.calls.insert(object_named(Kind::function, name));
  }
}

bool is_number(const Token& token) { return token.raw.find_first_not_of("0123456789") == std::string_view::npos; }

void read_body(Lexer& sql, Program& program) {
  try {
    for (Token previous; !sql.done();) {
      const Token token = sql.peek();
      if (const unsigned events = events_at(sql, previous)) add_writes(sql, events, program);
      if (token.is("UPDATE") && previous.is("KEY") && !program.writes.empty())
        program.writes.back().events |= kOnUpdate;
      if (token.is_name() && !is_number(token)) {
        add_name(sql, previous, program);
      } else {
        sql.take();
      }
      previous = token;
    }
  } catch (const Unreadable&) {
    program.understood = false;
  }
}

void read_sources(Lexer sql, Program& program) {
  while (!sql.done()) {
    if (!sql.take().is_any({"FROM", "TABLE"})) continue;
    // What follows the FROM of EXTRACT or TRIM need not read as tables.
    try {
      Lexer list = sql;
      std::ranges::move(read_from_list(list), std::back_inserter(program.sources));
    } catch (const Unreadable&) {
      continue;
    }
  }
}

void read_trigger_head(Lexer& sql, Object& trigger, Program& program) {
  sql.take();  // BEFORE or AFTER
  const Token event = sql.take();
  program.event = event.is("INSERT") ? kOnInsert : event.is("UPDATE") ? kOnUpdate : kOnDelete;
  sql.expect("ON");
  const bool qualified = sql.peek_second().is(".");
  program.table = sql.table_name();
  if (qualified) trigger.name.database = program.table.database;
  program.table.database = trigger.name.database;
}

std::optional<Kind> accept_kind(Lexer& sql) {
  if (sql.accept("TRIGGER")) return Kind::trigger;
  if (sql.accept("FUNCTION")) return Kind::function;
  if (sql.accept("PROCEDURE")) return Kind::procedure;
  return sql.accept("VIEW") ? std::optional(Kind::relation) : std::nullopt;
}

void skip_view_and_definer_options(Lexer& sql) {
  if (sql.accept_all({"ALGORITHM", "="})) sql.take();
  if (sql.accept_all({"DEFINER", "="})) {
    sql.take();
    if (sql.accept("@") || sql.peek().is("(")) sql.skip();
  }
  if (sql.accept_all({"SQL", "SECURITY"})) sql.take();
}

std::vector<ObjectChange> read_definition(Lexer& sql, bool has_xid) {
  const bool alters = sql.take().is("ALTER");
  const bool replaces = alters || sql.accept_all({"OR", "REPLACE"});
  skip_view_and_definer_options(sql);
  const std::optional<Kind> kind = accept_kind(sql);
  if (!kind || (alters && kind != Kind::relation)) return {};
  if (accept_condition(sql) && !has_xid) return {};
  Object object = object_named(*kind, sql.table_name());
  Program program;
  if (kind == Kind::trigger) read_trigger_head(sql, object, program);
  if (kind == Kind::relation) {
    read_sources(sql, program);
  } else {
    sql.use(object.name.database);
  }
  read_body(sql, program);
  return {{object, replaces, true, std::make_shared<const Program>(std::move(program))}};
}

std::vector<ObjectChange> read_drops(Lexer& sql, bool has_xid) {
  const std::optional<Kind> kind = accept_kind(sql);
  // IF EXISTS is logged even if there was nothing to drop.
  if (!kind || (accept_condition(sql) && !has_xid)) return {};
  std::vector<ObjectChange> changes;
  do {
    changes.push_back({object_named(*kind, sql.table_name()), true, false});
  } while (sql.accept(","));
  return changes;
}

void add_table_changes(const Effect& effect, std::vector<ObjectChange>& changes) {
  for (const auto& [from, to] : effect.successions) {
    changes.push_back(
        {{Kind::relation, from ? *from : *to}, from.has_value(), !from, nullptr, from ? to : std::nullopt});
  }
  for (const SchemaChange& change : effect.schemas) changes.push_back({{Kind::columns, change.table}});
  for (const std::string& database : effect.dropped_databases)
    changes.push_back({{Kind::database, {database}}, true, false});
}

}  // namespace

std::string Object::text() const {
  constexpr std::array kWords{"the database ", "", "the columns of ", "the trigger ", "the function ",
                              "the procedure "};
  return kWords.at(static_cast<size_t>(kind)) + name.text();
}

Program read_program(const Statement& statement, bool fold_case) {
  Lexer sql(statement, fold_case);
  Program program;
  read_body(sql, program);
  return program;
}

std::vector<ObjectChange> read_object_changes(const Statement& statement, bool fold_case) {
  Lexer sql(statement, fold_case);
  if (at_dml(sql)) return {};
  std::vector<ObjectChange> changes;
  try {
    if (sql.peek().is_any({"CREATE", "ALTER"})) {
      changes = read_definition(sql, statement.has_xid);
    } else if (sql.accept("DROP")) {
      changes = read_drops(sql, statement.has_xid);
    }
  } catch (const Unreadable&) {
    return {};
  }
  add_table_changes(Catalog(fold_case).apply(statement), changes);
  return changes;
}

}  // namespace binlog

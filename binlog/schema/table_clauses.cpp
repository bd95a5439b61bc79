#include "binlog/schema/table_clauses.h"

#include "base/letter_case.h"
#include "binlog/sql/type_names.h"

namespace binlog {
namespace {

constexpr unsigned kGeneratesKeys = 80030;

std::string lower_name(Lexer& sql) { return base::lower_case(sql.name()); }

// Partitioning follows the last clause without a comma.
bool at_clause_end(const Lexer& sql) { return sql.done() || sql.peek().is_any({",", ")", ";", "PARTITION"}); }

void skip_clause(Lexer& sql) {
  while (!at_clause_end(sql)) sql.skip();
}

bool clause_has(Lexer sql, std::string_view word) {
  while (!at_clause_end(sql) && !sql.peek().is(word)) sql.skip();
  return sql.peek().is(word);
}

// TableEdit::doubts_generated_key, from what is left of a statement outside parentheses.
bool doubts_generated_key(Lexer sql) {
  for (; !sql.done(); sql.skip()) {
    if (sql.peek().is_any({"PARTITION", "VISIBLE"})) return true;
    if (!sql.accept("ENGINE")) continue;
    sql.accept("=");
    if (base::lower_case(sql.peek().raw).find("innodb") == std::string::npos) return true;
  }
  return false;
}

// The rows of a system-versioned table have hidden columns and history, which only the catalogue can tell.
bool names_versioning(Lexer sql) {
  while (!sql.done()) {
    if (sql.take().is("SYSTEM") && sql.peek().is("VERSIONING")) return true;
  }
  return false;
}

template <typename Reader>
void read_clause(Lexer& sql, TableEdit& edit, const Reader& read) {
  const Lexer start = sql;
  try {
    read();
  } catch (const Unreadable&) {
    edit.unreadable = true;
    sql = start;
  }
  skip_clause(sql);
}

// What holds for all the columns of a statement.
struct Context {
  const Statement& statement;
  bool printed = false;
};

bool at_charset(const Lexer& sql) { return sql.peek().is_any({"CHARSET", "SET", "COLLATE"}); }

// Gives the collation that the clause names or implies.
std::string read_charset(Lexer& sql, const Statement& statement) {
  sql.take();
  sql.accept("=");
  const std::string name = base::lower_case(sql.peek().kind == Token::Kind::string ? sql.string() : sql.name());
  if (name == "utf8mb4") return std::string(statement.writer.utf8mb4_collation);
  const std::optional<Charset> known = Charset::named(name);
  return known ? std::string(known->collation_name()) : name;
}

void read_type(Lexer& sql, const Context& context, TableEdit::Definition& definition) {
  SchemaColumn& column = definition.column;
  NamedType type = read_type_name(sql);
  if (type.type == ColumnType::json && context.statement.writer.json_is_text)
    type = {ColumnType::blob, 4, "utf8mb4_bin"};
  const bool is_short_real =
      type.declared.spelling == Declaration::Spelling::real && (context.statement.sql_mode & kRealAsFloat) != 0;
  column.type = is_short_real ? ColumnType::float32 : type.type;
  column.declared = type.declared;
  definition.charset = type.charset;
  Lexer arguments = sql;
  column.length = schema_length(type, !column.has_labels() && arguments.accept("(") ? arguments.number() : 1);
  if (column.has_labels()) definition.literals = read_labels(sql, context.statement, context.printed);
}

std::vector<std::string> read_column_names(Lexer& sql) {
  std::vector<std::string> names;
  sql.expect("(");
  do {
    names.push_back(sql.name());
    skip_clause(sql);
  } while (sql.accept(","));
  sql.expect(")");
  return names;
}

ForeignKey::Action read_action(Lexer& sql) {
  if (sql.accept("CASCADE")) return ForeignKey::Action::cascade;
  if (sql.accept_all({"SET", "NULL"})) return ForeignKey::Action::set_null;
  sql.accept_any({"SET", "NO"});
  sql.take();
  return ForeignKey::Action::none;
}

// Completes `key` with what follows REFERENCES.
ForeignKey read_reference(Lexer& sql, ForeignKey key) {
  Lexer unqualified = sql;
  unqualified.use("");
  key.parent = unqualified.table_name();
  sql.table_name();
  if (sql.peek().is("(")) key.parent_columns = read_column_names(sql);
  if (sql.accept("MATCH")) sql.take();
  while (sql.accept("ON")) {
    ForeignKey::Action& action = sql.take().is("DELETE") ? key.on_delete : key.on_update;
    action = read_action(sql);
  }
  return key;
}

void add_reference(TableEdit::Reference reference, TableEdit& edit) {
  // The server goes by the database that the table has at this clause.
  std::string& database = reference.key.parent.database;
  if (database.empty() && edit.new_name) database = edit.new_name->database;
  edit.references.push_back(std::move(reference));
}

struct Attributes {
  bool primary = false;
  bool unique = false;
  bool says_null = false;
  std::optional<ForeignKey> reference;
};

void read_attribute(Lexer& sql, const Context& context, TableEdit::Definition& definition, Attributes& attributes) {
  SchemaColumn& column = definition.column;
  if (sql.accept_all({"NOT", "NULL"}) || sql.accept("AUTO_INCREMENT")) {
    column.nullable = false;
  } else if (sql.accept("NULL")) {
    column.nullable = attributes.says_null = true;
  } else if (sql.accept_all({"ON", "UPDATE"})) {
    definition.has_on_update = true;
  } else if (sql.accept_all({"SERIAL", "DEFAULT", "VALUE"})) {
    column.nullable = false;
    attributes.unique = true;
  } else if (sql.accept("UNIQUE")) {
    sql.accept("KEY");
    attributes.unique = true;
  } else if (sql.accept("KEY")) {
    attributes.primary = true;
  } else if (sql.accept("AS")) {
    column.is_virtual = definition.is_generated = true;
  } else if (sql.accept_any({"STORED", "PERSISTENT"})) {
    column.is_virtual = false;
  } else if (at_charset(sql)) {
    definition.sorts_by_bytes &= !sql.peek().is("COLLATE");
    definition.charset = read_charset(sql, context.statement);
  } else if (sql.accept("BINARY")) {
    definition.sorts_by_bytes = true;
  } else if (sql.peek().is_any({"ASCII", "UNICODE", "BYTE"})) {
    const Token word = sql.take();
    definition.charset = word.is("ASCII") ? "latin1" : word.is("UNICODE") ? "ucs2" : "binary";
  } else if (sql.accept("REFERENCES")) {
    attributes.reference = read_reference(sql, {.columns = {column.name}});
  } else if (sql.accept("CONSTRAINT")) {
    if (!sql.peek().is("CHECK")) sql.take();
  } else if (sql.accept("FIRST")) {
    definition.first = true;
  } else if (sql.accept("AFTER")) {
    definition.after = lower_name(sql);
  } else if (sql.accept("DEFAULT")) {
    definition.default_literal = read_default(sql);
  } else {
    sql.accept_any({"COLUMN_FORMAT", "STORAGE"});  // what follows these is no attribute
    sql.skip();
  }
}

void read_column(Lexer& sql, std::string replaces, const Context& context, TableEdit& edit) {
  TableEdit::Definition definition{{sql.name()}, std::move(replaces)};
  const std::string name = base::lower_case(definition.column.name);
  if (!definition.replaces.empty() && definition.replaces != name) {
    edit.all_column_renames.emplace_back(definition.replaces, definition.column.name);
  }
  Attributes attributes{.unique = sql.peek().is("SERIAL")};
  definition.column.nullable = !attributes.unique;
  definition.looks_generated = name == kGeneratedKey && clause_has(sql, "UNSIGNED") &&
                               clause_has(sql, "AUTO_INCREMENT") && clause_has(sql, "INVISIBLE");
  read_type(sql, context, definition);
  while (!at_clause_end(sql)) read_attribute(sql, context, definition, attributes);
  if (edit.has_implicit_timestamps && definition.column.type == ColumnType::timestamp && !definition.is_generated)
    definition.column.nullable &= attributes.says_null;

  if (attributes.primary) edit.added_keys.push_back({"primary", {{name}}});
  if (attributes.unique) edit.added_keys.push_back({"", {{name}}, true});
  if (attributes.reference) {
    edit.index_names.push_back(name);
    add_reference({std::move(*attributes.reference), true}, edit);
  }
  edit.definitions.push_back(std::move(definition));
}

bool at_constraint(const Lexer& sql) { return sql.peek().is_any({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"}); }

void read_index(Lexer& sql, const std::string& constraint, TableEdit& edit) {
  std::string name = constraint;
  const Token kind = sql.take();
  sql.accept_any({"KEY", "INDEX"});
  edit.unreadable |= accept_condition(sql) && kind.is_any({"PRIMARY", "UNIQUE"});
  if (kind.is("FOREIGN") && !name.empty()) edit.index_names.push_back(name);
  if (!sql.peek().is_any({"(", "USING"})) name = lower_name(sql);
  if (sql.accept_any({"USING", "TYPE"})) sql.take();
  Lexer parts = sql;
  read_index_parts(sql, kind.is("PRIMARY") ? "primary" : name, kind.is_any({"PRIMARY", "UNIQUE"}), edit);
  if (!kind.is("FOREIGN")) return;
  sql.expect("REFERENCES");
  add_reference({read_reference(sql, {.name = constraint, .columns = read_column_names(parts)})}, edit);
}

void read_element(Lexer& sql, const Context& context, TableEdit& edit) {
  std::string constraint;
  if (sql.accept("CONSTRAINT") && !at_constraint(sql)) constraint = lower_name(sql);
  if (sql.peek().is_any({"PRIMARY", "UNIQUE", "FOREIGN", "KEY", "INDEX", "FULLTEXT", "SPATIAL"})) {
    read_index(sql, constraint, edit);
  } else if (!sql.accept("CHECK") && !sql.accept_all({"PERIOD", "FOR"})) {
    read_column(sql, "", context, edit);
  }
}

void read_elements(Lexer& sql, const Context& context, TableEdit& edit) {
  sql.expect("(");
  do {
    read_clause(sql, edit, [&] { read_element(sql, context, edit); });
  } while (sql.accept(","));
  sql.expect(")");
}

// What follows ADD, CHANGE or MODIFY.
void read_definitions(Lexer& sql, const Token& verb, const Context& context, TableEdit& edit) {
  sql.accept("COLUMN");
  const bool is_conditional = accept_condition(sql);
  const size_t earlier = edit.definitions.size();
  if (verb.is("CHANGE")) {
    read_column(sql, lower_name(sql), context, edit);
  } else if (verb.is("MODIFY")) {
    read_column(sql, base::lower_case(Lexer(sql).name()), context, edit);
  } else if (sql.peek().is("(")) {
    read_elements(sql, context, edit);
  } else {
    read_element(sql, context, edit);
  }
  edit.has_conditions |= is_conditional;
  for (size_t i = earlier; i < edit.definitions.size(); ++i) edit.definitions[i].is_conditional = is_conditional;
}

std::string conditional_name(Lexer& sql, TableEdit& edit) {
  edit.has_conditions |= accept_condition(sql);
  return lower_name(sql);
}

void read_drop(Lexer& sql, TableEdit& edit) {
  if (sql.accept("PRIMARY")) {
    edit.dropped_indexes.emplace_back("primary");
  } else if (sql.accept_any({"INDEX", "KEY"})) {
    edit.dropped_indexes.push_back(conditional_name(sql, edit));
  } else if (sql.accept("CONSTRAINT")) {
    edit.dropped_indexes.push_back(edit.dropped_constraints.emplace_back(conditional_name(sql, edit)));
  } else if (sql.accept_all({"FOREIGN", "KEY"})) {
    edit.dropped_constraints.push_back(conditional_name(sql, edit));
  } else if (!sql.accept("CHECK")) {
    sql.accept("COLUMN");
    edit.dropped_columns.push_back(conditional_name(sql, edit));
  }
}

void read_rename(Lexer& sql, TableEdit& edit) {
  const bool column = sql.accept("COLUMN");
  if (!column && !sql.accept_any({"INDEX", "KEY"})) {
    sql.accept_any({"TO", "AS", "="});
    edit.new_name = sql.table_name();
    return;
  }
  std::string from = conditional_name(sql, edit);
  sql.expect("TO");
  if (column) {
    edit.all_column_renames.push_back(edit.renamed_columns.emplace_back(std::move(from), sql.name()));
  } else {
    edit.renamed_indexes.emplace_back(std::move(from), lower_name(sql));
    edit.index_names.push_back(edit.renamed_indexes.back().second);
  }
}

void read_partition_command(Lexer& sql, TableEdit& edit) {
  if (sql.peek().is_any({"DROP", "TRUNCATE", "DISCARD", "CONVERT"})) edit.rows = TableEdit::Rows::partition_lost;
  if (sql.peek().is_any({"EXCHANGE", "IMPORT"})) edit.rows = TableEdit::Rows::refilled;
  if (!sql.accept_all({"EXCHANGE", "PARTITION"})) return;
  sql.name();
  sql.expect("WITH");
  sql.expect("TABLE");
  edit.exchanged_with = sql.table_name();
}

// ALTER also comes before an index, a check, and a column's visibility.
void read_altered_default(Lexer& sql, TableEdit& edit) {
  sql.accept("COLUMN");
  const std::string column = conditional_name(sql, edit);
  if (sql.accept_all({"SET", "DEFAULT"})) edit.defaults[column] = read_default(sql);
  if (sql.accept_all({"DROP", "DEFAULT"})) edit.defaults[column] = {};
}

// After COLLATE, naming the same character set does not go back to its default collation.
bool keeps_collation(const std::optional<std::string>& earlier, const std::string& later) {
  const auto first = Charset::named(earlier.value_or(""));
  const auto second = Charset::named(later);
  return first && second && first->name() == second->name() &&
         later == Charset::named(std::string(second->name())).value_or(Charset()).collation_name();
}

void read_alteration(Lexer& sql, const Context& context, TableEdit& edit) {
  if (sql.peek().is_any({"ADD", "CHANGE", "MODIFY"})) {
    read_definitions(sql, sql.take(), context, edit);
  } else if (sql.accept("DROP")) {
    read_drop(sql, edit);
  } else if (sql.accept("RENAME")) {
    read_rename(sql, edit);
  } else if (sql.accept("DISCARD")) {
    edit.rows = TableEdit::Rows::discarded;
  } else if (sql.accept("IMPORT")) {
    edit.rows = TableEdit::Rows::refilled;
  } else if (sql.accept("ALTER")) {
    read_altered_default(sql, edit);
  } else {
    const bool converts = sql.accept("CONVERT");
    if (converts && sql.peek().is("TABLE")) edit.rows = TableEdit::Rows::refilled;  // to a partition
    auto charset = read_default_charset(sql, context.statement);
    if (!charset) return;
    // With two such clauses, the columns and the table can end up with different collations.
    edit.unreadable |= edit.charset && edit.charset != charset && edit.converts_text != converts;
    edit.converts_text |= converts;
    if (converts || !keeps_collation(edit.charset, *charset)) edit.charset = std::move(charset);
  }
}

}  // namespace

bool accept_condition(Lexer& sql) {
  return sql.accept_all({"IF", "EXISTS"}) || sql.accept_all({"IF", "NOT", "EXISTS"});
}

void read_table_elements(Lexer& sql, const Statement& statement, bool printed, TableEdit& edit) {
  edit.unreadable = names_versioning(sql);
  edit.doubts_generated_key = doubts_generated_key(sql);
  edit.has_implicit_timestamps = statement.has_implicit_timestamps;
  read_elements(sql, {statement, printed}, edit);
  do {
    auto charset = read_default_charset(sql, statement);
    if (charset && !keeps_collation(edit.charset, *charset)) edit.charset = std::move(charset);
  } while (sql.accept(","));
}

std::optional<std::string> read_default_charset(Lexer& sql, const Statement& statement) {
  std::optional<std::string> charset;
  while (!at_clause_end(sql)) {
    if (!at_charset(sql)) {
      sql.skip();
      continue;
    }
    const bool is_collation = sql.peek().is("COLLATE");
    std::string name = read_charset(sql, statement);
    if (!charset || charset == kDatabaseCharset || (is_collation && name != kDatabaseCharset))
      charset = std::move(name);
  }
  return charset;
}

void read_alterations(Lexer& sql, const Statement& statement, TableEdit& edit) {
  edit.doubts_generated_key =
      doubts_generated_key(sql) || (statement.writer.version != 0 && statement.writer.version < kGeneratesKeys);
  edit.has_implicit_timestamps = statement.has_implicit_timestamps;
  edit.unreadable = names_versioning(sql);
  // After ORDER BY or a command on partitions, commas part names and no longer clauses.
  while (!sql.peek().is("ORDER")) {
    if (sql.peek_second().is("PARTITION")) return read_partition_command(sql, edit);
    read_clause(sql, edit, [&] { read_alteration(sql, {statement}, edit); });
    if (!sql.accept(",")) return;
  }
}

void read_index_parts(Lexer& sql, const std::string& name, bool unique, TableEdit& edit) {
  TableEdit::Key key{name};
  sql.expect("(");
  do {
    if (sql.peek().is("(")) {
      // An index on an expression never stands in for the primary key.
      unique = false;
      key.parts.push_back({"functional_index"});
    } else {
      key.parts.push_back({lower_name(sql)});
      if (Lexer prefix = sql; prefix.accept("(")) key.parts.back().prefix = prefix.number();
    }
    skip_clause(sql);
  } while (sql.accept(","));
  sql.expect(")");
  if (unique) {
    edit.added_keys.push_back(std::move(key));
  } else {
    edit.index_names.push_back(name.empty() ? key.parts.front().column : name);
  }
}

}  // namespace binlog

#include "binlog/schema/catalog.h"

#include <algorithm>

#include "base/letter_case.h"
#include "base/utf8.h"
#include "binlog/schema/table_clauses.h"
#include "binlog/sql/dml.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

constexpr unsigned kHonoursColumnReferences = 90000;

bool contains_query(Lexer sql) {
  for (; !sql.done(); sql.take()) {
    if (sql.peek().is_any({"SELECT", "TABLE"}) || sql.accept_all({"VALUES", "ROW"})) return true;
  }
  return false;
}

// Tables come and go, so the names that are known to be free are forgotten at this number.
constexpr size_t kMostFreedNames = 10'000;

}  // namespace

// Follows one statement.
class Catalog::Follower {
 public:
  Follower(Catalog& catalog, const Statement& statement)
      : catalog_(catalog), statement_(statement), sql_(statement, catalog.fold_case_) {}

  Effect run() && {
    try {
      follow();
    } catch (const Unreadable&) {
      if (subject_) change(*subject_, nullptr);
    }
    return std::move(effect_);
  }

 private:
  void follow() {
    if (sql_.accept_all({"SET", "STATEMENT"})) {
      while (!sql_.done() && !sql_.accept("FOR")) sql_.skip();
    }
    if (at_dml(sql_)) {
      write();
    } else if (sql_.accept("CREATE")) {
      create();
    } else if (sql_.accept("DROP")) {
      drop();
    } else if (sql_.accept("ALTER")) {
      sql_.accept_any({"DATABASE", "SCHEMA"}) ? alter_database() : alter_table();
    } else if (sql_.accept("RENAME") && sql_.accept_any({"TABLE", "TABLES"})) {
      rename_tables();
    } else if (sql_.accept("TRUNCATE")) {
      sql_.accept("TABLE");
      if (TableName table = sql_.table_name(); !is_temporary(table)) effect_.truncated.push_back(std::move(table));
    }
  }

  void skip_lock_wait() {
    if (!sql_.accept("NOWAIT") && sql_.accept("WAIT")) sql_.take();
  }

  void alter_table() {
    while (sql_.accept_any({"ONLINE", "IGNORE"})) continue;
    if (!sql_.accept("TABLE")) return;
    const bool is_conditional = accept_condition(sql_);
    const TableName table = sql_.table_name();
    if (is_conditional && catalog_.is_free(table)) return;
    subject_ = table;
    skip_lock_wait();
    TableEdit edit;
    read_alterations(sql_, statement_, edit);
    alter(std::move(edit));
  }

  void write() {
    effect_.is_dml = true;
    Targets targets = read_targets(sql_);
    for (LooseColumn& loose : targets.columns) {
      const auto owner =
          std::ranges::find_if(loose.tables, [&](const TableName& table) { return has(table, loose.column); });
      if (owner != loose.tables.end()) {
        targets.tables.push_back(*owner);
        continue;
      }
      std::erase_if(loose.tables, [&](const TableName& table) { return is_temporary(table) || catalog_.find(table); });
      if (!loose.tables.empty()) effect_.written_columns.push_back(std::move(loose));
    }
    for (TableName& table : targets.tables) {
      if (is_temporary(table) || std::ranges::count(effect_.written, table) > 0) continue;
      effect_.written.push_back(std::move(table));
    }
  }

  void create() {
    const bool replaces = sql_.accept_all({"OR", "REPLACE"});
    if (sql_.accept("TABLE")) return create_table(replaces);
    if (sql_.accept_any({"DATABASE", "SCHEMA"})) return create_database(replaces);
    if (sql_.accept_all({"TEMPORARY", "TABLE"})) {
      accept_condition(sql_);
      catalog_.temporaries_.emplace(statement_.thread_id, sql_.table_name());
      effect_.is_dml = contains_query(sql_);
      return;
    }
    const bool unique = sql_.accept("UNIQUE");
    sql_.accept_any({"FULLTEXT", "SPATIAL"});
    if (!sql_.accept("INDEX")) return;
    TableEdit edit;
    edit.unreadable = accept_condition(sql_) && unique;
    const std::string index = base::lower_case(sql_.name());
    if (replaces) edit.dropped_indexes.push_back(index);
    if (sql_.accept_any({"USING", "TYPE"})) sql_.take();
    sql_.expect("ON");
    subject_ = sql_.table_name();
    read_index_parts(sql_, index, unique, edit);
    alter(std::move(edit));
  }

  void create_table(bool replaces) {
    const bool is_conditional = accept_condition(sql_);
    const TableName table = sql_.table_name();
    // CREATE TABLE IF NOT EXISTS is logged even if it did nothing, and only InnoDB marks one that made the table.
    const bool made = statement_.has_xid || statement_.sql.ends_with(" START TRANSACTION") || contains_query(sql_);
    if (is_conditional && !made && !catalog_.is_free(table)) return;
    subject_ = table;
    if (replaces && !catalog_.is_free(table)) effect_.successions.push_back({table, std::nullopt});
    effect_.successions.push_back({std::nullopt, table});
    effect_.is_dml = contains_query(sql_);
    if (effect_.is_dml) effect_.written.push_back(table);
    if (sql_.accept("LIKE") || sql_.accept_all({"(", "LIKE"})) {
      const TableName model = sql_.table_name();
      return change(table, is_temporary(model) ? nullptr : catalog_.find(model));
    }
    TableEdit edit;
    read_table_elements(sql_, statement_, is_printed(statement_), edit);
    edit.doubts_generated_key |= !made;
    if (!edit.charset) edit.charset = database_charset(table.database);
    change(table, effect_.is_dml ? nullptr : edited(TableSchema(), edit));
    report_foreign_keys(edit);
  }

  void create_database(bool replaces) {
    if (replaces) drop_database(Lexer(sql_).database_name());
    if (accept_condition(sql_) && !statement_.has_xid) return;
    const TableName entry = database_entry(sql_.database_name());
    outline(entry, {.charset = read_default_charset(sql_, statement_).value_or(std::string(statement_.server_charset)),
                    .lists_tables = true});
  }

  void alter_database() {
    // The server takes any other word for a name, even CHARSET.
    const bool is_option = sql_.peek().is_any({"DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ"});
    const TableName entry = database_entry(is_option ? sql_.folded(statement_.database) : sql_.database_name());
    const auto charset = read_default_charset(sql_, statement_);
    if (charset) outline(entry, {.charset = *charset, .lists_tables = catalog_.lists_tables(entry.database)});
  }

  void drop() {
    if (sql_.accept_any({"DATABASE", "SCHEMA"})) {
      accept_condition(sql_);
      return drop_database(sql_.database_name());
    }
    if (sql_.accept("INDEX")) {
      accept_condition(sql_);
      TableEdit edit;
      edit.dropped_indexes.push_back(base::lower_case(sql_.name()));
      sql_.expect("ON");
      subject_ = sql_.table_name();
      return alter(std::move(edit));
    }
    if (sql_.accept("VIEW")) return drop_views();
    // The server logs temporary tables in a statement of their own.
    const bool temporary = sql_.accept("TEMPORARY");
    if (!sql_.accept_any({"TABLE", "TABLES"})) return;
    accept_condition(sql_);
    do {
      if (temporary) {
        catalog_.temporaries_.erase({statement_.thread_id, sql_.table_name()});
      } else {
        effect_.successions.push_back({sql_.table_name(), std::nullopt});
        remove(*effect_.successions.back().from);
      }
    } while (sql_.accept(","));
  }

  // A CREATE TABLE IF NOT EXISTS that met a view may have been taken to make a table.
  void drop_views() {
    accept_condition(sql_);
    do {
      if (const TableName view = sql_.table_name(); catalog_.entry(view)) record({view, nullptr});
    } while (sql_.accept(","));
  }

  void drop_database(const std::string& database) {
    effect_.dropped_databases.push_back(database);
    auto& tables = catalog_.tables_;
    for (auto table = tables.lower_bound({database, ""}); table != tables.end() && table->first.database == database;) {
      if (!table->second->is_outline()) effect_.schemas.push_back({table->first, nullptr});
      effect_.entries.push_back({table->first, nullptr});
      table = tables.erase(table);
    }
  }

  void rename_tables() {
    const bool is_conditional = accept_condition(sql_);
    do {
      const TableName from = sql_.table_name();
      skip_lock_wait();
      sql_.expect("TO");
      const TableName to = sql_.table_name();
      if (!is_conditional || !catalog_.is_free(from)) move(from, to, catalog_.find(from));
    } while (sql_.accept(","));
  }

  void alter(TableEdit edit) {
    const TableName& table = *subject_;
    if (is_temporary(table)) {
      if (!edit.new_name) return;
      catalog_.temporaries_.erase({statement_.thread_id, table});
      catalog_.temporaries_.emplace(statement_.thread_id, *edit.new_name);
      return;
    }
    const SchemaPtr old = catalog_.find(table);
    if (old) drop_idle_clauses(*old, edit);
    if (edit.new_name == table) edit.new_name.reset();
    if (edit.charset == kDatabaseCharset) edit.charset = database_charset(table.database);
    for (const auto& [from, to] : edit.all_column_renames) effect_.renamed_columns.push_back({table, from, to});
    if (edit.rows == TableEdit::Rows::discarded) effect_.truncated.push_back(table);
    if (edit.rows == TableEdit::Rows::partition_lost) effect_.lost_partitions.push_back(table);
    if (edit.rows == TableEdit::Rows::refilled) effect_.refilled.push_back(table);
    if (edit.exchanged_with) effect_.refilled.push_back(*edit.exchanged_with);

    // The statement may be about a temporary table that was made before the log was followed.
    const bool doubtful = statement_.thread_specific && !statement_.has_xid;
    const SchemaPtr schema = old && !doubtful ? edited(*old, edit) : nullptr;
    if (edit.new_name) {
      move(table, *edit.new_name, schema);
    } else if (old ? !schema || *schema != *old : edit.changes_schema()) {
      change(table, schema);
    }
    report_foreign_keys(edit);
    edit.unreadable |= doubtful;
    effect_.alteration = std::make_shared<const TableEdit>(std::move(edit));
  }

  void report_foreign_keys(const TableEdit& edit) {
    const TableName table = edit.new_name.value_or(*subject_);
    for (const std::string& name : edit.dropped_constraints) effect_.dropped_foreign_keys.emplace_back(table, name);
    for (auto [key, in_column] : edit.references) {
      if (in_column && statement_.writer.version < kHonoursColumnReferences) continue;
      key.table = table;
      if (key.parent.database.empty()) key.parent.database = subject_->database;
      if (const SchemaPtr parent = catalog_.find(key.parent); parent && key.parent_columns.empty()) {
        for (const size_t column : parent->key_columns()) key.parent_columns.push_back(parent->columns[column].name);
      }
      effect_.added_foreign_keys.push_back(std::move(key));
    }
  }

  void move(const TableName& from, const TableName& to, SchemaPtr schema) {
    effect_.successions.push_back({from, to});
    remove(from);
    change(to, std::move(schema));
  }

  void change(const TableName& table, SchemaPtr schema) {
    if (schema && std::ranges::any_of(schema->columns, &SchemaColumn::lacks_labels)) schema = nullptr;
    effect_.schemas.push_back({table, schema});
    if (!schema && catalog_.lists_tables(table.database)) return outline(table, {});
    record({table, std::move(schema)});
  }

  void remove(const TableName& table) {
    record(effect_.schemas.emplace_back(SchemaChange{table, nullptr}));
    if (catalog_.freed_.size() >= kMostFreedNames) catalog_.freed_.clear();
    catalog_.freed_.insert(table);
  }

  void outline(const TableName& name, TableSchema schema) {
    record({name, std::make_shared<const TableSchema>(std::move(schema))});
  }

  void record(const SchemaChange& entry) { catalog_.set(effect_.entries.emplace_back(entry)); }

  std::string database_charset(const std::string& database) const {
    const SchemaPtr entry = catalog_.entry(database_entry(database));
    return entry ? entry->charset : "";
  }

  bool is_temporary(const TableName& table) const {
    return statement_.thread_specific && catalog_.temporaries_.contains({statement_.thread_id, table});
  }

  bool has(const TableName& table, std::string_view column) const {
    const SchemaPtr schema = is_temporary(table) ? nullptr : catalog_.find(table);
    return schema && schema->has_column(column);
  }

  Catalog& catalog_;
  const Statement& statement_;
  Lexer sql_;
  Effect effect_;
  std::optional<TableName> subject_;  // becomes unknown if the rest cannot be read
};

SchemaPtr Catalog::find(const TableName& table) const {
  const SchemaPtr schema = entry(table);
  return schema && !schema->is_outline() ? schema : nullptr;
}

SchemaPtr Catalog::entry(const TableName& name) const {
  const auto found = tables_.find(stored_name(name, fold_case_));
  return found == tables_.end() ? nullptr : found->second;
}

void Catalog::set(const SchemaChange& change) {
  const TableName name = stored_name(change.table, fold_case_);
  freed_.erase(name);
  apply_change({name, change.schema}, tables_);
}

bool Catalog::lists_tables(const std::string& database) const {
  const SchemaPtr outline = entry(database_entry(database));
  return outline && outline->lists_tables;
}

bool Catalog::is_free(const TableName& table) const {
  return freed_.contains(table) || (lists_tables(table.database) && !entry(table));
}

bool is_printed(const Statement& statement) {
  const size_t columns =
      statement.sql.starts_with("CREATE TABLE ") || statement.sql.starts_with("CREATE OR REPLACE TABLE ")
          ? statement.sql.find(" (\n  ")
          : std::string::npos;
  if (columns == std::string::npos || statement.is_verbatim) return false;
  // A client's own text, as from a dump, comes with its databases. So does a table that was given a key.
  const bool has_generated_key = statement.sql.substr(columns, 16).find(kGeneratedKey) != std::string::npos;
  return statement.databases_used.empty() || (has_generated_key && base::is_utf8(statement.sql));
}

Effect Catalog::apply(const Statement& statement) { return Follower(*this, statement).run(); }

}  // namespace binlog

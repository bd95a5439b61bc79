#include "binlog/schema/catalog.h"

#include <algorithm>

#include "base/letter_case.h"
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

// In place of some statements, such as CREATE TABLE ... SELECT, the server logs what SHOW CREATE TABLE prints.
bool looks_printed(std::string_view sql) {
  return sql.starts_with("CREATE TABLE ") && sql.find(" (\n  ") != std::string_view::npos;
}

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
    if (at_dml(sql_)) {
      write();
    } else if (sql_.accept("CREATE")) {
      create();
    } else if (sql_.accept("DROP")) {
      drop();
    } else if (sql_.accept_all({"ALTER", "TABLE"})) {
      subject_ = sql_.table_name();
      TableEdit edit;
      read_alterations(sql_, edit);
      alter(edit);
    } else if (sql_.accept("RENAME") && sql_.accept_any({"TABLE", "TABLES"})) {
      rename_tables();
    } else if (sql_.accept("TRUNCATE")) {
      sql_.accept("TABLE");
      if (TableName table = sql_.table_name(); !is_temporary(table)) effect_.truncated.push_back(std::move(table));
    }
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
    if (sql_.accept("TABLE")) return create_table();
    if (sql_.accept_all({"TEMPORARY", "TABLE"})) {
      sql_.accept_all({"IF", "NOT", "EXISTS"});
      catalog_.temporaries_.emplace(statement_.thread_id, sql_.table_name());
      effect_.is_dml = contains_query(sql_);
      return;
    }
    const bool unique = sql_.accept("UNIQUE");
    sql_.accept_any({"FULLTEXT", "SPATIAL"});
    if (!sql_.accept("INDEX")) return;
    const std::string index = base::lower_case(sql_.name());
    if (sql_.accept_any({"USING", "TYPE"})) sql_.take();
    sql_.expect("ON");
    subject_ = sql_.table_name();
    TableEdit edit;
    read_index_parts(sql_, index, unique, edit);
    alter(edit);
  }

  void create_table() {
    const bool conditional = sql_.accept_all({"IF", "NOT", "EXISTS"});
    const TableName table = sql_.table_name();
    // It is logged even if it did nothing. If it did make the table, that was not known before either.
    const bool made = statement_.has_xid || statement_.sql.ends_with(" START TRANSACTION") || contains_query(sql_);
    if (conditional && !made) return;
    subject_ = table;
    effect_.successions.push_back({std::nullopt, table});
    effect_.is_dml = contains_query(sql_);
    if (effect_.is_dml) effect_.written.push_back(table);
    if (sql_.accept("LIKE") || sql_.accept_all({"(", "LIKE"})) {
      const TableName model = sql_.table_name();
      return change(table, is_temporary(model) ? nullptr : catalog_.find(model));
    }
    TableEdit edit;
    read_table_elements(sql_, looks_printed(statement_.sql), edit);
    change(table, effect_.is_dml ? nullptr : edited(TableSchema(), edit));
    report_foreign_keys(edit);
  }

  void drop() {
    if (sql_.accept_any({"DATABASE", "SCHEMA"})) return drop_database();
    if (sql_.accept("INDEX")) {
      TableEdit edit;
      edit.dropped_indexes.push_back(base::lower_case(sql_.name()));
      sql_.expect("ON");
      subject_ = sql_.table_name();
      return alter(edit);
    }
    // The server logs temporary tables in a statement of their own.
    const bool temporary = sql_.accept("TEMPORARY");
    if (!sql_.accept_any({"TABLE", "TABLES"})) return;
    sql_.accept_all({"IF", "EXISTS"});
    do {
      if (temporary) {
        catalog_.temporaries_.erase({statement_.thread_id, sql_.table_name()});
      } else {
        effect_.successions.push_back({sql_.table_name(), std::nullopt});
        change(*effect_.successions.back().from, nullptr);
      }
    } while (sql_.accept(","));
  }

  void drop_database() {
    sql_.accept_all({"IF", "EXISTS"});
    const std::string& database = effect_.dropped_databases.emplace_back(sql_.database_name());
    auto& tables = catalog_.tables_;
    for (auto table = tables.lower_bound({database, ""}); table != tables.end() && table->first.database == database;) {
      effect_.schemas.push_back({table->first, nullptr});
      table = tables.erase(table);
    }
  }

  void rename_tables() {
    do {
      const TableName from = sql_.table_name();
      sql_.expect("TO");
      move(from, sql_.table_name(), catalog_.find(from));
    } while (sql_.accept(","));
  }

  void alter(const TableEdit& edit) {
    const TableName& table = *subject_;
    if (is_temporary(table)) {
      if (!edit.new_name) return;
      catalog_.temporaries_.erase({statement_.thread_id, table});
      catalog_.temporaries_.emplace(statement_.thread_id, *edit.new_name);
      return;
    }
    for (const auto& [from, to] : edit.all_column_renames) effect_.renamed_columns.push_back({table, from, to});
    if (edit.rows == TableEdit::Rows::discarded) effect_.truncated.push_back(table);
    if (edit.rows == TableEdit::Rows::partition_lost) effect_.lost_partitions.push_back(table);
    if (edit.rows == TableEdit::Rows::refilled) effect_.refilled.push_back(table);
    if (edit.exchanged_with) effect_.refilled.push_back(*edit.exchanged_with);

    const SchemaPtr old = catalog_.find(table);
    // It may be about a temporary table that was made before the log was followed.
    const bool doubtful = statement_.thread_specific && !statement_.has_xid;
    const SchemaPtr schema = old && !doubtful ? edited(*old, edit) : nullptr;
    if (edit.new_name) {
      move(table, *edit.new_name, schema);
    } else if (old ? !schema || *schema != *old : edit.changes_schema()) {
      change(table, schema);
    }
    report_foreign_keys(edit);
  }

  void report_foreign_keys(const TableEdit& edit) {
    const TableName table = edit.new_name.value_or(*subject_);
    for (const std::string& name : edit.dropped_constraints) effect_.dropped_foreign_keys.emplace_back(table, name);
    for (auto [key, in_column] : edit.references) {
      if (in_column && statement_.server_version < kHonoursColumnReferences) continue;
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
    change(from, nullptr);
    change(to, std::move(schema));
  }

  void change(const TableName& table, SchemaPtr schema) {
    if (schema && std::ranges::any_of(schema->columns, &SchemaColumn::lacks_labels)) schema = nullptr;
    catalog_.set(effect_.schemas.emplace_back(SchemaChange{table, std::move(schema)}));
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
  const auto found = tables_.find(stored_name(table, fold_case_));
  return found == tables_.end() ? nullptr : found->second;
}

void Catalog::set(const SchemaChange& change) {
  apply_change({stored_name(change.table, fold_case_), change.schema}, tables_);
}

Effect Catalog::apply(const Statement& statement) { return Follower(*this, statement).run(); }

}  // namespace binlog

#include "binlog/schema/information_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/letter_case.h"
#include "binlog/schema/asked_tables.h"
#include "binlog/schema/grants.h"
#include "binlog/schema/stored_labels.h"
#include "binlog/schema/table_clauses.h"
#include "binlog/sql/type_names.h"

namespace binlog {
namespace {

using Row = std::span<const std::string_view>;

const std::string kIsTable = "TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')";

// One table as the catalogue has it.
struct Entry {
  std::vector<Column> columns;
  std::vector<std::string> declared_types;
  bool has_atomic_ddl = true;
  bool is_versioned = false;
  TableEdit edit;  // what would make it from nothing
};
using Entries = std::map<TableName, Entry>;

uint32_t number(std::string_view text) {
  uint32_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

TableName table_of(Row row) { return {std::string(row[0]), std::string(row[1])}; }

class CatalogueReader {
 public:
  CatalogueReader(Session& session, std::span<const TableName> tables)
      : session_(session), asked_(session, tables), condition_(asked_.condition()) {}

  Entries read() && {
    // A session can be told to hide generated primary keys, which rows have all the same.
    session_.execute("/*!80030 SET SESSION show_gipk_in_create_table_and_information_schema = ON */");
    read_columns();
    read_indexes();
    const Grants grants(session_);
    Entries asked;
    for (auto& [table, entry] : entries_) {
      if (complete(table, entry, grants)) asked.emplace(*asked_.find(table), std::move(entry));
    }
    return asked;
  }

 private:
  enum ColumnField {
    name = 2,
    type,
    nullable,
    extra,
    characters,
    bytes,
    precision,
    scale,
    collation,
    has_default,
    default_text
  };

  void read_columns() {
    session_.each_row(
        "SELECT TABLE_SCHEMA, TABLE_NAME, ENGINE, TABLE_COLLATION, CREATE_OPTIONS, TABLE_TYPE FROM "
        "information_schema.TABLES WHERE " +
            kIsTable + " AND " + condition_,
        [&](Row row) {
          if (asked_.find(table_of(row)) == nullptr) return;
          Entry& entry = entries_[table_of(row)];
          entry.is_versioned = row[5] != "BASE TABLE";
          entry.has_atomic_ddl = row[2] == "InnoDB" && session_.dialect().has_atomic_ddl;
          entry.edit.charset = row[3];
          entry.edit.doubts_generated_key = !entry.has_atomic_ddl || row[4].find("partitioned") != std::string::npos;
        });
    // Sorted here, since the server may lack the memory to sort long lists of labels.
    std::map<std::pair<TableName, uint32_t>, std::vector<std::string>> rows;
    session_.each_row(
        "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, EXTRA, CHARACTER_MAXIMUM_LENGTH, "
        "CHARACTER_OCTET_LENGTH, NUMERIC_PRECISION, COALESCE(NUMERIC_SCALE, DATETIME_PRECISION), COLLATION_NAME, "
        "COLUMN_DEFAULT IS NOT NULL, COLUMN_DEFAULT, ORDINAL_POSITION FROM information_schema.COLUMNS WHERE " +
            condition_,
        [&](Row row) {
          if (entries_.contains(table_of(row)))
            rows[{table_of(row), number(row.back())}].assign(row.begin(), row.end());
        });
    for (const auto& [place, row] : rows) add_column(place.first, row);
  }

  void add_column(const TableName& table, const std::vector<std::string>& row) {
    if (entries_.at(table).is_versioned) {
      throw base::Fault(
          fmt::format("{} is system-versioned, so its log has history rows, and deletes as updates", table.text()),
          "leave the table out of those that are captured, or drop its system versioning");
    }
    Lexer sql({row[type]}, false);
    const NamedType named = known_type(sql, table, row);
    const Charset charset = known_charset(named, table, row);
    Column column{.name = row[name],
                  .type = named.type,
                  .nullable = row[nullable] == "YES",
                  .is_unsigned = named.declared.is_unsigned,
                  .is_point = named.declared.is_point,
                  .size = named.size,
                  .charset = charset};
    measure(column, row);
    if (named.declared.is_logged_as_bytes()) column.size = named.declared.size;

    Entry& entry = entries_.at(table);
    entry.edit.definitions.push_back({{column.name, column.type, schema_length(named, number(row[characters])),
                                       column.nullable, row[extra].find("VIRTUAL GENERATED") != std::string::npos}});
    TableEdit::Definition& definition = entry.edit.definitions.back();
    definition.column.declared = named.declared;
    definition.charset = charset.collation_name();
    definition.looks_generated = column.is_unsigned && row[extra] == "auto_increment INVISIBLE";
    if (Lexer literal({row[default_text]}, false); session_.dialect().quotes_defaults) {
      if (!literal.done()) definition.default_literal = read_default(literal);
    } else if (row[has_default] == "1") {
      definition.default_literal =
          listed_default(row[default_text], row[extra], column.type,
                         charset.is_binary() && (definition.column.is_string() || definition.column.has_labels()));
    }
    entry.declared_types.push_back(row[type]);
    entry.columns.push_back(std::move(column));
  }

  static NamedType known_type(Lexer& sql, const TableName& table, const std::vector<std::string>& row) {
    try {
      return read_type_name(sql);
    } catch (const Unreadable&) {
      throw base::Fault(
          fmt::format("{}.{} has the type {}, which is not supported", table.text(), row[name], row[type]),
          "leave the table out of those that are captured");
    }
  }

  static Charset known_charset(const NamedType& named, const TableName& table, const std::vector<std::string>& row) {
    const std::string called = row[collation].empty() ? std::string(named.charset) : row[collation];
    if (called.empty()) return {};
    if (const std::optional<Charset> charset = Charset::named(called)) return *charset;
    throw base::Fault(fmt::format("{}.{} has the collation {}, which is not known", table.text(), row[name], called),
                      "convert the column to one of MySQL's built-in collations, or leave its table out");
  }

  static void measure(Column& column, const std::vector<std::string>& row) {
    using enum ColumnType;
    if (column.is_any({fixed_string, var_string})) column.size = number(row[bytes]);
    if (column.is_any({decimal, bit})) column.size = number(row[precision]);
    if (column.is_any({decimal, time, datetime, timestamp})) column.scale = static_cast<uint8_t>(number(row[scale]));
  }

  void read_indexes() {
    session_.each_row(
        "SELECT TABLE_SCHEMA, TABLE_NAME, INDEX_NAME, NON_UNIQUE, COLUMN_NAME, SUB_PART FROM "
        "information_schema.STATISTICS "
        "WHERE " +
            condition_ + " ORDER BY SEQ_IN_INDEX",
        [&](Row row) {
          const auto entry = entries_.find(table_of(row));
          if (entry == entries_.end()) return;
          TableEdit& edit = entry->second.edit;
          const std::string index = base::lower_case(row[2]);
          if (row[3] != "0") return edit.index_names.push_back(index);
          auto key = std::ranges::find(edit.added_keys, index, &TableEdit::Key::name);
          if (key == edit.added_keys.end()) key = edit.added_keys.insert(key, {index});
          key->parts.push_back({base::lower_case(row[4]), number(row[5])});
        });
  }

  // Adds what takes queries on the table itself. Returns false if it has just gone.
  bool complete(const TableName& table, Entry& entry, const Grants& grants) {
    try {
      // The catalogue leaves out the columns on which the account has no grant.
      if (!grants.allow("select", table)) session_.query(fmt::format("SELECT * FROM {} LIMIT 0", quote_name(table)));
      // Other engines' DDL shows before it is logged, but keeps its lock until then, and this waits for that.
      if (!entry.has_atomic_ddl) session_.query("SHOW CREATE TABLE " + quote_name(table));
      add_labels(table, entry);
      settle_keys(table, entry.edit);
      return !entry.columns.empty();
    } catch (const SqlError& error) {
      if (error.missing()) return false;
      if (!error.denied()) throw;
      throw base::Fault(
          fmt::format("the account may not see every column of {}, so their names are not known", table.text()),
          grants.remedy("SELECT", quote_name(table)));
    }
  }

  void add_labels(const TableName& table, Entry& entry) {
    for (size_t i = 0; i < entry.columns.size(); ++i) {
      SchemaColumn& shaped = entry.edit.definitions[i].column;
      if (!shaped.has_labels()) continue;
      Column& column = entry.columns[i];
      read_stored_labels(session_, table, entry.declared_types[i], std::string(column.charset.collation_name()),
                         shaped);
      column.labels = shaped.labels;
      const auto count = static_cast<uint32_t>(column.labels.size());
      column.size = column.type == ColumnType::enumeration ? (count < 256 ? 1 : 2) : count > 32 ? 8 : (count + 7) / 8;
    }
  }

  void settle_keys(const TableName& table, TableEdit& edit) {
    std::erase_if(edit.added_keys, [&](const TableEdit::Key& key) {
      const bool on_expression = std::ranges::count(key.parts, "", &TableEdit::Part::column) > 0;
      if (on_expression) edit.index_names.push_back(key.name);
      return on_expression;
    });
    if (std::ranges::count_if(edit.added_keys, [](const auto& key) { return key.name != "primary"; }) < 2) return;
    // Their order decides which stands in for a primary key, and the catalogue does not show it.
    const std::string text = session_.query("SHOW CREATE TABLE " + quote_name(table)).rows.at(0).at(1);
    Lexer sql({text}, false);
    while (!sql.done() && !sql.peek().is("(")) sql.take();
    TableEdit printed;
    read_table_elements(sql, {}, true, printed);
    edit.added_keys = std::move(printed.added_keys);
  }

  Session& session_;
  AskedTables asked_;
  std::string condition_;
  Entries entries_;
};

Entries read_entries(Session& session, std::span<const TableName> tables) {
  return tables.empty() ? Entries() : CatalogueReader(session, tables).read();
}

// The queries see no one moment, so DDL between them can leave a key on a column that is not there.
SchemaPtr schema_of(const TableName& table, const Entry& entry) {
  SchemaPtr schema = edited(TableSchema(), entry.edit);
  if (!schema) throw base::Outage(fmt::format("{} was altered while its definition was read", table.text()));
  return schema;
}

ForeignKey::Action action_of(std::string_view rule) {
  if (rule == "CASCADE") return ForeignKey::Action::cascade;
  return rule == "SET NULL" ? ForeignKey::Action::set_null : ForeignKey::Action::none;
}

}  // namespace

std::vector<TableName> list_tables(Session& session) {
  std::vector<TableName> tables;
  session.each_row("SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE " + kIsTable,
                   [&](Row row) { tables.push_back(table_of(row)); });
  std::ranges::sort(tables);
  return tables;
}

std::vector<SchemaChange> read_schemas(Session& session, std::span<const TableName> tables) {
  std::vector<SchemaChange> schemas;
  for (const auto& [table, entry] : read_entries(session, tables)) {
    if (SchemaPtr schema = edited(TableSchema(), entry.edit)) schemas.push_back({table, std::move(schema)});
  }
  return schemas;
}

std::vector<SchemaChange> read_databases(Session& session) {
  const Grants grants(session);
  std::vector<SchemaChange> outlines;
  session.each_row("SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA", [&](Row row) {
    const TableName entry = database_entry(std::string(row[0]));
    const TableSchema outline{.charset = std::string(row[1]), .lists_tables = grants.allow("select", entry)};
    outlines.push_back({entry, std::make_shared<const TableSchema>(outline)});
  });
  return outlines;
}

std::map<TableName, uint64_t> estimate_rows(Session& session, std::span<const TableName> tables) {
  const AskedTables asked(session, tables);
  std::map<TableName, uint64_t> rows;
  session.each_row(
      "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS FROM information_schema.TABLES WHERE " + asked.condition(),
      [&](Row row) {
        if (const TableName* table = asked.find(table_of(row)))
          std::from_chars(row[2].begin(), row[2].end(), rows[*table]);
      });
  return rows;
}

bool is_sequence(Session& session, const TableName& name) {
  return session.value("SELECT TABLE_TYPE FROM information_schema.TABLES WHERE " +
                       AskedTables(session, {&name, 1}).condition()) == "SEQUENCE";
}

bool hides_row_ids(Session& session) {
  return !session.query("SHOW VARIABLES WHERE Variable_name IN ('show_ipk_info', 'implicit_primary_key')").rows.empty();
}

std::vector<TablePtr> read_tables(Session& session, std::span<const TableName> tables) {
  std::vector<TablePtr> definitions;
  for (auto& [table, entry] : read_entries(session, tables)) {
    const SchemaPtr schema = schema_of(table, entry);
    TableDef definition{
        .name = table, .columns = std::move(entry.columns), .key = schema->key_columns(), .is_listed = true};
    apply_declarations(*schema, definition);
    definitions.push_back(std::make_shared<const TableDef>(std::move(definition)));
  }
  return definitions;
}

bool logs_cascades(Session& session) {
  // From 9.6 the server itself cascades, and logs the rows, unless this hands the work back to InnoDB.
  return session.query("SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'").rows ==
         decltype(Result::rows){{"innodb_native_foreign_keys", "OFF"}};
}

std::vector<ForeignKey> read_cascading_keys(Session& session, std::span<const TableName> tables) {
  return tables.empty() || logs_cascades(session) ? std::vector<ForeignKey>()
                                                  : read_foreign_keys(session, tables, true);
}

std::vector<ForeignKey> read_foreign_keys(Session& session, std::span<const TableName> tables, bool only_cascading) {
  const AskedTables asked(session, tables);
  std::map<std::pair<TableName, std::string>, ForeignKey> found;
  session.each_row(
      "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE FROM "
      "information_schema.REFERENTIAL_CONSTRAINTS WHERE " +
          asked.condition("CONSTRAINT_SCHEMA"),
      [&](Row row) {
        const TableName* table = asked.find(table_of(row));
        ForeignKey key{
            .name = base::lower_case(row[2]), .on_delete = action_of(row[3]), .on_update = action_of(row[4])};
        const bool acts = key.on_delete != ForeignKey::Action::none || key.on_update != ForeignKey::Action::none;
        if ((only_cascading && !acts) || table == nullptr) return;
        key.table = *table;
        found.emplace(std::pair(table_of(row), key.name), key);
      });
  if (found.empty()) return {};
  session.each_row(
      "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, "
      "REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL AND " +
          asked.condition() + " ORDER BY ORDINAL_POSITION",
      [&](Row row) {
        const auto key = found.find({table_of(row), base::lower_case(row[2])});
        if (key == found.end()) return;
        key->second.columns.emplace_back(row[3]);
        key->second.parent = table_of(row.subspan(4));
        key->second.parent_columns.emplace_back(row[6]);
      });
  std::vector<ForeignKey> keys;
  for (auto& [name, key] : found) {
    // One without columns was dropped between the two queries.
    if (!key.columns.empty()) keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace binlog

// Random DDL, with the server as the oracle: what we follow = information_schema = the FULL table map, if it has one.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <span>

#include "base/rebuff.h"
#include "binlog/client/log_reader.h"
#include "binlog/schema/information_schema.h"
#include "binlog/schema/table_edit.h"
#include "binlog/search/logged_statements.h"
#include "binlog/value/table_map.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;
using binlog::TableDef;

// Statements about the table `t`. The server refuses many of them.
class RandomDdl {
 public:
  explicit RandomDdl(unsigned seed) : random_(seed) {}

  // The settings of the session in which the next statements run.
  std::string settings() {
    const std::string client = pick({"utf8mb4", "utf8mb4", "utf8mb4", "utf8mb4", "utf8mb3", "latin1", "gbk", "binary"});
    client_ = binlog::Charset::named(client).value();
    return fmt::format(
        "SET character_set_client = '{}', character_set_connection = '{}', sql_mode = '{}', default_storage_engine = "
        "{}, "
        "explicit_defaults_for_timestamp = {} /*!80030 , sql_generate_invisible_primary_key = {} */",
        client, one_in(6) ? charset() : client, pick({"", "", "TRADITIONAL", "ANSI", "NO_BACKSLASH_ESCAPES"}),
        one_in(5) ? engine() : "InnoDB", !one_in(8), one_in(10));
  }

  std::string in_client_charset(const std::string& sql) const { return client_.encode(sql); }

  std::string create() {
    Strings elements;
    for (const char* column : {"a", "b", "c"}) elements.push_back(fmt::format("{} {}", column, definition()));
    columns = {"a", "b", "c"};
    while (one_in(2)) elements.insert(elements.begin() + random_() % elements.size(), index());
    std::string options;
    while (one_in(2)) options += (options.empty() ? "" : pick({" ", ", "})) + option();
    return fmt::format("CREATE TABLE {} t ({}) {}", pick({"", "IF NOT EXISTS"}), fmt::join(elements, ","), options);
  }

  Strings change() {
    if (one_in(12)) {
      const std::string copy = fmt::format("CREATE TABLE {} u ", pick({"", "IF NOT EXISTS"}));
      return {copy + pick({"LIKE t", "(LIKE t)", "SELECT * FROM t", "ENGINE " + engine() + " TABLE t"}),
              "ALTER TABLE u " + clause(), "RENAME TABLE t TO v, u TO t", "DROP TABLE IF EXISTS v"};
    }
    if (one_in(30))
      return {"ALTER TABLE t RENAME " + pick({"", "TO ", "AS ", "= "}) + "u, " + clause(), "RENAME TABLES u TO t"};
    if (one_in(30)) return {fmt::format("CREATE TABLE IF NOT EXISTS t (z INT) ENGINE {}", engine())};
    if (one_in(30)) return {fmt::format("ALTER {} CHARACTER SET {}", pick({"DATABASE", "SCHEMA DEFAULT"}), charset())};
    if (one_in(40)) return {"ALTER TABLE t " + clause() + pick({" PARTITION BY KEY ()", " REMOVE PARTITIONING"})};
    if (one_in(20)) return {fmt::format("CREATE {} INDEX {} ON t ({})", pick({"UNIQUE", ""}), index_name(), part())};
    if (one_in(20)) return {fmt::format("DROP INDEX {} ON t", index_name())};
    Strings clauses{clause()};
    while (one_in(2)) clauses.push_back(clause());
    return {fmt::format("{} t {}", pick({"ALTER TABLE", "/* x */ alter\ntable"}),
                        fmt::join(clauses, pick({",", " , -- y\n"})))};
  }

  Strings columns;  // those that the table has

 private:
  bool one_in(unsigned n) { return random_() % n == 0; }
  std::string pick(const Strings& choices) { return choices[random_() % choices.size()]; }
  std::string any_name() { return pick({"a", "b", "c", "D", "`e f`", "`key`", "first", "É", "a_2"}); }
  std::string column() { return one_in(8) ? any_name() : binlog::quote_name(pick(columns)); }
  std::string index_name() { return pick({"a", "b", "c", "a_2", "i", "J"}); }
  std::string part() { return column() + pick({"", "", "", " DESC", "(2)", "(4)"}); }
  std::string place() { return one_in(2) ? "" : one_in(3) ? " FIRST" : " AFTER " + column(); }

  std::string engine() { return pick({"InnoDB", "MyISAM", "MEMORY"}); }
  std::string charset() { return pick({"utf8mb4", "utf8mb4", "utf8", "utf8mb3", "latin1", "gbk", "binary", "utf16"}); }

  std::string option() {
    return pick({"ENGINE = " + engine(), "CHARSET " + charset(), "DEFAULT CHAR SET = '" + charset() + "'",
                 "COLLATE latin1_bin", "COMMENT 'a, (b'"});
  }

  std::string labelled_type() {
    Strings labels;
    do {
      labels.push_back(pick({"'待付款'", "'é'", "'😀'", "'?'", "'x '", "''", R"("q""")", R"('\%\t')", "0x41",
                             "x'C3A920'", "X''", "b'1000010'", "0b1000011", "0x144"}));
    } while (one_in(2));
    return fmt::format(
        "{}({}) {}", pick({"ENUM", "SET"}), fmt::join(labels, ","),
        one_in(3) ? pick({"CHARACTER SET " + charset(), "COLLATE gbk_bin", "ASCII", "UNICODE", "BYTE", "BINARY"}) : "");
  }

  // With something that a reader could take for an attribute, or that could swallow the next.
  std::string type_with_literal() {
    return pick({"DOUBLE DEFAULT " + pick({"1. ", "1.5", ".5 ", "-1e3", "1.E-3", "NULL ", "TRUE "}),
                 "VARBINARY(8) DEFAULT " +
                     pick({"0x41 ", "X'41'", "b'1'", "_binary'key'", "N'null'", "'a' 'b'", "('a')"}),
                 "DATE DEFAULT " + pick({"DATE '2020-01-01'", "20200101 "}), "VARCHAR(4.5) ",
                 "INT " + pick({"COLUMN_FORMAT DEFAULT ", "STORAGE DEFAULT ", "CONSTRAINT CHECK (1 IS NOT NULL) "})}) +
           pick({"NOT NULL", "NOT NULL UNIQUE", "UNIQUE"});
  }

  std::string type_with_default() {
    return pick({"TINYINT(1) DEFAULT " + pick({"TRUE", "'1'", "-0"}),
                 "INT UNSIGNED ZEROFILL DEFAULT " + pick({"7", "' 12'", "2.5", "0x10"}), "DECIMAL DEFAULT 1e2",
                 "NUMERIC(6,2) DEFAULT " + pick({"1.005", "'-3'", "+.5"}), "FLOAT(7,3) DEFAULT 0.12345",
                 "REAL DEFAULT 0.25", "BIT(9) DEFAULT " + pick({"b'101'", "257", "0"}),
                 "YEAR DEFAULT " + pick({"69", "'0'", "0", "1999"}),
                 "TIME(2) DEFAULT " + pick({"'-1:2:3.456'", "'1 02:00'", "10203", "'05:06'"}),
                 "DATETIME(3) DEFAULT " + pick({"NOW(3)", "'2020-1-2'", "20200102030405", "'99/12/31T1:2:3.5'", "0"}),
                 "TIMESTAMP NULL DEFAULT " + pick({"CURRENT_TIMESTAMP ON UPDATE NOW()", "'2020-01-02 03:04:05'"}),
                 "CHAR(4) DEFAULT " + pick({"'a  '", "12", "''"}), "BINARY(3) DEFAULT 'a'", "INT DEFAULT (1 + 1)",
                 "ENUM('x','Y') DEFAULT " + pick({"'Y'", "2", "'x '"}),
                 "SET('x','y') DEFAULT " + pick({"'y,x'", "3", "''"})}) +
           pick({"", " NOT NULL"});
  }

  std::string definition() {
    if (one_in(4)) return type_with_default();
    if (one_in(8)) return type_with_literal();
    const std::string type = one_in(4)   ? labelled_type()
                             : one_in(2) ? pick({"INT", "CHAR(2)", "VARCHAR(4)", "VARBINARY(8)"})
                                         : pick({"BIGINT UNSIGNED",
                                                 "BOOL",
                                                 "DECIMAL(7,2)",
                                                 "DOUBLE PRECISION",
                                                 "FLOAT(30)",
                                                 "BIT(9)",
                                                 "YEAR",
                                                 "DATE",
                                                 "TIME(3)",
                                                 "DATETIME",
                                                 "TIMESTAMP(6)",
                                                 "NATIONAL CHAR VARYING(4)",
                                                 "CHAR",
                                                 "TINYBLOB",
                                                 "LONG VARCHAR",
                                                 "JSON",
                                                 "SERIAL",
                                                 R"(ENUM('x ', 'it''s', 'a\\b', "c,\n"))",
                                                 "SET('😀', '?', 'é') CHARSET utf8mb4",
                                                 "INT AS (1)",
                                                 "INT GENERATED ALWAYS AS (2) STORED"});
    return type + pick({"", " NULL", " NOT NULL", " NOT NULL", " NOT NULL"}) +
           (one_in(3) ? pick({" UNIQUE", " UNIQUE KEY", " KEY", " /*!80023 INVISIBLE */", " COMMENT 'null, first'"})
                      : "");
  }

  std::string index() {
    if (one_in(15)) return fmt::format("UNIQUE ((LENGTH({})))", column());
    const std::string kind =
        pick({"PRIMARY KEY", "UNIQUE", "UNIQUE", "UNIQUE KEY " + index_name(),
              fmt::format("CONSTRAINT {} UNIQUE USING BTREE", index_name()), "KEY", "INDEX " + index_name()});
    const std::string first = part();
    return fmt::format("{} ({})", kind, one_in(3) ? first + ", " + part() : first);
  }

  std::string clause() {
    const std::string old = column();
    const std::string name = any_name();
    const std::string defined = definition();
    const std::string placed = defined + place();
    const std::string key = index();
    const std::string old_index = index_name();
    const std::string new_index = index_name();
    return pick({"ADD " + name + ' ' + placed,
                 "ADD COLUMN (" + name + ' ' + defined + ')',
                 "DROP " + old,
                 "MODIFY " + old + ' ' + placed,
                 "MODIFY COLUMN " + old + ' ' + placed,
                 "CHANGE " + old + ' ' + name + ' ' + placed,
                 "RENAME COLUMN " + old + " TO " + name,
                 "DROP COLUMN " + old + ", ADD " + old + ' ' + placed,
                 "ADD " + key,
                 "ADD " + key,
                 "DROP PRIMARY KEY",
                 "DROP KEY " + old_index,
                 "DROP CONSTRAINT " + old_index,
                 "RENAME INDEX " + old_index + " TO " + new_index,
                 "ALGORITHM = COPY",
                 option(),
                 option(),
                 "CONVERT TO CHARACTER SET " + (one_in(5) ? "DEFAULT" : charset()),
                 "CONVERT TO CHARSET utf8mb4" + pick({"", " COLLATE utf8mb4_general_ci"}),
                 "ALTER " + old + " SET DEFAULT " + pick({"NULL", "1"}),
                 "ALTER COLUMN " + old + " DROP DEFAULT"});
  }

  std::mt19937 random_;
  binlog::Charset client_;
};

std::string describe(const TableDef& table) {
  std::string text;
  for (const binlog::Column& column : table.columns) {
    text += fmt::format("{} type {} size {}.{} null {} unsigned {} collation {} ({})\n", column.name,
                        static_cast<int>(column.type), column.size, column.scale, column.nullable, column.is_unsigned,
                        column.charset.collation_name(), fmt::join(column.labels, "|"));
  }
  return text + fmt::format("key {}", fmt::join(table.key, " "));
}

// What the log would give under MINIMAL metadata, named by a schema.
std::string describe(TableDef table, const binlog::TableSchema& schema) {
  table.key.clear();
  for (binlog::Column& column : table.columns) {
    column.name.clear();
    if (!column.labels.empty()) column.charset = {};
    column.labels.clear();
  }
  return apply_schema(schema, table) ? describe(table) : "contradicted";
}

// What no table map has. The catalogue does not tell BOOLEAN or REAL.
std::string describe_declared(const binlog::TableSchema& schema) {
  using enum binlog::Declaration::Spelling;
  std::string text;
  for (const binlog::SchemaColumn& column : schema.columns) {
    const binlog::Declaration& declared = column.declared.value();
    const auto spelling = declared.spelling == boolean ? tinyint1
                          : declared.spelling == real  ? plain
                                                       : declared.spelling;
    text += fmt::format("{} spelt {} unsigned {} size {}.{} collation {} default {}\n", column.name,
                        static_cast<int>(spelling), declared.is_unsigned, declared.size, declared.scale, column.charset,
                        testing::PrintToString(declared.default_value));
  }
  return text;
}

// What a log without metadata gives, completed by a schema. Any further columns are the hashes of long keys.
std::string describe_bare(TableDef table, const binlog::TableSchema& schema) {
  if (is_mariadb() && table.columns.size() > schema.columns.size()) table.columns.resize(schema.columns.size());
  return apply_schema(schema, table) && apply_storage(schema, table) ? describe(table) : "contradicted";
}

// The catalogue's word after some DDL, at which point one row was written.
struct Step {
  std::string history;
  binlog::TablePtr table;
  binlog::SchemaPtr schema;
};

// Older servers cannot be asked for some labels, and then the table is begun afresh.
bool is_described(binlog::Session& session, std::span<const binlog::TableName> table) {
  try {
    return session.dialect().has_recursion || !read_tables(session, table).empty();
  } catch (const base::Fault& fault) {
    EXPECT_THAT(fault.what(), testing::HasSubstr("does not tell the exact labels"));
    return false;
  }
}

bool accepted(Shop& shop, const std::string& sql) {
  try {
    shop.sql(sql);
    return true;
  } catch (const binlog::SqlError&) {
    return false;
  } catch (const base::Rebuff&) {
    return false;
  }
}

std::vector<Step> run_ddl(Shop& shop, unsigned seed, size_t count) {
  const std::vector<binlog::TableName> table{{shop.database(), "t"}};
  binlog::Session session = shop.server().session();
  RandomDdl ddl(seed);
  std::vector<Step> steps;
  std::string history;
  for (bool is_lost = false; steps.size() < count;) {
    const bool afresh = is_lost || steps.size() % 15 == 0;
    if (afresh) {
      shop.sql("DROP TABLE IF EXISTS t");
      history.clear();
    }
    const size_t before = history.size();
    const std::string settings = ddl.settings();
    shop.sql({"SET NAMES utf8mb4", settings});
    for (const std::string& sql : afresh ? Strings{ddl.create()} : ddl.change()) {
      if (accepted(shop, ddl.in_client_charset(sql))) history += fmt::format("{};\n  {};\n", settings, sql);
    }
    if (history.size() == before) continue;
    shop.sql({"SET NAMES utf8mb4", "SET sql_mode = '' /*M! , check_constraint_checks = 0 */"});
    is_lost = !is_described(session, table);
    if (is_lost) continue;
    shop.sql({"INSERT IGNORE INTO t () VALUES ()", "SET sql_log_bin = 0", "DELETE FROM t", "SET sql_log_bin = 1"});
    steps.push_back({history, read_tables(session, table).at(0), read_schemas(session, table).at(0).schema});
    ddl.columns.clear();
    for (const binlog::Column& column : steps.back().table->columns) ddl.columns.push_back(column.name);
  }
  return steps;
}

// The catalogue cuts a label short at a byte that is not text in its character set.
bool has_only_text(const binlog::SchemaPtr& schema) {
  return !schema || std::ranges::all_of(schema->columns, [](const auto& column) { return column.label_bytes.empty(); });
}

void compare_with_server(unsigned seed, size_t count) {
  SCOPED_TRACE(fmt::format("seed {}", seed));
  Shop shop(shared_gtid_mysql());
  const binlog::TableName name{shop.database(), "t"};
  const auto start = binlog::FilePosition::parse(shop.server().file_position()).value();
  shop.sql("ALTER DATABASE CHARACTER SET utf8mb4");
  const std::vector<Step> steps = run_ddl(shop, seed, count);

  const binlog::Source source(shop.server().session().endpoint(), {});
  binlog::LogReader log(source, start);
  // One has only the log; the other starts each step from what the catalogue said.
  binlog::Catalog followed(false);
  binlog::Catalog seeded(false);
  size_t unknown = 0;
  size_t undone = 0;
  std::string not_followed;
  std::optional<TableDef> previous;
  std::string scratch;
  for (const Step& step : steps) {
    std::vector<binlog::Effect> effects;
    bool hides_labels = false;  // the server prints `?` for an emoji too, so no reader could follow that
    const binlog::LogEntry* entry = log.next();
    for (; entry->role != binlog::Role::table_map || binlog::parse_table_map(entry->event.body).table.name != name;
         entry = log.next()) {
      if (entry->role != binlog::Role::statement || entry->query.database != name.database) continue;
      const binlog::Statement statement = read_statement(*entry, log.state(), scratch);
      hides_labels |= is_printed(statement) && statement.sql.find('?') != std::string::npos;
      followed.apply(statement);
      effects.push_back(seeded.apply(statement));
    }
    const binlog::TableMap map =
        parse_table_map(entry->event.body,
                        source.dialect().has_row_metadata ? binlog::RowMetadata::read : binlog::RowMetadata::ignored);
    const TableDef& logged = map.named ? map.table : *step.table;
    const bool catalogue_is_exact = has_only_text(followed.find(name));
    if (catalogue_is_exact) {
      ASSERT_EQ(describe(*step.table), describe(logged)) << step.history;
    }
    for (binlog::Catalog* catalog : {&followed, &seeded}) {
      if (!catalog->find(name)) {
        unknown += hides_labels ? 0 : 1;
        not_followed += step.history.substr(step.history.rfind("SET character_set_client"));
        catalog->set({name, step.schema});
      }
      if (!map.named && !catalogue_is_exact) continue;
      const binlog::TableSchema& ours = *catalog->find(name);
      ASSERT_EQ(map.named ? describe(logged, ours) : describe_bare(map.table, ours), describe(logged)) << step.history;
      if (!catalogue_is_exact) continue;
      EXPECT_EQ(describe_declared(*catalog->find(name)), describe_declared(*step.schema)) << step.history;
      if (describe_declared(*catalog->find(name)) != describe_declared(*step.schema)) catalog->set({name, step.schema});
    }
    if (catalogue_is_exact) seeded.set({name, step.schema});

    // Where a statement can be undone, that gives the table as it was a step before.
    const auto old = effects.size() == 1 && effects[0].alteration
                         ? before_edit(*seeded.find(name), *effects[0].alteration)
                         : nullptr;
    if (old && previous) {
      ++undone;
      ASSERT_EQ(describe(*previous, *old), describe(*previous)) << step.history;
    }
    previous = map.named || catalogue_is_exact ? std::optional(logged) : std::nullopt;
  }
  EXPECT_LE(unknown, count / 50) << "too many statements were not followed:\n" << not_followed;
  EXPECT_GE(undone, count / 10);
}

TEST(SchemaDifferential, RandomDdl) { compare_with_server(1, 300); }

TEST(SlowSchemaDifferential, RandomDdl) {
  for (unsigned seed = 2; seed < 12; ++seed) compare_with_server(seed, 600);
}

}  // namespace

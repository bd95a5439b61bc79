#include "binlog/schema/catalog.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "base/letter_case.h"
#include "binlog/schema/history.h"
#include "binlog/schema/table_filter.h"
#include "binlog/sql/lexer.h"
#include "binlog/statements/program.h"
#include "binlog/wire/malformed.h"

namespace binlog {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Strings = std::vector<std::string>;

Statement statement(std::string_view sql) { return {.sql = sql, .database = "d", .writer = {80402}, .has_xid = true}; }

// "a b(x|y) / a": the columns with their labels, then the key.
std::string text(const SchemaPtr& schema) {
  if (!schema) return "unknown";
  std::string out;
  for (const SchemaColumn& column : schema->columns) {
    out += column.name + (column.has_labels() ? fmt::format("({}) ", fmt::join(column.labels, "|")) : " ");
  }
  out += '/';
  for (const size_t column : schema->key_columns()) out += ' ' + schema->columns[column].name;
  return out;
}

std::string after(std::initializer_list<std::string_view> statements, uint64_t sql_mode = 0) {
  Catalog catalog(false);
  catalog.apply(statement("CREATE DATABASE d CHARSET utf8mb4"));
  for (const std::string_view sql : statements) {
    Statement logged = statement(sql);
    logged.sql_mode = sql_mode;
    catalog.apply(logged);
  }
  return text(catalog.find({"d", "t"}));
}

Strings names(const std::vector<TableName>& tables) {
  Strings out;
  for (const TableName& table : tables) out.push_back(table.text());
  return out;
}

Strings changed(const Effect& effect) {
  Strings out;
  for (const SchemaChange& change : effect.schemas) out.push_back(change.table.text());
  return out;
}

Effect effect_of(std::string_view sql) { return Catalog(false).apply(statement(sql)); }

TEST(Catalog, ReadsPastCommentsAndQuotes) {
  EXPECT_EQ(after({"/* a, */ create -- b,\n table # c,\n d . `t` (`a``b` int comment 'it''s, \\' (', /*!80023 c int, */"
                   "/*!90000 d int, */ /*!80000 e int /* x */, */ `key` int default (1--1), 备注 text)"}),
            "a`b c e key 备注 /");
  EXPECT_EQ(after({R"(CREATE TABLE "t" ("a\" INT, "b""" INT KEY))"}, kAnsiQuotes), R"(a\ b" / b")");
  EXPECT_EQ(after({R"(CREATE TABLE t (a ENUM('x\', "y") COMMENT '\', b INT))"}, kNoBackslashEscapes), R"(a(x\|y) b /)");
}

TEST(Catalog, StoresLabelsAsTheServerDoes) {
  EXPECT_EQ(after({R"(CREATE TABLE t (a SET(' x  ', 'a\\b', 'it''s', '\%\q\n', '😀?'), b ENUM('x ') CHARSET binary))"}),
            "a( x|a\\b|it's|\\%q\n|😀?) b(x ) /");
}

TEST(Catalog, LabelsPassThroughTheCharacterSetOfTheirColumn) {
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM(0xE9, X'4120', b'1000010', 0b11000011) ASCII)"}), "a(é|A|B|Ã) /");
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('😀') COLLATE utf8_bin)"}), "a(?) /");
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('中')) DEFAULT CHARACTER SET = latin1"}), "a(?) /");
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('中') CHARSET gbk, b SET('é')) CHARSET latin1"}), "a(中) b(é) /");
  EXPECT_EQ(after({"ALTER DATABASE COLLATE latin1_bin", "CREATE TABLE t (a ENUM('é中'))"}), "a(é?) /");
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('é'))", "ALTER TABLE t CONVERT TO CHARSET latin1"}), "a(Ã©) /");
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('e'))", "ALTER TABLE t CONVERT TO CHARSET latin1"}), "a(e) /");
}

TEST(Catalog, DoubtfulLabelsMakeATableUnknown) {
  EXPECT_EQ(after({"CREATE TABLE `t` (\n  `a` enum('?') DEFAULT NULL\n) START TRANSACTION"}), "unknown");
  // The database's character set is not known.
  for (const std::string_view label : {"'é'", "'x '", "0x41"}) {
    EXPECT_EQ(text(effect_of(fmt::format("CREATE TABLE t (a ENUM({}))", label)).schemas.at(0).schema), "unknown");
  }
  EXPECT_EQ(text(effect_of("CREATE TABLE t (a ENUM('x'))").schemas.at(0).schema), "a(x) /");
}

TEST(Catalog, AppliesClausesInTheServersOrder) {
  constexpr std::string_view kTable = "CREATE TABLE t (a INT PRIMARY KEY, b INT, É INT)";
  EXPECT_EQ(after({kTable, "ALTER TABLE t ADD n INT AFTER z, CHANGE b z INT FIRST"}), "z a n É / a");
  EXPECT_EQ(after({kTable, "ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a, DROP é"}), "b a / b");
  EXPECT_EQ(after({kTable, "ALTER TABLE t ADD a INT, DROP a"}), "b É a / a");
  EXPECT_EQ(after({kTable, "ALTER TABLE t ADD n INT PARTITION BY KEY (a)"}), "a b É n / a");
  EXPECT_EQ(after({kTable, "ALTER TABLE t ORDER BY a, modify"}), "a b É / a");
}

TEST(Catalog, WhatDoesNotFitMakesATableUnknown) {
  for (const std::string_view sql : {"ALTER TABLE t DROP x", "ALTER TABLE t ADD a INT", "ALTER TABLE t ADD b QUBIT",
                                     "ALTER TABLE t ADD b INT AFTER x", "ALTER TABLE t RENAME COLUMN x TO y"}) {
    EXPECT_EQ(after({"CREATE TABLE t (a INT)", sql}), "unknown") << sql;
  }
  EXPECT_EQ(after({"CREATE TABLE t (a ENUM('xy') NOT NULL UNIQUE)", "ALTER TABLE t MODIFY a CHAR(2) NOT NULL"}),
            "unknown");
  EXPECT_EQ(after({"CREATE TABLE t (a SERIAL)", "ALTER TABLE t DROP a, ADD a CHAR(9) NOT NULL"}), "unknown");
  // Which of the two is `a` is not followed.
  EXPECT_EQ(after({"CREATE TABLE t (a INT NOT NULL, KEY (a), UNIQUE (a))", "DROP INDEX a ON t"}), "unknown");
}

TEST(Catalog, FollowsRenamesAndCopies) {
  EXPECT_EQ(after({"CREATE TABLE t (a INT)", "CREATE TABLE e.u (LIKE t)", "ALTER TABLE e.u ADD b SERIAL, RENAME u",
                   "RENAME TABLE t TO e.x, u TO t, e.x TO u"}),
            "a b / b");
}

TEST(Catalog, FoldsCaseOnlyIfTheServerDoes) {
  for (const bool fold_case : {false, true}) {
    Catalog catalog(fold_case);
    EXPECT_THAT(changed(catalog.apply(statement("CREATE TABLE Shop.Ärger (Id INT)"))),
                ElementsAre(fold_case ? "shop.ärger" : "Shop.Ärger"));
    EXPECT_EQ(text(catalog.find({"shop", "ärger"})), fold_case ? "Id /" : "unknown");
  }
}

TEST(Catalog, ConditionalCreateCountsOnlyIfItCommitted) {
  Catalog catalog(false);
  Statement create = statement("CREATE TABLE IF NOT EXISTS t (a INT)");
  create.has_xid = false;
  EXPECT_THAT(catalog.apply(create).schemas, IsEmpty());
  create.has_xid = true;
  EXPECT_EQ(text(catalog.apply(create).schemas.at(0).schema), "a /");
}

TEST(Catalog, ConditionalCreateWithoutACommitCountsIfTheNameWasFree) {
  Catalog catalog(false);
  const auto makes = [&](std::string_view table) {
    const std::string sql = fmt::format("CREATE TABLE IF NOT EXISTS {} (a INT) ENGINE MyISAM", table);
    return !catalog.apply({.sql = sql, .database = "d"}).successions.empty();
  };
  for (const auto* sql : {"DROP TABLE t", "CREATE DATABASE e", "RENAME TABLE unknown TO e.taken"})
    catalog.apply(statement(sql));
  for (const auto* table : {"t", "unknown", "e.t"}) {
    EXPECT_TRUE(makes(table)) << table;
    EXPECT_FALSE(makes(table)) << table;
  }
  EXPECT_FALSE(makes("other"));
  EXPECT_FALSE(makes("e.taken"));
}

TEST(Catalog, TemporaryTableHidesATableFromItsOwnThreadOnly) {
  Catalog catalog(false);
  const auto apply = [&](uint32_t thread, std::string_view sql) {
    return catalog.apply({.sql = sql, .database = "d", .thread_id = thread, .thread_specific = true});
  };
  catalog.apply(statement("CREATE TABLE t (a INT)"));
  apply(1, "CREATE TEMPORARY TABLE t (b INT)");
  EXPECT_THAT(apply(1, "ALTER TABLE t ADD c INT").schemas, IsEmpty());
  EXPECT_THAT(apply(1, "TRUNCATE t").truncated, IsEmpty());
  EXPECT_THAT(apply(1, "DELETE FROM t").written, IsEmpty());
  EXPECT_THAT(names(apply(2, "DELETE FROM t").written), ElementsAre("d.t"));
  apply(1, "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `t`");
  EXPECT_THAT(names(apply(1, "DELETE FROM t").written), ElementsAre("d.t"));
  EXPECT_EQ(text(catalog.find({"d", "t"})), "a /");
}

TEST(Catalog, ListsOnlyStatementsThatCanReshape) {
  for (const std::string_view sql :
       {"ALTER TABLE t ADD INDEX (a), COMMENT 'drop a', ENGINE = InnoDB", "CREATE INDEX i ON t (a)", "ANALYZE TABLE t",
        "ALTER TABLE t ALTER a SET DEFAULT 1, ADD FOREIGN KEY (a) REFERENCES u (a), DROP CHECK c", "TRUNCATE t",
        "ALTER TABLE t DROP PARTITION p, modify", "CREATE VIEW t AS SELECT 1", "RENAME USER a TO b",
        "CREATE DEFINER = `a`@`b` PROCEDURE p() BEGIN DROP TABLE t; END"}) {
    EXPECT_THAT(effect_of(sql).schemas, IsEmpty()) << sql;
  }
  for (const std::string_view sql : {"ALTER TABLE t ADD UNIQUE (a)", "DROP INDEX i ON t", "ALTER TABLE t MODIFY a INT",
                                     "DROP TABLE IF EXISTS `t` /* generated by server */", "CREATE TABLE t SELECT 1"}) {
    EXPECT_THAT(changed(effect_of(sql)), ElementsAre("d.t")) << sql;
  }
}

TEST(Catalog, DroppedDatabaseListsItsTables) {
  Catalog catalog(false);
  for (const auto* sql : {"CREATE TABLE t (a INT)", "CREATE TABLE da.t (a INT)"}) catalog.apply(statement(sql));
  const Effect effect = catalog.apply(statement("DROP SCHEMA IF EXISTS d"));
  EXPECT_THAT(effect.dropped_databases, ElementsAre("d"));
  EXPECT_THAT(changed(effect), ElementsAre("d.t"));
  EXPECT_EQ(text(catalog.find({"da", "t"})), "a /");
}

TEST(Catalog, NamesRowsThatMoveUnlogged) {
  const auto moved = [](const std::string& clause) {
    const Effect effect = effect_of("ALTER TABLE t " + clause);
    return fmt::format("{}|{}|{}", fmt::join(names(effect.truncated), " "),
                       fmt::join(names(effect.lost_partitions), " "), fmt::join(names(effect.refilled), " "));
  };
  EXPECT_EQ(moved("DISCARD TABLESPACE"), "d.t||");
  EXPECT_EQ(moved("TRUNCATE PARTITION ALL"), "|d.t|");
  EXPECT_EQ(moved("ALGORITHM = INPLACE, DROP PARTITION p, q"), "|d.t|");
  EXPECT_EQ(moved("DISCARD PARTITION p TABLESPACE"), "|d.t|");
  EXPECT_EQ(moved("EXCHANGE PARTITION p WITH TABLE e.u"), "||d.t e.u");
  EXPECT_EQ(moved("IMPORT TABLESPACE"), "||d.t");
  EXPECT_EQ(moved("IMPORT PARTITION p, q TABLESPACE"), "||d.t");
  EXPECT_EQ(moved("ADD PARTITION PARTITIONS 2"), "||");
}

TEST(Catalog, ReportsForeignKeysOfUnknownTables) {
  using enum ForeignKey::Action;
  EXPECT_THAT(
      effect_of("CREATE TABLE e.t (a QUBIT, CONSTRAINT Fk FOREIGN KEY i (a, B) REFERENCES p (x, y) MATCH FULL "
                "ON UPDATE SET NULL ON DELETE CASCADE, FOREIGN KEY i (c) REFERENCES f.p (x) ON DELETE NO ACTION)")
          .added_foreign_keys,
      ElementsAre(ForeignKey{"fk", {"e", "t"}, {"a", "B"}, {"e", "p"}, {"x", "y"}, cascade, set_null},
                  ForeignKey{"", {"e", "t"}, {"c"}, {"f", "p"}, {"x"}}));
  const Effect effect = effect_of(
      "ALTER TABLE t DROP FOREIGN KEY A, DROP CONSTRAINT b, DROP CHECK c, RENAME e.u, "
      "ADD FOREIGN KEY (a) REFERENCES p (x) ON DELETE SET NULL");
  EXPECT_THAT(effect.added_foreign_keys, ElementsAre(ForeignKey{"", {"e", "u"}, {"a"}, {"e", "p"}, {"x"}, set_null}));
  EXPECT_THAT(effect.dropped_foreign_keys,
              ElementsAre(testing::Pair(TableName{"e", "u"}, "a"), testing::Pair(TableName{"e", "u"}, "b")));
}

TEST(Catalog, ReferenceInAColumnCountsFromVersion9) {
  Catalog catalog(false);
  catalog.apply(statement("CREATE TABLE p (id INT KEY)"));
  Statement alter = statement("ALTER TABLE t ADD a INT REFERENCES p ON DELETE CASCADE FIRST");
  EXPECT_THAT(catalog.apply(alter).added_foreign_keys, IsEmpty());
  alter.writer.version = 90000;
  EXPECT_THAT(catalog.apply(alter).added_foreign_keys,
              ElementsAre(ForeignKey{"", {"d", "t"}, {"a"}, {"d", "p"}, {"id"}, ForeignKey::Action::cascade}));
}

TEST(Catalog, ReportsRenamesAroundAnUnreadableClause) {
  const Effect effect =
      effect_of("ALTER TABLE t RENAME COLUMN A TO b, CHANGE c D QUBIT(1, 2), CHANGE e f INT, RENAME u");
  Strings renames;
  for (const auto& [table, from, to] : effect.renamed_columns)
    renames.push_back(fmt::format("{} {} {}", table.text(), from, to));
  EXPECT_THAT(renames, ElementsAre("d.t a b", "d.t c D", "d.t e f"));
  ASSERT_EQ(effect.successions.size(), 1);
  EXPECT_EQ(effect.successions[0].to, (TableName{"d", "u"}));
}

TEST(Catalog, TellsWrittenTablesFromThoseThatAreRead) {
  Catalog catalog(false);
  catalog.apply(statement("CREATE TABLE r (x INT)"));
  for (const std::string_view sql :
       {"insert low_priority ignore w(a) select x from r", "REPLACE INTO d.w SET a = 1",
        "UPDATE IGNORE w AS r SET a = 1", "LOAD DATA LOCAL INFILE 'into table r' REPLACE INTO TABLE `w`",
        "DELETE QUICK FROM w WHERE a IN (TABLE r)",
        "UPDATE r AS w JOIN w AS r ON (r.a = w.x) SET r.a = (SELECT 1, 2), r.b = w.x WHERE w.x = 1",
        "UPDATE (r USE INDEX FOR JOIN (i), w PARTITION (p)) SET d.w.a = 1", "UPDATE w, (SELECT * FROM r) s SET a = 1",
        "DELETE a.* FROM r LEFT JOIN w a USING (x)", "DELETE FROM w USING r STRAIGHT_JOIN w",
        "WITH c (n) AS (SELECT 1 FROM r) DELETE FROM w", "CREATE TABLE w (a INT) AS SELECT * FROM r"}) {
    const Effect effect = catalog.apply(statement(sql));
    EXPECT_TRUE(effect.is_dml) << sql;
    EXPECT_THAT(names(effect.written), ElementsAre("d.w")) << sql;
  }
  EXPECT_THAT(names(catalog.apply(statement("UPDATE w, r SET X = 1")).written), ElementsAre("d.r"));
  EXPECT_THAT(names(catalog.apply(statement("UPDATE w, r SET a = 1")).written_columns.at(0).tables),
              ElementsAre("d.w"));
}

TEST(Program, FindsWritesAndCallsInABody) {
  const auto changes =
      read_object_changes(statement("CREATE DEFINER=`a`@`%` TRIGGER T AFTER DELETE ON e.t FOR EACH ROW BEGIN "
                                    "SELECT REPLACE(a, 'delete from x', F(1)) INTO @a FROM r FOR UPDATE; "
                                    "INSERT w (a) VALUES (1) ON DUPLICATE KEY UPDATE a = 2; CALL g.p; END"),
                          false);
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(changes[0].object.text(), "the trigger e.t");
  const Program& program = *changes[0].program;
  EXPECT_EQ(program.event, kOnDelete);
  ASSERT_EQ(program.writes.size(), 1);
  EXPECT_THAT(names(program.writes[0].tables), ElementsAre("e.w"));
  EXPECT_EQ(program.writes[0].events, kOnInsert | kOnUpdate);
  EXPECT_TRUE(program.calls.contains({Object::Kind::function, {"e", "f"}}));
  EXPECT_TRUE(program.calls.contains({Object::Kind::procedure, {"g", "p"}}));
  EXPECT_FALSE(program.calls.contains({Object::Kind::function, {"e", "w"}}));
}

TEST(Catalog, NeverThrowsForDamagedText) {
  const Strings samples{
      "CREATE TABLE t (a INT KEY, b ENUM('x','y') /*!80023 INVISIBLE */, CONSTRAINT c UNIQUE u (b(1), (a + 1)))",
      "ALTER TABLE t CHANGE a `c` CHAR(3) AFTER b, DROP PRIMARY KEY, RENAME KEY u TO v, ADD UNIQUE (c), RENAME d.t",
      "WITH c AS (SELECT 1) UPDATE (t a, {OJ u JOIN (SELECT 1) s}) SET a.x = \"\\\"\", y = 1 -- z",
      "CREATE DEFINER=`a`@`b` TRIGGER g BEFORE INSERT ON t FOR EACH ROW DELETE a.* FROM t a, u"};
  std::mt19937 random(7);
  for (int round = 0; round < 20'000; ++round) {
    Catalog catalog(round % 2 == 0);
    catalog.apply(statement(samples[0]));
    std::string sql = samples[random() % samples.size()];
    sql.erase(random() % sql.size(), random() % 12);
    sql.insert(random() % sql.size(), 1, "(),.'`\"\\*/ \xff"[random() % 12]);
    ASSERT_NO_THROW(catalog.apply(statement(sql))) << sql;
    ASSERT_NO_THROW(read_object_changes(statement(sql), false)) << sql;
    ASSERT_NO_THROW(read_program(statement(sql), false)) << sql;
  }
}

TEST(TableSchema, RefusesATableMapThatContradictsIt) {
  const SchemaPtr schema = effect_of("CREATE TABLE t (a INT KEY, b VARCHAR(9))").schemas.at(0).schema;
  const Column integer{.type = ColumnType::integer, .size = 4};
  const Column blob{.type = ColumnType::blob};
  for (const auto& columns :
       {std::vector{integer}, {blob, integer}, {{.type = ColumnType::integer, .size = 8}, blob}}) {
    TableDef table{{}, columns};
    EXPECT_FALSE(apply_schema(*schema, table));
    EXPECT_EQ(table.columns[0].name, "");
  }
  TableDef table{{}, {integer, blob}};
  ASSERT_TRUE(apply_schema(*schema, table));
  EXPECT_EQ(table.columns[1].name, "b");
  EXPECT_THAT(table.key, ElementsAre(0));
}

TEST(SchemaDump, ReadsFilesAsPeopleSaveThem) {
  const auto schemas = read_schema_dump(
      "\xEF\xBB\xBF-- MySQL dump\r\n-- Host: localhost    Database: my shop\r\n/*!40101 SET NAMES utf8mb4 */;\r\n"
      "DROP TABLE IF EXISTS `a`;\r\nCREATE TABLE `a` (\r\n  `x` int COMMENT ';',\r\n  `e` enum('why\\?')\r\n);\r\n"
      "DELIMITER ;;\r\n/*!50003 CREATE*/ PROCEDURE p() BEGIN SET @a = 1; DROP TABLE a; END ;;\r\nDELIMITER ;\r\n"
      "/*!50001 CREATE VIEW `v` AS SELECT 1 */;\r\nUSE `other`;\r\nCREATE TABLE \"b\" (\"y\" int NOT NULL);\r\n"
      "ALTER TABLE b ADD PRIMARY KEY (y)",
      false);
  ASSERT_THAT(changed({schemas}), ElementsAre("my shop.a", "other.b"));
  EXPECT_EQ(text(schemas[0].schema), "x e(why?) /");
  EXPECT_EQ(text(schemas[1].schema), "y / y");
}

TEST(SchemaDump, RefusesWhatItCannotKnow) {
  EXPECT_THAT([] { read_schema_dump("USE d;\n\nCREATE TABLE t (a QUBIT);", false); },
              ThrowsMessage<base::Fault>(HasSubstr("line 3")));
  EXPECT_THAT([] { read_schema_dump("CREATE TABLE t (a INT);", false); },
              ThrowsMessage<base::Fault>(HasSubstr("which database")));
  EXPECT_THAT([] { read_schema_dump("hello", false); }, ThrowsMessage<base::Fault>(HasSubstr("no table")));
  const auto schemas = read_schema_dump("CREATE TABLE d.t (a ENUM('?'))", false);
  TableDef table{{"d", "t"}, {{.type = ColumnType::enumeration}}};
  EXPECT_THAT([&] { apply_schema(*schemas.at(0).schema, table); },
              ThrowsMessage<base::Fault>(HasSubstr("labels of d.t.a")));
}

Position at(uint64_t offset) { return {"uuid", FilePosition{"binlog.000001", offset}}; }

// At offset N, the table is given the one column cN.
SchemaHistory history_of(uint64_t steps) {
  SchemaHistory history;
  for (uint64_t n = 1; n <= steps; ++n)
    history.append({at(n), effect_of(fmt::format("CREATE TABLE t (c{} SERIAL)", n)).schemas});
  return history;
}

std::string schema_at(SchemaHistory history, uint64_t offset) {
  history.rewind(at(offset));
  const auto schemas = history.latest();
  return text(schemas.empty() ? nullptr : schemas[0].schema);
}

TEST(SchemaHistory, RewindsAsFarAsItHasKept) {
  SchemaHistory history = history_of(5000);
  history.trim(at(10));
  EXPECT_EQ(schema_at(history, 9), "unknown");
  EXPECT_EQ(schema_at(history, 10), "c10 / c10");
  history.trim(at(5000));
  const SchemaHistory stored = SchemaHistory::decode(history.encode());
  EXPECT_EQ(stored.encode(), history.encode());
  EXPECT_EQ(schema_at(stored, 999), "unknown");
  EXPECT_EQ(schema_at(stored, 1000), "c1000 / c1000");
  EXPECT_EQ(schema_at(stored, 9999), "c5000 / c5000");
}

TEST(SchemaHistory, StoresShardsOnce) {
  SchemaStep step{at(4)};
  for (int shard = 0; shard < 10'000; ++shard) {
    step.changes.push_back(
        effect_of(fmt::format("CREATE TABLE t{} (a CHAR(9), e SET('\xff'), UNIQUE (a(2)), KEY (e))", shard))
            .schemas.at(0));
  }
  SchemaHistory history;
  history.append(step);
  const std::string bytes = history.encode();
  EXPECT_LT(bytes.size(), 50'000);
  const auto schemas = SchemaHistory::decode(bytes).latest();
  ASSERT_EQ(schemas.size(), 10'000);
  EXPECT_EQ(schemas.front().schema, schemas.back().schema);
  EXPECT_EQ(*schemas.front().schema, *step.changes.front().schema);
}

TEST(SchemaHistory, RefusesDamagedBytes) {
  std::string bytes = history_of(3).encode();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(SchemaHistory::decode(bytes.substr(0, size)), Malformed);
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THROW(SchemaHistory::decode(bytes), Malformed);
}

TEST(LetterCase, FoldsOnlyTheAsciiOfWhatIsNotUtf8) {
  EXPECT_EQ(base::lower_case("AÉ"), "aé");
  EXPECT_EQ(base::lower_case("M\xea"), "m\xea");  // it ends inside a character
  EXPECT_EQ(base::lower_case("É\xffM"), "É\xffm");
}

TEST(TableFilter, StarsSpareSystemSchemasAndShadowTables) {
  const TableFilter all{{{"*", "*"}, {"d", "_kept_new"}}, {{"d", "a*b*b"}}};
  for (const TableName& table : {TableName{"d", "t"}, {"d", "_t"}, {"d", "t_old"}, {"d", "_kept_new"}, {"d", "ab"}}) {
    EXPECT_TRUE(all.matches(table, false)) << table.text();
  }
  for (const TableName& table :
       {TableName{"mysql", "user"}, {"d", "_t_gho"}, {"d", "__t_new"}, {"d", "abb"}, {"d", "a1b2b"}}) {
    EXPECT_FALSE(all.matches(table, false)) << table.text();
  }
  EXPECT_TRUE((TablePattern{"Shop", "Order*"}.matches({"shop", "orders"}, true)));
  EXPECT_FALSE((TablePattern{"Shop", "Order*"}.matches({"shop", "orders"}, false)));
}

}  // namespace
}  // namespace binlog

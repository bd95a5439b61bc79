// Each row carries the names that it had when it was written, or the stream stops.

#include "tests/server/tail.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(SchemaChange);

// Changes that leave the types in the log as they were, so that only the DDL tells.
void migrate(Shop& shop) {
  shop.sql(
      {"INSERT INTO t VALUES (1, 10, 20, 'x')", "ALTER TABLE t MODIFY b INT AFTER id",
       "INSERT INTO t VALUES (2, 20, 10, 'x')", "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'",
       R"(/* v2 */ ALTER TABLE "t" RENAME COLUMN a TO "a 2", /*!80000 MODIFY e ENUM('y\', 'x') */ -- , DROP b)",
       R"(INSERT INTO t VALUES (3, 20, 10, 'y\'))", "SET sql_mode = DEFAULT",
       // As pt-online-schema-change does it.
       "CREATE TABLE _t_new LIKE t", "ALTER TABLE _t_new CHANGE b c INT",
       "CREATE TRIGGER copy AFTER INSERT ON t FOR EACH ROW REPLACE _t_new VALUES (NEW.id, NEW.b, NEW.`a 2`, NEW.e)",
       "INSERT INTO t VALUES (4, 20, 10, 'x')", "RENAME TABLE t TO _t_old, _t_new TO t", "DROP TABLE _t_old",
       "CREATE TABLE IF NOT EXISTS t (w INT KEY, x INT, y INT, z ENUM('z'))", "INSERT INTO t VALUES (5, 20, 10, 'x')"});
}

constexpr std::string_view kFollowedTable = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, e ENUM('x', 'y'))";
const Strings kMigrated{R"({"id":1,"a":10,"b":20,"e":"x"})", R"({"id":2,"b":20,"a":10,"e":"x"})",
                        R"({"id":3,"b":20,"a 2":10,"e":"y\\"})", R"({"id":4,"b":20,"a 2":10,"e":"x"})",
                        R"({"id":5,"c":20,"a 2":10,"e":"x"})"};

TEST_P(SchemaChange, Live) {
  Shop shop(shared());
  shop.sql(kFollowedTable);
  Connector connector({.source = shared().url(), .rules = shop.changes()});
  connector.start();
  migrate(shop);
  EXPECT_EQ(values_at(connector.wait_for(kMigrated.size()), "/after"), kMigrated);
}

TEST_P(SchemaChange, ReadAfterwards) {
  Shop shop(shared());
  shop.sql(kFollowedTable);
  const std::string start = end_of_log(shared());
  migrate(shop);
  shop.sql("DROP DATABASE " + shop.database());
  expect_rows(tail_from(shared().url(), shop.database() + ".*", start), kMigrated);
}

TEST_P(SchemaChange, LabelsThatTheCatalogueCannotShow) {
  Shop shop(shared());
  shop.sql({"SET sql_log_bin = 0", "ALTER TABLE orders ADD `备注` ENUM('😀', '?', '😢'), ADD s SET('a', '👍')",
            "SET sql_log_bin = 1"});
  const std::string start = end_of_log(shared());
  shop.sql({"INSERT INTO orders (id, `备注`, s) VALUES (1, 3, 3), (2, 2, 0)",
            // The log has what SHOW CREATE TABLE prints.
            "CREATE TABLE copy SELECT `备注` FROM orders WHERE id = 1"});
  expect_rows(tail_from(shared().url(), shop.database() + ".*", start),
              {R"({"id":1,"status":"new","total":"0.00","备注":"😢","s":"a,👍"})",
               R"({"id":2,"status":"new","total":"0.00","备注":"?","s":""})", R"({"备注":"😢"})"});
}

TEST_P(SchemaChange, DdlInAnotherCharacterSet) {
  Shop shop(shared());
  const std::string start = end_of_log(shared());
  // The second byte of this label is a backslash.
  shop.sql({"SET NAMES sjis", "CREATE TABLE t (`\x95\x5c` ENUM('\x95\x5c', 'b'), n INT)", "INSERT INTO t VALUES (1, 2)",
            "DROP TABLE t"});
  expect_rows(tail_from(shared().url(), shop.database() + ".t", start), {R"({"表":"表","n":2})"});
}

TEST_P(SchemaChange, KeysThatTheServerChooses) {
  Shop shop(shared());
  const std::string start = end_of_log(shared());
  shop.sql({"CREATE TABLE t (a INT UNIQUE, b INT NOT NULL UNIQUE, c INT NOT NULL UNIQUE)",
            "INSERT INTO t VALUES (1, 1, 1)", "DROP INDEX b ON t", "INSERT INTO t VALUES (2, 2, 2)", "DROP TABLE t",
            "SET sql_generate_invisible_primary_key = ON", "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (3)",
            "DROP TABLE t"});
  EXPECT_THAT(keys(parse_lines(tail_from(shared().url(), shop.database() + ".t", start).out)),
              ElementsAre(R"({"b":1})", R"({"c":2})", R"({"my_row_id":1})"));
}

TEST_P(SchemaChange, TruncateIsAnEventAndLostPartitionsAWarning) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE other (i INT)", "ALTER TABLE orders PARTITION BY HASH (id) PARTITIONS 2"});
  const std::string start = end_of_log(shared());
  shop.place(1);
  shop.sql({"/* nightly */ TRUNCATE `" + shop.database() + "`.`orders`", "TRUNCATE other",
            "ALTER TABLE orders TRUNCATE PARTITION p0"});
  const Outcome outcome = tail_from(shared().url(), shop.orders(), start);
  EXPECT_THAT(values_at(parse_lines(outcome.out), "/op"), ElementsAre(R"("c")", R"("t")"));
  EXPECT_THAT(outcome.log, HasSubstr("a partition of " + shop.orders()));
}

TEST(Schema, WithoutTheLogThatMadeTheTable) {
  MySql server;
  Shop shop(server);
  shop.sql(kFollowedTable);
  Connector connector({.source = server.url(), .rules = shop.changes()});
  server.purge_logs();
  const std::string start = server.file_position();
  connector.catch_up();
  const TempDir dir;
  write_file(dir / "schema.sql", fmt::format("USE {};\n{};\n", shop.database(),
                                             server.query("SHOW CREATE TABLE " + shop.database() + ".t").rows[0][1]));
  shop.place(1);
  shop.sql(
      {"ALTER TABLE orders ADD INDEX (status), COMMENT 'no new names'", "CREATE TABLE IF NOT EXISTS orders (i INT)"});
  migrate(shop);
  const Strings all = Strings{plain_order(1)} + kMigrated;

  // What it stored before the downtime is enough.
  connector.catch_up();
  EXPECT_EQ(values_at(connector.messages(), "/after"), all);

  const Outcome stopped = tail_from(server.url(), shop.database() + ".*", start);
  expect_fault(stopped, {shop.database() + ".t", "--schema", "binlog_row_metadata"});
  EXPECT_THAT(rows_after(stopped), ElementsAre(plain_order(1)));
  expect_rows(tail_from(server.url(), shop.database() + ".*", start, {"--schema", dir / "schema.sql"}), all);
}

TEST(Schema, ColumnsThatTheAccountCannotSee) {
  Shop shop(shared_mysql());
  const std::string url = account_with(shop.server(), {"SELECT (id, status) ON " + shop.orders()});
  const std::string start = shop.server().file_position();
  shop.place(1);
  const Outcome outcome = tail_from(url, shop.orders(), start);
  expect_fault(outcome, {shop.orders(), "GRANT SELECT ON"});
  EXPECT_EQ(outcome.out, "");
}

void expect_case_of_names(MySql& server, bool folds) {
  Shop shop(server);
  const std::string start = server.file_position();
  shop.sql(
      {"CREATE TABLE OrderLines (id INT PRIMARY KEY, Sku CHAR(3))", "INSERT INTO OrderLines VALUES (1, 'a')",
       folds ? "ALTER TABLE ORDERLINES RENAME COLUMN SKU TO sku" : "ALTER TABLE OrderLines RENAME COLUMN SKU TO sku",
       "INSERT INTO OrderLines VALUES (2, 'b')"});
  const std::string later = server.file_position();
  if (!folds) shop.sql({"CREATE TABLE orderlines (n INT)", "INSERT INTO orderlines VALUES (9)"});
  shop.sql("INSERT INTO OrderLines VALUES (3, 'c')");
  const std::string table = shop.database() + ".OrderLines";
  expect_rows(tail_from(server.url(), table, start),
              {R"({"id":1,"Sku":"a"})", R"({"id":2,"sku":"b"})", R"({"id":3,"sku":"c"})"});
  expect_rows(tail_from(server.url(), table, later), {R"({"id":3,"sku":"c"})"});
}

TEST(Schema, CaseOfNamesWhereItCounts) { expect_case_of_names(shared_mysql(), false); }

TEST(Schema, CaseOfNamesWhereItIsFolded) {
  MySql server({"--lower-case-table-names=1"});
  expect_case_of_names(server, true);
}

TEST(Schema, ALabelThatTheTablesCharacterSetLacksIsAsTheServerStoresIt) {
  Shop shop(shared_mysql());
  const std::string start = shop.server().file_position();
  shop.sql(
      {"CREATE TABLE t (id INT KEY) CHARSET latin1", "ALTER TABLE t ADD e ENUM('é订')", "INSERT INTO t VALUES (1, 1)"});
  expect_rows(tail_from(shop.server().url(), shop.database() + ".t", start), {R"({"id":1,"e":"é?"})"});
}

TEST(Schema, CascadesAreRefusedUnlessTheLogHasThem) {
  Shop shop(shared_mysql());
  shop.sql(
      {"CREATE TABLE items (id INT KEY, o BIGINT, CONSTRAINT gone FOREIGN KEY (o) REFERENCES orders (id) ON DELETE "
       "CASCADE)",
       "CREATE TABLE notes (id INT KEY, o BIGINT, CONSTRAINT kept FOREIGN KEY (o) REFERENCES orders (id))"});
  Connector connector({.source = shop.server().url(), .rules = shop.changes()});
  const Outcome outcome = connector.run({"--to", "now"});
  const bool is_refused = outcome.exit_code != 0;
  if (is_refused) {
    expect_error(outcome, 2, {"the foreign key gone"});
    connector.config.rules += "unlogged = ['cascades']\n";
    connector.catch_up();
  }
  EXPECT_THAT(outcome.log, Not(HasSubstr("kept")));
  shop.sql({"INSERT INTO orders (id) VALUES (1)", "INSERT INTO items VALUES (10, 1)", "DELETE FROM orders"});
  connector.catch_up();
  // Newer servers log the cascade.
  EXPECT_EQ(std::ranges::count(values_at(connector.messages(), "/op"), R"("d")"), is_refused ? 1 : 2);
}

}  // namespace

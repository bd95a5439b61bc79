// What only MariaDB has. ctest runs these with AFTERCOMMIT_MYSQL=mariadb.

#include "tests/server/common.h"

namespace {

using namespace support;

class MariaDb : public testing::Test {
 protected:
  Config events(const std::string& more = "") const {
    return {.source = shop_.server().url(),
            .rules = fmt::format("[[event]]\ntype = 'T'\ntable = '{}.t*'\ntopic = 't'\nfields = '*'\n{}",
                                 shop_.database(), more)};
  }

  // What a connector that is behind sends of these statements.
  Strings sent_of(std::initializer_list<std::string_view> statements) {
    Connector connector(events());
    connector.catch_up();
    shop_.sql(statements);
    connector.catch_up();
    return values(connector.messages());
  }

  Shop shop_{shared_mysql()};
};

TEST_F(MariaDb, SendsItsOwnTypesAsSelectGivesThem) {
  const Strings streamed = sent_of(
      {"CREATE TABLE t (id UUID PRIMARY KEY, a INET4, b INET6, j JSON, v VARCHAR(300) COMPRESSED, x TEXT COMPRESSED, "
       "u TEXT COLLATE uca1400_ai_ci UNIQUE, h INT INVISIBLE DEFAULT 7)",
       R"(INSERT INTO t VALUES ('00000000-0000-0000-0000-000000000000', '10.0.0.0', '::', '[1,  2]', '', 'é', 'é'),
         ('123e4567-e89b-12d3-a456-426614174000', '1.2.3.4', '2001:db8:0:1:1:1:1:0', '{}', REPEAT('ab', 150), NULL, ''),
         ('223e4567-e89b-42d3-a456-526614170000', NULL, '::ffff:1.2.3.4', NULL, 'a', REPEAT('x', 9999), NULL),
         ('323e4567-e89b-72d3-a456-626614170001', '0.0.0.0', '::1.2.3.4', NULL, NULL, '', '😀'),
         ('423e4567-e89b-72d3-a456-726614170001', NULL, '1:0:0:1:0:0:0:1', NULL, NULL, NULL, NULL),
         ('523e4567-e89b-72d3-a456-826614170001', NULL, '::1', NULL, NULL, NULL, NULL))"});
  Strings selected;
  const std::string query =
      "SELECT JSON_COMPACT(JSON_OBJECT('id', CONCAT(id), 'a', CONCAT(a), 'b', CONCAT(b), 'j', CONCAT(j, ''), 'v', v, "
      "'x', x, 'u', u, 'h', h)) FROM " +
      shop_.database() + ".t ORDER BY CONCAT(id)";
  for (const Strings& row : shop_.server().query(query).rows) selected.push_back(row[0]);
  EXPECT_EQ(streamed, selected);

  Connector scanning(events("snapshot = true\n"));
  scanning.catch_up();
  EXPECT_THAT(values(scanning.messages()), testing::UnorderedElementsAreArray(selected));
}

TEST_F(MariaDb, ComparesUnderItsNewDefaultCollationAndKeepsItsOddValues) {
  const std::string condition = "when = \"status = 'PAID' AND UPPER(status) LIKE 'P%'\"\n";
  shop_.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, status VARCHAR(9) COLLATE uca1400_ai_ci, at TIMESTAMP(1) NULL, f FLOAT)");
  Connector streaming(events(condition));
  streaming.catch_up();
  shop_.sql("INSERT INTO t VALUES (1, 'paid', '1970-01-01 00:00:00.5', -1e-60), (2, 'new', NULL, 0)");
  Connector scanning(events(condition + "snapshot = true\n"));
  for (Connector* connector : {&streaming, &scanning}) {
    connector->catch_up();
    EXPECT_THAT(values(connector->messages()),
                ElementsAre(R"({"id":1,"status":"paid","at":"1970-01-01T00:00:00.5Z","f":-0.0})"));
  }
}

TEST_F(MariaDb, StopsByNameAtACollationThatMySqlLacks) {
  Connector connector(events());
  connector.catch_up();
  shop_.sql(
      {"CREATE TABLE t (id INT PRIMARY KEY, v CHAR(2) COLLATE utf8mb4_nopad_bin)", "INSERT INTO t VALUES (1, 'a')"});
  const Outcome outcome = connector.run({"--to", "now"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, HasSubstr("utf8mb4_nopad_bin"));
  EXPECT_THAT(connector.messages(), testing::IsEmpty());
}

TEST_F(MariaDb, FollowsItsOwnDdl) {
  EXPECT_THAT(
      sent_of({"CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, a INT)",
               "ALTER ONLINE TABLE t WAIT 5 ADD COLUMN IF NOT EXISTS a TEXT, ADD IF NOT EXISTS b INT UNSIGNED",
               "INSERT INTO t VALUES (1, 2, 4000000000)",
               "SET STATEMENT lock_wait_timeout = 5 FOR ALTER TABLE t DROP IF EXISTS z, CHANGE IF EXISTS a c INT",
               "/*M!100100 ALTER TABLE t RENAME COLUMN b TO d */", "INSERT INTO t VALUES (2, 3, 4)",
               "SET binlog_alter_two_phase = ON", "ALTER TABLE t ADD e INT", "INSERT INTO t VALUES (3, 4, 5, 6)",
               "CREATE OR REPLACE TABLE t SELECT 4 AS id, 'é' AS f", "RENAME TABLE IF EXISTS t TO t2, z TO t3",
               "INSERT INTO t2 VALUES (5, 'a')", "DROP TABLE t2"}),
      ElementsAre(R"({"id":1,"a":2,"b":4000000000})", R"({"id":2,"c":3,"d":4})", R"({"id":3,"c":4,"d":5,"e":6})",
                  R"({"id":4,"f":"é"})", R"({"id":5,"f":"a"})"));
}

TEST_F(MariaDb, PassesOverSequencesAndFollowsSeveralDomains) {
  EXPECT_THAT(sent_of({"CREATE SEQUENCE t_next NOCACHE", "CREATE TABLE t (id INT PRIMARY KEY)",
                       "INSERT INTO t VALUES (NEXTVAL(t_next))", "SET gtid_domain_id = 7",
                       "INSERT INTO t VALUES (NEXTVAL(t_next))", "SET gtid_domain_id = 0",
                       "INSERT INTO t VALUES (NEXTVAL(t_next))"}),
              ElementsAre(R"({"id":1})", R"({"id":2})", R"({"id":3})"));
}

TEST_F(MariaDb, StopsByNameAtASystemVersionedTable) {
  Connector connector(events());
  connector.catch_up();
  shop_.sql({"CREATE TABLE t (id INT PRIMARY KEY) WITH SYSTEM VERSIONING", "INSERT INTO t VALUES (1)"});
  expect_fault(connector.run(), {shop_.database() + ".t is system-versioned"});
  EXPECT_THAT(connector.messages(), IsEmpty());
}

TEST(MariaDbSettings, CompressedEventsAndOldTimesAreReadOrNamed) {
  MySql server({"--log-bin-compress", "--log-bin-compress-min-len=10", "--mysql56-temporal-format=OFF",
                "--binlog-row-metadata=FULL"});
  Shop shop(server);
  Connector connector({.source = server.url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql({"CREATE TABLE t (id INT PRIMARY KEY, p POINT, note TEXT, at DATETIME)",
            "INSERT INTO t VALUES (1, NULL, 'a long enough note', '2020-01-02 03:04:05')",
            "UPDATE t SET note = 'another long note'", "DELETE FROM t", "CREATE TABLE old (id INT KEY, at DATETIME(3))",
            "INSERT INTO old VALUES (1, NOW(3))"});
  expect_fault(connector.run(), {".old.at", "MariaDB 5.3", "FORCE"});
  Messages sent = connector.messages();
  ASSERT_EQ(sent.size(), 4);
  sent.pop_back();  // the tombstone
  EXPECT_THAT(values_at(sent, "/op"), ElementsAre(R"("c")", R"("u")", R"("d")"));
  EXPECT_THAT(values(sent)[1],
              HasSubstr(R"("after":{"id":1,"p":null,"note":"another long note","at":"2020-01-02T03:04:05"})"));
}

// The replica numbers its own write as the primary then numbers its next.
TEST(MariaDbReplica, WithWritesOfItsOwnSendsEachRowOnce) {
  MySql primary;
  Shop shop(primary);
  MySql replica;
  replica.replicate_from(primary);
  replica.catch_up_with(primary);
  Connector connector({.source = replica.url(), .rules = shop.order_created()});
  connector.catch_up();
  for (const int id : {1, 2}) replica.sql(fmt::format("INSERT INTO {} (id) VALUES ({})", shop.orders(), id));
  for (int id = 3; id <= 6; ++id) {
    shop.place(id);
    replica.catch_up_with(primary);
    connector.catch_up();
  }
  EXPECT_EQ(keys(connector.messages()), numbers(1, 6));
}

}  // namespace

// Where column names can be known, the stream does not stop for them. Tables are made unlogged, as if the log with
// their CREATE had been purged.

#include <atomic>
#include <future>

#include "tests/server/tail.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

constexpr std::string_view kTable = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)";
// Neither the table map nor the statement tells what came before it.
constexpr std::string_view kSwap = "ALTER TABLE t MODIFY b INT AFTER id";

void unlogged(Shop& shop, std::string_view sql) { shop.sql({"SET sql_log_bin = 0", sql, "SET sql_log_bin = 1"}); }

// A database whose CREATE is not in the log either.
std::string old_database(Shop& shop, std::string_view options = "") {
  const std::string name = unique_name("old");
  unlogged(shop, fmt::format("CREATE DATABASE {} {}", name, options));
  shop.sql("USE " + name);
  return name;
}

// Only the rows that are in the log.
std::string changes_of(const std::string& tables) {
  return fmt::format("[[changes]]\ntables = [\"{}\"]\nsnapshot = false\ntruncate = false\nunlogged = [\"swaps\"]\n",
                     tables);
}

Strings caught_up(Connector& connector) {
  connector.catch_up();
  return values_at(connector.messages(), "/after");
}

void expect_rule_added_while_behind(MySql& server) {
  Shop shop(server);
  unlogged(shop, kTable);
  Connector connector({.source = server.url(), .rules = changes_of(shop.orders())});
  connector.catch_up();
  shop.place(1);
  connector.config.rules = shop.changes();
  connector.catch_up();
  shop.sql({"INSERT INTO t VALUES (1, 10, 20)", kSwap});
  EXPECT_THAT(caught_up(connector), ElementsAre(plain_order(1), R"({"id":1,"a":10,"b":20})"));
}

void expect_replay_before_the_first_start(MySql& server, const std::string& from) {
  Shop shop(server);
  unlogged(shop, kTable);
  shop.sql({"INSERT INTO t VALUES (1, 10, 20)", "ALTER TABLE t ADD c INT", "INSERT INTO t VALUES (2, 10, 20, 30)"});
  Connector connector({.source = server.url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql({kSwap, "INSERT INTO t VALUES (3, 20, 10, 30)", "ALTER TABLE t DROP a"});
  connector.catch_up();
  expect_rows(connector.command("replay", {"--from", from, "--sink", "stdout:"}),
              {R"({"id":1,"a":10,"b":20})", R"({"id":2,"a":10,"b":20,"c":30})", R"({"id":3,"b":20,"a":10,"c":30})"});
}

void expect_first_start_amid_alters(MySql& server) {
  Shop shop(server);
  unlogged(shop, "CREATE TABLE t (id INT PRIMARY KEY, c0 INT)");
  std::atomic<bool> running = true;
  std::atomic<int> last = 0;
  auto migration = std::async(std::launch::async, [&] {
    for (int n = 1; running; last = n++) {
      shop.sql({fmt::format("ALTER TABLE t RENAME COLUMN c{} TO c{}", n - 1, n),
                fmt::format("INSERT INTO t VALUES ({}, 0)", n)});
    }
  });
  const std::shared_ptr<void> stop_at_exit(nullptr, [&](void*) { running = false; });
  eventually("the first ALTER", [&] { return last > 0; });
  std::unique_ptr<Connector> started;
  int at_start = 0;
  eventually("a first start that an ALTER falls into", [&] {
    started = std::make_unique<Connector>(Config{.source = server.url(), .rules = shop.changes()});
    const int at_launch = last;
    started->start();
    at_start = last;
    return at_start > at_launch + 1;
  });
  Connector& connector = *started;
  eventually("more ALTERs", [&] { return last > at_start + 3; });
  running = false;
  migration.get();
  connector.stop();

  const Strings rows = caught_up(connector);
  ASSERT_GE(rows.size(), last - at_start - 1);
  Strings expected;
  for (size_t n = last - rows.size() + 1; std::cmp_less_equal(n, last.load()); ++n)
    expected.push_back(fmt::format(R"({{"id":{0},"c{0}":0}})", n));
  EXPECT_EQ(rows, expected);
}

TEST(Names, OfARuleThatIsAddedWhileTheServerTakesAWrite) { expect_rule_added_while_behind(shared_mysql()); }

TEST(Names, InAReplayFromBeforeTheFirstStart) {
  expect_replay_before_the_first_start(shared_mysql(), shared_mysql().file_position());
}

TEST(Names, AtAFirstStartAmidQuickAlters) { expect_first_start_amid_alters(shared_mysql()); }

TEST(Names, WithGtidsAndMinimalMetadata) {
  MySql server(kGtids);
  server.purge_logs();
  expect_replay_before_the_first_start(server, "earliest");
  expect_rule_added_while_behind(server);
  expect_first_start_amid_alters(server);
}

TEST(Names, ThroughConversionsOfLabelsWhileBehind) {
  Shop shop(shared_mysql());
  const std::string database = old_database(shop, "CHARSET utf8mb3");
  unlogged(shop, "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('待付款', '已付款'))");
  Connector connector({.source = shop.server().url(), .rules = changes_of(database + ".*")});
  connector.catch_up();
  shop.sql({"ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4", "INSERT INTO t VALUES (1, 2)",
            "ALTER TABLE t ADD note INT", "ALTER TABLE t CONVERT TO CHARACTER SET latin1",
            "INSERT INTO t VALUES (2, 1, 0)", "CREATE TABLE u (e ENUM('待😀', 0x41))", "INSERT INTO u VALUES (1), (2)",
            "DROP TABLE t, u"});
  // The second conversion keeps the label's bytes.
  EXPECT_THAT(caught_up(connector), ElementsAre(R"({"id":1,"e":"已付款"})", R"({"id":2,"e":"å¾…ä»˜æ¬¾","note":0})",
                                                R"({"e":"待?"})", R"({"e":"A"})"));
}

TEST(Names, OfTablesThatOtherEnginesMakeIfNotExists) {
  Shop shop(shared_mysql());
  const std::string database = old_database(shop);
  unlogged(shop, "CREATE TABLE other (old INT) ENGINE MyISAM");
  Connector connector({.source = shop.server().url(), .rules = changes_of(database + ".t*")});
  connector.catch_up();
  shop.sql({"CREATE TABLE IF NOT EXISTS t (a INT) ENGINE MyISAM", "CREATE TABLE IF NOT EXISTS t (b INT) ENGINE MyISAM",
            "INSERT INTO t VALUES (1)", "CREATE TABLE IF NOT EXISTS other (new INT) ENGINE MyISAM",
            "RENAME TABLE other TO t2", "INSERT INTO t2 VALUES (2)", "ALTER TABLE t RENAME COLUMN a TO c"});
  EXPECT_THAT(caught_up(connector), ElementsAre(R"({"a":1})", R"({"old":2})"));
}

TEST(Names, OfATableThatIsRenamedIntoViewAndAlteredLater) {
  Shop shop(shared_mysql());
  const std::string stage = old_database(shop);
  unlogged(shop, kTable);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.database() + ".*")});
  connector.catch_up();
  shop.sql({"USE " + shop.database(), fmt::format("RENAME TABLE {}.t TO t", stage)});
  connector.catch_up();
  shop.sql({"INSERT INTO t VALUES (1, 10, 20)", kSwap});
  EXPECT_THAT(caught_up(connector), ElementsAre(R"({"id":1,"a":10,"b":20})"));
}

TEST(Names, AreTracedBackThroughDdlThatOnlyAdds) {
  Shop shop(shared_mysql());
  unlogged(shop, "CREATE TABLE t (a INT NOT NULL, b INT NOT NULL)");
  const std::string start = shop.server().file_position();
  shop.sql({"INSERT INTO t VALUES (1, 2)", "ALTER TABLE t ADD c INT FIRST, ADD UNIQUE (b)",
            "INSERT INTO t VALUES (3, 4, 5)", "RENAME TABLE t TO u", "ALTER TABLE u ADD d INT AFTER a, RENAME v"});
  const Outcome outcome = tail_from(shop.server().url(), shop.database() + ".t", start);
  expect_rows(outcome, {R"({"a":1,"b":2})", R"({"c":3,"a":4,"b":5})"});
  EXPECT_EQ(keys(parse_lines(outcome.out)).at(1), R"({"b":5})");

  // The old name may have been B.
  shop.sql("ALTER TABLE v RENAME COLUMN b TO e");
  expect_fault(tail_from(shop.server().url(), shop.database() + ".t", start), {"column names", "--schema"});
}

TEST(Names, AKeyThatTheServerMadeStaysFirst) {
  Shop shop(shared_mysql());
  shop.sql("SET sql_generate_invisible_primary_key = ON");
  unlogged(shop, "CREATE TABLE old (a INT)");
  Connector connector({.source = shop.server().url(), .rules = shop.changes()});
  connector.catch_up();
  shop.sql({"CREATE TABLE new (a INT)", "CREATE TABLE shown (a INT)", "ALTER TABLE shown ALTER my_row_id SET VISIBLE"});
  for (const std::string table : {"old", "new", "shown"}) {
    shop.sql({"ALTER TABLE " + table + " ADD n BIGINT FIRST", "INSERT INTO " + table + " (n, a) VALUES (7, 8)"});
  }
  shop.sql({"ALTER TABLE old DROP n", "ALTER TABLE new DROP n"});
  EXPECT_THAT(caught_up(connector), ElementsAre(R"({"my_row_id":1,"n":7,"a":8})", R"({"my_row_id":1,"n":7,"a":8})",
                                                R"({"n":7,"my_row_id":1,"a":8})"));
}

TEST(Names, InWhatTheServerPrintsAreUtf8ForAnyClient) {
  Shop shop(shared_mysql());
  unlogged(shop, R"(CREATE TABLE model (`é` ENUM('é\\')) SELECT 1 `é`)");
  const std::string start = shop.server().file_position();
  shop.sql({"SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES'", "CREATE TABLE t SELECT * FROM model", "DROP TABLE t",
            // A client's own text that looks the same.
            "CREATE TABLE `t` (\n  `\xe9` enum('?') DEFAULT NULL\n)", "INSERT INTO t VALUES (1)", "DROP TABLE t"});
  expect_rows(tail_from(shop.server().url(), shop.database() + ".t", start), {R"({"é":"é\\"})", R"({"é":"?"})"});
}

TEST(Names, AreNotTakenFromAReadAheadThatWasKilled) {
  MySql server;
  Shop shop(server);
  unlogged(shop, kTable);
  const std::string start = server.file_position();
  shop.sql({"INSERT INTO t VALUES (1, 10, 20)", "CREATE TABLE filler (b LONGBLOB)"});
  // More than the sockets hold, so that the server is still sending when it is told to stop.
  for (int i = 0; i < 30; ++i) shop.sql("INSERT INTO filler VALUES (REPEAT('x', 1000000))");
  shop.sql(kSwap);

  Proxy proxy(server.port());
  proxy.stall_each_after(500'000);
  Connector connector(
      {.source = mysql_url(proxy.port()), .rules = changes_of(shop.database() + ".t"), .source_keys = start_at(start)});
  connector.launch({"--to", "now"});
  binlog::Result dumps;
  eventually("the stream and the read-ahead", [&] {
    dumps = server.query("SELECT id FROM performance_schema.processlist WHERE command = 'Binlog Dump' ORDER BY id");
    return dumps.rows.size() == 2;
  });
  server.sql("KILL QUERY " + dumps.rows[1][0]);
  proxy.resume();
  const Outcome outcome = connector.process().wait();
  EXPECT_THAT(outcome.log, HasSubstr("before the end"));
  expect_fault(outcome, {"column names"});
  EXPECT_THAT(connector.messages(), IsEmpty());
}

FOR_EACH_KIND_OF_LOG(HiddenRowId);

// MySQL stands in for Alibaba's server: the column comes and goes unlogged, and the question for one of Alibaba's
// variables is turned into one for a variable that it has.
TEST_P(HiddenRowId, IsLeftOut) {
  Shop shop(shared());
  const std::string start = end_of_log(shared());
  // With the ninth column, the log's bitmaps take another byte.
  shop.sql("CREATE TABLE t (a INT, b INT, c INT, d INT, e INT, f INT, g INT, h BIGINT)");
  unlogged(shop,
           "ALTER TABLE t ADD `__#alibaba_rds_row_id#__` BIGINT NOT NULL AUTO_INCREMENT, "
           "ADD KEY (`__#alibaba_rds_row_id#__`)");
  shop.sql({"INSERT INTO t (a, h) VALUES (1, 2), (3, 4)", "UPDATE t SET h = 5 WHERE a = 1"});
  unlogged(shop, "ALTER TABLE t DROP `__#alibaba_rds_row_id#__`");

  const Proxy alibaba(shared().port(), "show_ipk_info", "unique_checks");
  const std::string url = account_with(shared(), {"SELECT ON *.*"});
  const std::string table = shop.database() + ".t";
  const auto row = [](int a, int h) {
    return fmt::format(R"({{"a":{},"b":null,"c":null,"d":null,"e":null,"f":null,"g":null,"h":{}}})", a, h);
  };
  expect_rows(
      tail_from(fmt::format("{}:{}?ssl-mode=DISABLED", url.substr(0, url.rfind(':')), alibaba.port()), table, start),
      {row(1, 2), row(3, 4), row(1, 5)});
  // On any other server, a column too many means that the names are not known.
  if (!gtids()) expect_fault(tail_from(url, table, start), {"column names"});
}

}  // namespace

// Rows from before the connector: once, without locks, and never after a newer change.

#include <future>
#include <random>
#include <set>
#include <thread>

#include "tests/server/connector/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(SnapshotOnEachLog);

Strings ops_and_ids(const Messages& messages) {
  Strings seen;
  for (const Message& message : messages) {
    if (message.value) seen.push_back(message.at("/op").substr(1, 1) + message.key);
  }
  return seen;
}

// Orders by id, with their `total`, which only rises. A message that takes one back is a failure.
std::map<std::string, std::string> rebuild(const Messages& messages) {
  std::map<std::string, std::string> table;
  for (const Message& message : messages) {
    if (!message.value) continue;
    if (message.at("/op") == R"("d")") {
      table.erase(message.at("/before/id"));
      continue;
    }
    const std::string total = message.at("/after/total").substr(1);
    std::string& known = table[message.at("/after/id")];
    EXPECT_GE(std::stod(total), known.empty() ? 0 : std::stod(known)) << message;
    known = total.substr(0, total.size() - 1);
  }
  return table;
}

std::map<std::string, std::string> selected(const Shop& shop) {
  std::map<std::string, std::string> table;
  for (const auto& row : shop.server().query("SELECT id, total FROM " + shop.orders()).rows) table[row[0]] = row[1];
  return table;
}

void churn(const Shop& shop, int64_t orders, unsigned seed, const std::stop_token& stop) {
  binlog::Session session = shop.server().session();
  std::mt19937 random(seed);
  for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
    const auto id = 1 + random() % orders;
    const Strings statements{
        fmt::format("UPDATE {} SET total = total + 1 WHERE id BETWEEN {} AND {} + 5", shop.orders(), id, id),
        fmt::format("DELETE FROM {} WHERE id = {}", shop.orders(), id),
        fmt::format("INSERT IGNORE INTO {} (id) VALUES ({})", shop.orders(), id + 100)};
    try {
      session.execute(statements[random() % statements.size()]);
    } catch (const binlog::SqlError& error) {
      if (!error.contended()) throw;
    }
  }
}

TEST_P(SnapshotOnEachLog, RebuildsTheTableUnderWritesAndKills) {
  constexpr int64_t kOrders = 20'000;
  Shop shop(shared());
  shop.place_together(1, kOrders);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  std::vector<std::jthread> writers;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    writers.emplace_back([&, seed](const std::stop_token& stop) { churn(shop, kOrders, seed, stop); });
  }
  connector.kill_at(Step::stored, 2);
  connector.kill_at(Step::chunk_read, 3);
  connector.kill_at(Step::written, 2);
  connector.kill_at(Step::chunk_queued, 3);
  connector.catch_up();
  EXPECT_THAT(connector.log(), HasSubstr("scanned")) << "the kills came after the scan";
  writers.clear();
  connector.catch_up();

  const Messages messages = connector.messages();
  EXPECT_TRUE(rebuild(messages) == selected(shop));
  Strings scanned = ops_and_ids(messages);
  std::erase_if(scanned, [](const std::string& seen) { return seen[0] != 'r'; });
  EXPECT_GT(scanned.size(), kOrders / 4);
  EXPECT_EQ(std::set(scanned.begin(), scanned.end()).size(), scanned.size());
}

TEST_P(SnapshotOnEachLog, DoesNotMissACommitThatIsLoggedButNotYetReadable) {
  MySql server(flags() + Strings{"--plugin-load-add=semisync_source.so"});
  Shop shop(server);
  shop.place(1);
  Connector connector({.source = server.url(), .rules = changes_of(shop.orders(), "snapshot = false")});
  connector.catch_up();
  server.sql("SET GLOBAL rpl_semi_sync_source_timeout = 3000, GLOBAL rpl_semi_sync_source_enabled = ON");
  const std::string before = server.file_position();
  auto stalled = std::async(std::launch::async, [&] { shop.sql("UPDATE orders SET total = 5"); });
  eventually("the update to be logged", [&] { return server.file_position() != before; });

  connector.config.rules = changes_of(shop.orders());
  connector.catch_up();
  stalled.get();
  connector.catch_up();
  EXPECT_EQ(rebuild(connector.messages()), selected(shop));
}

TEST(Snapshot, IsTakenOnceForEachTableAndCondition) {
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, 3);
  shop.sql({"CREATE TABLE empty_one (id INT PRIMARY KEY)", "CREATE TABLE items (id INT PRIMARY KEY)",
            "INSERT INTO items VALUES (7)"});
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  connector.start();
  connector.wait_for(3);
  connector.wait_for_log("scanned");
  connector.stop();
  connector.catch_up();

  connector.config.rules = changes_of(shop.database() + ".*");
  connector.catch_up();
  shop.sql({"CREATE TABLE later (id INT PRIMARY KEY)", "INSERT INTO later VALUES (9)"});
  connector.catch_up();
  EXPECT_THAT(connector.log(), Not(HasSubstr("scanning")));

  connector.config.rules = changes_of(shop.orders(), "snapshot = \"id >= 3 -- the last\"");
  connector.catch_up();
  connector.catch_up();
  EXPECT_THAT(ops_and_ids(connector.messages()), ElementsAre(R"(r{"id":1})", R"(r{"id":2})", R"(r{"id":3})",
                                                             R"(r{"id":7})", R"(c{"id":9})", R"(r{"id":3})"));
}

TEST(Snapshot, OfManySmallTablesTakesOneQueryForEachAndFollowsDdlOnThoseThatWait) {
  constexpr int kTables = 150;
  MySql server(kGtids);
  Shop shop(server);
  Strings expected;
  for (int table = 100; table < 100 + kTables; ++table) {
    shop.sql(fmt::format("CREATE TABLE t{0} (id INT PRIMARY KEY) SELECT {0} AS id", table));
    expected.push_back(fmt::format(R"({{"id":{}{}}})", table, table == 150 ? R"(,"later":7)" : ""));
  }
  Connector connector(
      {.source = server.url(), .rules = fmt::format("[[changes]]\ntables = ['{}.*']\n", shop.database())});
  const int64_t before = server_counter(server, "Com_select");
  connector.freeze_at(Step::chunk_queued, 3);
  shop.sql("ALTER TABLE t150 ADD later INT DEFAULT 7");
  connector.thaw();
  EXPECT_EQ(values_at(connector.wait_for(kTables), "/after"), expected);
  EXPECT_LT(server_counter(server, "Com_select") - before, 2 * kTables);
}

TEST(Snapshot, GoesByTheServersOrderOfAnyKey) {
  Shop shop(shared_mysql());
  shop.sql({"SET cte_max_recursion_depth = 10000",
            "CREATE TABLE refs (kind ENUM('z','a'), ref VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, at TIMESTAMP(3), "
            "wide CHAR(2) CHARACTER SET utf16, raw BINARY(3), price DECIMAL(30,2), bits BIT(9), part FLOAT, "
            "PRIMARY KEY (kind, ref, at, wide, raw, price DESC, bits, part))",
            "INSERT INTO refs WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1151) "
            "SELECT 1 + i % 2, ELT(1 + i DIV 2 % 6, 'a', 'B', 'c''', 'D', 'é', 'F\\\\'), "
            "TIMESTAMP'2025-01-01 00:00:00' + INTERVAL i DIV 12 % 2 * 1000 MICROSECOND, IF(i DIV 24 % 2, '订', 'x'), "
            "IF(i DIV 48 % 2, x'FF', x'00'), 1e0 * 0 + i DIV 96 % 2, i DIV 192 % 2 * 256, i DIV 384 / 10 FROM n"});
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.database() + ".refs")});
  connector.catch_up();
  const Strings seen = keys(connector.messages());
  EXPECT_EQ(seen.size(), 1152);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 1152);
}

TEST(Snapshot, RefusesATableWithoutAKeyAndABadCondition) {
  Shop shop(shared_mysql());
  shop.place(1);
  shop.sql("CREATE TABLE notes (text VARCHAR(9))");
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.database() + ".*")});
  expect_fault(connector.run(), {shop.database() + ".notes", "primary key", "snapshot = false"});
  connector.config.rules = changes_of(shop.orders(), "snapshot = 'stauts = 1'");
  expect_fault(connector.run(), {shop.orders(), "stauts", "`snapshot`"});
}

TEST(Snapshot, NeitherWaitsForNorHoldsUpOtherSessions) {
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, 2);
  shop.sql({"BEGIN", "UPDATE orders SET status = 'held' WHERE id = 1"});
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  connector.catch_up();
  shop.sql("COMMIT");
  connector.catch_up();
  EXPECT_THAT(values_at(connector.messages(), "/after/status"), ElementsAre(R"("new")", R"("new")", R"("held")"));
}

TEST(Snapshot, FollowsAnAlterInTheMiddle) {
  Shop shop(shared_mysql());
  shop.place_together(1, 2000);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  connector.freeze_at(Step::chunk_read, 2);
  shop.sql("ALTER TABLE orders DROP status");
  connector.thaw();
  connector.wait_for_log("scanned");
  connector.stop();
  const Messages messages = connector.messages();
  ASSERT_EQ(values_at(messages, "/after/id"), numbers(1, 2000));
  EXPECT_EQ(messages.front().at("/after"), R"({"id":1,"status":"new","total":"0.00"})");
  EXPECT_EQ(messages.back().at("/after"), R"({"id":2000,"total":"0.00"})");
}

// An ALTER that changes the order or the name of the key, in the middle of a scan.
class KeyChange : public testing::TestWithParam<std::pair<const char*, const char*>> {
 protected:
  static constexpr int kRows = 1500;

  // By bytes, the rows are in the order of `n`: 'B…' comes before 'a…'.
  KeyChange() {
    shop.sql("CREATE TABLE refs (ref VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, n INT NOT NULL, other INT NOT NULL)");
    fill(shop, "refs", "CONCAT(IF(i <= 800, 'B', 'a'), LPAD(i, 4, '0')), i, i * 7 % 1501", kRows);
  }

  Config config(bool event, const std::string& snapshot) const {
    const std::string table = shop.database() + ".refs";
    return {.source = shop.server().url(),
            .rules =
                event ? event_on(table, "fields = { after = { n = 'n' } }\n" + snapshot) : changes_of(table, snapshot)};
  }
  void alter() { shop.sql(fmt::format("ALTER TABLE refs {}", GetParam().second)); }
  static void expect_each_row_once(const Connector& connector) {
    SCOPED_TRACE(connector.config.rules);
    expect_each_once(values_at(connector.messages(), "/after/n"), numbers(1, kRows));
  }

  Shop shop{shared_mysql()};
};

INSTANTIATE_TEST_SUITE_P(, KeyChange,
                         testing::Values(std::pair{"Collation",
                                                   "CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci"},
                                         std::pair{"PrimaryKey", "DROP PRIMARY KEY, ADD PRIMARY KEY (other)"},
                                         std::pair{"ColumnName", "RENAME COLUMN ref TO code"}),
                         [](const auto& run) { return std::string(run.param.first); });

TEST_P(KeyChange, LeavesARunningScanWithEachRowOnce) {
  Connector changes(config(false, "snapshot = true"));
  Connector event(config(true, "snapshot = true"));
  for (Connector* connector : {&changes, &event}) connector->freeze_at(Step::chunk_read, 2);
  alter();
  for (Connector* connector : {&changes, &event}) {
    connector->thaw();
    connector->wait_for_log("scanned");
    connector->stop();
    expect_each_row_once(*connector);
  }
}

TEST_P(KeyChange, LeavesAKilledScanWithEachRowOnce) {
  Barrier barrier(shop);
  Connector changes(config(false, barrier.snapshot("n = 700")));
  Connector event(config(true, barrier.snapshot("n = 700")));
  for (Connector* connector : {&changes, &event}) connector->kill_at(Step::stored);
  barrier.lift();
  alter();
  for (Connector* connector : {&changes, &event}) {
    connector->catch_up();
    expect_each_row_once(*connector);
  }
}

TEST(Snapshot, WithASlowConditionHoldsNoLiveEvent) {
  Shop shop(shared_mysql());
  Shop live(shared_mysql());
  shop.place_together(1, 3);
  Barrier barrier(shop);
  Connector connector({.source = shop.server().url(),
                       .rules = changes_of(shop.orders(), barrier.snapshot("id = 1")) + live.order_created()});
  barrier.wait_for_scan(connector.launch());
  live.place(9);
  EXPECT_THAT(keys(connector.wait_for(1)), ElementsAre("9"));
  barrier.lift();
  connector.wait_for_log("scanned");
  connector.stop();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("9", R"({"id":1})", R"({"id":2})", R"({"id":3})"));
}

// A scan that waited out the delay for each table and chunk would outlast the test's patience.
TEST(Snapshot, ReadsADelayedReplicaWithoutGtids) {
  constexpr int64_t kOrders = 2000;
  constexpr int kTables = 30;
  MySql primary;
  MySql replica;
  Shop shop(primary);
  shop.place_together(1, kOrders);
  for (int n = 1; n <= kTables; ++n) shop.sql(fmt::format("CREATE TABLE t{0} (n INT PRIMARY KEY) SELECT {0} AS n", n));
  replica.replicate_from(primary);
  replica.catch_up_with(primary);
  replica.sql({"STOP REPLICA SQL_THREAD", "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 2", "START REPLICA SQL_THREAD"});

  Connector connector({.source = replica.url(), .rules = changes_of(shop.database() + ".*")});
  std::jthread writer([&](const std::stop_token& stop) { churn(shop, kOrders, 1, stop); });
  eventually("the replica to lag",
             [&] { return !replica.query("SHOW REPLICA STATUS").at(0, "SQL_Remaining_Delay").empty(); });
  connector.catch_up();
  writer = {};
  replica.catch_up_with(primary);
  connector.catch_up();

  Messages orders;
  Messages others;
  for (const Message& message : connector.messages())
    (message.topic.ends_with(".orders") ? orders : others).push_back(message);
  EXPECT_EQ(rebuild(orders), selected(shop));
  expect_each_once(values_at(others, "/after/n"), numbers(1, kTables));
}

TEST(Snapshot, AgreesWithTheStreamOnTimesWhateverTheZones) {
  MySql server({"--default-time-zone=+02:00"});
  Shop shop(server);
  shop.sql({"ALTER TABLE orders ADD ts TIMESTAMP(2) NULL, ADD dt DATETIME",
            "INSERT INTO orders (id, ts, dt) VALUES (1, '2025-10-26 00:30:00.25', '2025-03-30 02:30:00'), "
            "(2, 0, NOW() + INTERVAL 1 HOUR), (3, NULL, NOW() + INTERVAL 3 HOUR)"});
  // NOW() in a condition is the server's, two hours ahead of UTC.
  Connector connector({.source = server.url(), .rules = changes_of(shop.orders(), "snapshot = 'dt < NOW()'")});
  EXPECT_EQ(connector.launch({"--to", "now"}, {.environment = {"TZ=Asia/Kolkata"}}).wait().exit_code, 0);
  shop.sql("UPDATE orders SET status = 'paid' WHERE id < 3");
  connector.catch_up();
  const Messages messages = connector.messages();
  ASSERT_EQ(messages.size(), 4);
  EXPECT_EQ(messages[0].at("/after/ts"), R"("2025-10-26T00:30:00.25Z")");
  EXPECT_EQ(messages[0].at("/after"), messages[2].at("/before"));
  EXPECT_EQ(messages[1].at("/after"), messages[3].at("/before"));
}

TEST(Snapshot, ShowsAProgressBarOnATerminalOnly) {
  Shop shop(shared_gtid_mysql());
  shop.place_together(1, 200'000);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  // A pipe that nobody reads holds the scan half-way.
  const std::string command =
      fmt::format("{} run {} --dry-run | sleep 60", aftercommit({})[0], connector.write_config());
  Process terminal({"script", "--quiet", "--flush", "--command", command, "/dev/null"});
  terminal.wait_until("the bar",
                      [&] { return terminal.out().find("%  scanning " + shop.orders()) != std::string::npos; });
  terminal.stop();

  connector.catch_up();
  EXPECT_THAT(connector.log(), Not(HasSubstr("\r")));
}

}  // namespace

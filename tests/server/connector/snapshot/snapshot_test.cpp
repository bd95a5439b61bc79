// Rows from before the connector: once, without locks, and never after a newer change.

#include <future>
#include <random>
#include <thread>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Snapshots);

std::string changes_of(const std::string& table, const std::string& more = "") {
  return fmt::format("[[changes]]\ntables = [\"{}\"]\n{}\n", table, more);
}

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

TEST_P(Snapshots, RebuildTheTableUnderWritesAndKills) {
  constexpr int64_t kOrders = 20'000;
  Shop shop(shared());
  shop.place_together(1, kOrders);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  std::vector<std::jthread> writers;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    writers.emplace_back([&, seed](const std::stop_token& stop) { churn(shop, kOrders, seed, stop); });
  }
  for (const uintmax_t megabytes : {1, 3, 5, 7}) {
    connector.start();
    connector.process().wait_until("part of the scan",
                                   [&] { return std::filesystem::file_size(connector.file()) >= megabytes << 20; });
    connector.kill();
  }
  connector.catch_up();
  writers.clear();
  connector.catch_up();

  const Messages messages = connector.messages();
  EXPECT_TRUE(rebuild(messages) == selected(shop));
  Strings scanned = ops_and_ids(messages);
  std::erase_if(scanned, [](const std::string& seen) { return seen[0] != 'r'; });
  EXPECT_GT(scanned.size(), kOrders / 4);
  EXPECT_EQ(std::set(scanned.begin(), scanned.end()).size(), scanned.size());
}

TEST_P(Snapshots, DoNotMissACommitThatIsLoggedButNotYetReadable) {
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
  shop.place_together(1, 30'000);
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.orders())});
  connector.launch().wait_until("the scan to begin", [&] { return !read_file(connector.file()).empty(); });
  connector.process().signal(SIGSTOP);
  auto altered = std::async(std::launch::async, [&] { shop.sql("ALTER TABLE orders DROP status"); });
  altered.wait_for(2s);  // it may have to wait for a chunk that is being read
  connector.process().signal(SIGCONT);
  altered.get();
  connector.wait_for_log("scanned");
  connector.stop();
  EXPECT_EQ(values_at(connector.messages(), "/after/id"), numbers(1, 30'000));
}

TEST_P(Snapshots, BackfillAnEventOnceThoughOrdersKeepComing) {
  Shop shop(shared());
  shop.sql({"SET cte_max_recursion_depth = 100000",
            "INSERT INTO orders (id, status) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < "
            "40000) SELECT 2 * i, IF(i % 2, 'new', 'old') FROM n"});
  Connector connector({.source = shop.server().url(), .rules = shop.order_created()});
  connector.catch_up();
  // These land ahead of the scan, and the stream sends them.
  for (int64_t id = 79'001; id < 79'100; id += 2) shop.place(id);
  connector.config.rules += "snapshot = \"status = 'new'\"\n";
  connector.launch().wait_until("part of the scan",
                                [&] { return std::filesystem::file_size(connector.file()) > 500'000; });
  connector.kill();
  connector.catch_up();

  Strings sent = keys(connector.messages());
  Strings wanted;
  for (const auto& row : shop.server().query("SELECT id FROM " + shop.orders() + " WHERE status = 'new'").rows) {
    wanted.push_back(row[0]);
  }
  std::ranges::sort(sent);
  std::ranges::sort(wanted);
  EXPECT_TRUE(sent == wanted) << sent.size() << " of " << wanted.size();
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

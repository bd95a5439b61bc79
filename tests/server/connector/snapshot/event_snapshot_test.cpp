// An event's snapshot and the stream together announce each row once, whatever happens meanwhile.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(EventSnapshot);

// Orders 10, 20 and so on, with room between them. A message names its order by `total`, which no test changes.
class Backfill {
 public:
  explicit Backfill(MySql& server) : shop(server) { fill(shop, "orders (id, total)", "10 * i, 10 * i", 2000); }

  std::string rule(const std::string& keys) const {
    return event_on(shop.orders(), "fields = { n = 'total' }\n" + keys);
  }
  // Holds the scan in its third chunk. Once anything is stored, the read part has order 640, and lacks order 10,000.
  std::string held_rule(const std::string& keys = "") const { return rule(barrier.snapshot("total = 10000") + keys); }

  void place(int id, std::string_view status = "new") {
    shop.sql(fmt::format("INSERT INTO orders VALUES ({0}, '{1}', {0})", id, status));
  }
  void move(int from, int to) { shop.sql(fmt::format("UPDATE orders SET id = {} WHERE id = {}", to, from)); }
  // Once this returns, the stream has got as far as order `id`.
  void wait_for_order(int id) {
    const std::string body = fmt::format(R"({{"n":"{}.00"}})", id);
    connector.process().wait_until(body, [&] { return occurrences(read_file(connector.file()), body) > 0; });
  }

  void finish_and_expect_each_order_once() {
    barrier.lift();
    connector.catch_up();
    Strings wanted;
    for (const auto& row : shop.server().query("SELECT total FROM " + shop.orders()).rows)
      wanted.push_back('"' + row[0] + '"');
    expect_each_once(values_at(connector.messages(), "/n"), wanted);
  }

  Shop shop;
  Barrier barrier{shop};
  Connector connector{{.source = shop.server().url(), .rules = held_rule()}};
};

TEST_P(EventSnapshot, LeavesOutWhatTheStreamSendsAheadOfTheScan) {
  Backfill test(shared());
  test.connector.config.rules = test.rule("");
  test.connector.catch_up();
  for (int id = 19'001; id < 19'500; id += 10) test.place(id);
  test.shop.sql("UPDATE orders SET status = 'old' WHERE id % 20 = 10");
  test.connector.config.rules = test.rule(test.barrier.snapshot("total = 15000", "status = 'new'"));
  test.connector.launch();
  test.wait_for_order(20);
  test.barrier.wait_for_scan(test.connector.process());
  test.connector.kill();
  // The condition has left these out.
  test.shop.sql("DELETE FROM orders WHERE id % 20 = 10");
  test.finish_and_expect_each_order_once();
}

TEST_P(EventSnapshot, SendsTheRowsOfASkippedTransaction) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(
      {.source = shop.server().url(), .rules = event_on(shop.orders(), "fields = { doc = 'status | json' }")});
  connector.catch_up();
  shop.sql("INSERT INTO orders (id, status) VALUES (1, '{}'), (2, 'bad'), (3, '{}')");
  expect_fault(connector.run(), {"id=2", "skip"});
  ASSERT_THAT(connector.command("offset", {"skip"}).out, HasSubstr(shop.orders()));
  shop.sql("UPDATE orders SET status = '{}' WHERE id = 2");
  connector.config.rules += "snapshot = 'id <= 3'";
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 3));
}

void prepare_order(const Shop& shop, int id) {
  binlog::Session session = shop.server().session();
  for (const std::string& statement :
       Strings{"XA START 'x'", fmt::format("INSERT INTO {0} VALUES ({1}, 'new', {1})", shop.orders(), id), "XA END 'x'",
               "XA PREPARE 'x'"}) {
    session.execute(statement);
  }
}

TEST_P(EventSnapshot, OfARuleThatIsAddedBehindAnOpenXaBranchSendsEveryRow) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  prepare_order(shop, 9);
  shop.place_each(1, 3);
  connector.catch_up();
  connector.config.rules += event_on(shop.orders(), "fields = {}\nsnapshot = true");
  connector.catch_up();
  shop.sql("XA COMMIT 'x'");
  connector.catch_up();

  std::map<std::string, Strings> by_type;
  for (const Message& message : connector.messages()) by_type[message.headers.at("type")].push_back(message.key);
  EXPECT_THAT(by_type["OrderCreated"], ElementsAre("1", "2", "3", "9"));
  EXPECT_THAT(by_type["E"], ElementsAre("1", "2", "3", "9"));
}

TEST_P(EventSnapshot, RemembersAnOldXaBranchThatCommitsInTheMiddle) {
  MySql server(flags());
  Backfill test(server);
  prepare_order(test.shop, 15'001);
  test.connector.freeze_at(Step::chunk_read);
  test.shop.sql("XA COMMIT 'x'");
  test.connector.thaw();
  test.wait_for_order(15'001);
  test.connector.stop();
  test.finish_and_expect_each_order_once();
}

TEST_P(EventSnapshot, GoesByWhatWasSentThoughWhenChangesInTheMiddle) {
  Backfill test(shared());
  test.connector.config.rules = test.held_rule("when = { status = ['new', 'held'] }");
  test.connector.kill_at(Step::stored);
  test.place(15'001, "paid");  // not sent, and wanted later
  test.place(15'002, "held");  // sent, though the later rule would not have sent the insert
  test.shop.sql("UPDATE orders SET status = 'paid' WHERE id = 15002");
  test.place(15'003);
  test.connector.launch();
  test.wait_for_order(15'003);
  test.connector.stop();
  test.connector.config.rules = test.held_rule("when = { status = ['new', 'paid'] }");
  test.finish_and_expect_each_order_once();
}

TEST_P(EventSnapshot, FollowsKeysThatMoveAroundTheChunkInHand) {
  Backfill test(shared());
  test.barrier.lift();
  // Orders up to 640 are queued, and those up to 5,760 are in hand.
  test.connector.freeze_at(Step::chunk_read, 2);
  test.move(10, 3001);
  test.move(20, 15'001);
  test.move(3000, 1);
  test.move(3010, 3002);
  test.move(3020, 15'002);
  test.move(15'000, 2);
  test.move(15'010, 3003);
  test.move(15'020, 15'003);
  test.connector.thaw();
  test.connector.wait_for_log("scanned");
  test.connector.stop();
  test.finish_and_expect_each_order_once();
}

TEST_P(EventSnapshot, FollowsKeysThatMoveAcrossKills) {
  Backfill test(shared());
  // Each round has orders and free keys of its own.
  const auto move_keys = [&](int round) {
    const int read = 100 * round;
    const int unread = 15'000 + 100 * round;
    test.move(unread, read + 1);
    test.move(read, unread + 1);
    test.move(unread + 10, read + 2);
    test.move(read + 2, unread + 2);
    test.move(read + 10, unread + 3);
    test.move(unread + 3, read + 3);
    test.place(unread + 4);
    test.move(unread + 4, unread + 5);
    test.move(unread + 20, 30'000 + round);  // past the last key that the scan knows of
  };
  test.connector.kill_at(Step::stored);
  move_keys(1);
  test.connector.kill_at(Step::stored);
  test.barrier.wait_for_scan(test.connector.launch());
  move_keys(2);
  test.place(19'001);
  test.wait_for_order(19'001);
  test.connector.kill();
  move_keys(3);
  test.move(15'101, 15'109);  // sent before its first move
  test.move(101, 15'108);     // sent at its first move
  test.finish_and_expect_each_order_once();
}

}  // namespace

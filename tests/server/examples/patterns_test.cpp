// The configs under examples/, run as they are.

#include "tests/server/examples/examples.h"

namespace {

using namespace support;

class Example {
 public:
  explicit Example(const std::string& name)
      : server(Strings{name}), command_(run_example(name) + Strings{"--to", "now"}) {}

  void catch_up(const Strings& variables = {}) const {
    run_tool(command_, {server.to(shared_kafka()).environment + variables});
  }

  ExampleDatabase server;

 private:
  Strings command_;
};

TEST(Pattern, AFlagOnTheRowIsSetAndRowsLeftAtZeroAreResent) {
  Example example("notify-flag");
  example.server.sql(
      "INSERT INTO demo.demo_order VALUES (1, 5, 0, NOW() - INTERVAL 1 DAY), (2, 5, 1, NOW() - INTERVAL 1 DAY)");
  example.catch_up();
  // Old enough to be due, but the stream gets there first.
  example.server.sql("INSERT INTO demo.demo_order VALUES (3, 19.90, 0, NOW() - INTERVAL 1 DAY)");
  example.catch_up();
  EXPECT_THAT(column(example.server, "SELECT notify_status FROM demo.demo_order"), ElementsAre("1", "1", "1"));
  example.server.sql("UPDATE demo.demo_order SET notify_status = 0 WHERE id = 3");
  example.catch_up();
  example.catch_up();

  const Messages messages = shared_kafka().wait_for("demo.order.notify", 3);
  ASSERT_THAT(values(messages), ElementsAre(R"({"orderId":1,"amount":5.00})", R"({"orderId":3,"amount":19.90})",
                                            R"({"orderId":3,"amount":19.90})"));
  EXPECT_EQ(messages[1].headers.at("id"), messages[2].headers.at("id"));
}

TEST(Pattern, AFailedTaskIsRetriedUpToItsLimit) {
  Example example("dispatch-task");
  const auto state = [&] {
    return column(
        example.server,
        "SELECT CONCAT_WS(' ', status, retry_count, sent_at IS NOT NULL) FROM demo.demo_dispatch_task ORDER BY id");
  };
  example.catch_up();
  example.server.sql(
      "INSERT INTO demo.demo_dispatch_task (biz_type, biz_id) VALUES ('OrderCreated', 'A'), ('OrderPaid', 'B')");
  example.catch_up();
  EXPECT_THAT(state(), ElementsAre("1 0 1", "1 0 1"));
  example.server.sql("UPDATE demo.demo_dispatch_task SET status = 2, retry_count = 4 WHERE id = 2");
  example.catch_up();
  EXPECT_THAT(state(), ElementsAre("1 0 1", "1 5 1"));
  example.server.sql("UPDATE demo.demo_dispatch_task SET status = 2 WHERE id = 2");
  example.catch_up();
  EXPECT_THAT(state(), ElementsAre("1 0 1", "3 5 1"));

  const Messages messages = shared_kafka().wait_for("demo.dispatch", 3);
  EXPECT_THAT(keys(messages), ElementsAre("A", "B", "B"));
  EXPECT_THAT(headers(messages, "type"), ElementsAre("OrderCreated", "OrderPaid", "OrderPaid"));
  EXPECT_EQ(messages[2].value, R"({"taskId":2,"bizType":"OrderPaid","bizId":"B"})");
}

TEST(Pattern, AnOutboxInDebeziumsLayoutSendsItsInsertsUntouched) {
  Example example("outbox");
  example.catch_up();
  const std::string payload = R"({"a": [], "b": null, "c": [[], [{"k": 1}], "x"], "n": 9007199254740993})";
  example.server.sql(
      {"USE demo", "BEGIN", "INSERT INTO demo_outbox VALUES ('e1', 'Order', '1', 'OrderCreated', '" + payload + "')",
       "DELETE FROM demo_outbox", "COMMIT", "INSERT INTO demo_outbox VALUES ('e2', 'Order', '2', 'OrderErased', NULL)",
       "UPDATE demo_outbox SET type = 'x'", "DELETE FROM demo_outbox"});
  example.catch_up();
  const Messages messages = shared_kafka().wait_for("outbox.event.Order", 2);
  EXPECT_THAT(values(messages), ElementsAre(payload, ""));
  EXPECT_THAT(keys(messages), ElementsAre("1", "2"));
  EXPECT_THAT(headers(messages, "id"), ElementsAre("e1", "e2"));
  EXPECT_THAT(headers(messages, "type"), ElementsAre("OrderCreated", "OrderErased"));
}

TEST(Pattern, AShopsOwnOutboxIsEmptiedAfterSending) {
  Example example("own-outbox");
  const auto insert = [&](char digit, const std::string& body) {
    example.server.sql(
        fmt::format("INSERT INTO demo.event_queue VALUES (x'{}', 'OrderPaid', 'demo.order.paid', {}, '{}')",
                    std::string(32, digit), digit, body));
  };
  insert('1', "waiting, and not JSON");
  example.catch_up();
  insert('2', "{ \"spaced\" :\n1 }");
  example.catch_up();
  const Messages messages = shared_kafka().wait_for("demo.order.paid", 2);
  EXPECT_THAT(values(messages), ElementsAre("waiting, and not JSON", "{ \"spaced\" :\n1 }"));
  EXPECT_THAT(headers(messages, "id"),
              ElementsAre("11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"));
  EXPECT_THAT(column(example.server, "SELECT order_id FROM demo.event_queue"), IsEmpty());
}

TEST(Pattern, OrdersWithoutAReservationAreSentAgain) {
  Example example("reconciliation");
  Example inventory("reconciliation");
  const Strings variables{"INVENTORY_URL=" + inventory.server.url()};
  example.catch_up(variables);
  example.server.sql("INSERT INTO demo.demo_order (id) VALUES (1), (2), (3)");
  example.catch_up(variables);
  inventory.server.sql("INSERT INTO inventory.reservation VALUES ('1'), ('2x')");
  example.server.sql("UPDATE demo.demo_order SET created_at = NOW() - INTERVAL 10 MINUTE WHERE id < 3");
  example.catch_up(variables);
  inventory.server.sql("INSERT INTO inventory.reservation VALUES ('2')");
  example.catch_up(variables);

  const Messages messages = shared_kafka().wait_for("demo.order.reserve", 4);
  ASSERT_THAT(keys(messages), ElementsAre("1", "2", "3", "2"));
  EXPECT_EQ(messages[1].headers.at("id"), messages[3].headers.at("id"));
}

TEST(Pattern, TwoPhaseCommitSendsOneEventAfterTheCommitAndNoneAfterARollback) {
  Example example("two-phase");
  example.server.sql(
      {"INSERT INTO product_db.stock VALUES (7, 10)", "INSERT INTO promotion_db.coupon (id) VALUES (1), (2)"});
  example.catch_up();
  const auto each_branch = [&](int order, const char* verb) {
    const Strings work{fmt::format("INSERT INTO order_db.orders VALUES ({0}, 7, {0})", order),
                       "UPDATE product_db.stock SET quantity = quantity - 1",
                       fmt::format("UPDATE promotion_db.coupon SET used = TRUE WHERE id = {}", order)};
    for (size_t branch = 0; branch < work.size(); ++branch) {
      const std::string xid = fmt::format("'order-{}', '{}'", order, branch);
      if (verb == std::string("PREPARE")) example.server.sql({"XA START " + xid, work[branch], "XA END " + xid});
      example.server.sql(fmt::format("XA {} {}", verb, xid));
    }
    example.catch_up();
  };
  each_branch(1, "PREPARE");
  each_branch(1, "ROLLBACK");
  each_branch(2, "PREPARE");
  EXPECT_THAT(shared_kafka().read("order.placed"), IsEmpty());
  each_branch(2, "COMMIT");
  EXPECT_THAT(values(shared_kafka().wait_for("order.placed", 1)),
              ElementsAre(R"({"orderId":2,"productId":7,"couponId":2})"));
}

}  // namespace

// The example shop, and the example configs that it is made of.

#include <algorithm>
#include <iostream>
#include <list>
#include <random>
#include <thread>

#include "tests/server/examples/examples.h"

namespace {

using namespace support;

// "ROUTING_KEY TYPE BODY"
Strings summaries(const Messages& messages) {
  Strings lines;
  for (const auto& message : messages) {
    lines.push_back(fmt::format("{} {} {}", message.topic, message.headers.at("@type"), message.value.value()));
  }
  return lines;
}

TEST(Examples, OrderCreatedCarriesTheCommittedOrderAndItsItems) {
  ExampleDatabase mysql({"order-created"});
  const Kafka& kafka = shared_kafka();
  Process connector(run_example("order-created"), mysql.to(kafka));
  connector.wait_for_log("streaming from");

  mysql.sql({"USE demo", "SET timestamp = 1741064767.125"});
  mysql.sql({"BEGIN", "INSERT INTO demo_order (id) VALUES (1)",
             "INSERT INTO demo_order_item VALUES (1, 1, 7, 3), (2, 1, 8, 1)",
             "UPDATE demo_order SET total = 59.70 WHERE id = 1", "COMMIT"});
  mysql.sql({"BEGIN", "INSERT INTO demo_order (id) VALUES (2)", "INSERT INTO demo_order_item VALUES (3, 2, 7, 1)",
             "ROLLBACK"});
  mysql.sql("UPDATE demo_order SET total = 1 WHERE id = 1");
  mysql.sql({"BEGIN", "INSERT INTO demo_order_item VALUES (4, 4, 9, 2)", "INSERT INTO demo_order (id) VALUES (3), (4)",
             "COMMIT"});

  const Messages messages = kafka.wait_for("demo.order.created", 3);
  EXPECT_THAT(keys(messages), ElementsAre("1", "3", "4"));
  EXPECT_THAT(
      values(messages),
      ElementsAre(
          R"({"orderId":1,"amount":"59.70","createdAt":"2025-03-04T05:06:07.125Z",)"
          R"("items":[{"skuId":7,"quantity":3},{"skuId":8,"quantity":1}]})",
          R"({"orderId":3,"amount":"0.00","createdAt":"2025-03-04T05:06:07.125Z","items":[]})",
          R"({"orderId":4,"amount":"0.00","createdAt":"2025-03-04T05:06:07.125Z","items":[{"skuId":9,"quantity":2}]})"));
}

TEST(Examples, ALocalMessageIsMarkedSentAndResentUntilItIsDone) {
  ExampleDatabase mysql({"local-message"});
  const RabbitMq& broker = shared_rabbitmq();
  const std::string queue = unique_name("coupons");
  broker.declare_exchange("coupon-event-exchange");
  broker.declare_queue(queue);
  broker.bind(queue, "coupon-event-exchange", "coupon.deduct");
  const auto insert = [&](int id, std::string_view status) {
    mysql.sql(fmt::format(R"(INSERT INTO local_message (id, biz_key, payload, status) )"
                          R"(VALUES ({0}, 'SN-{0}', '{{"n": {0}}}', '{1}'))",
                          id, status));
  };
  const auto wait_for_states = [&](const Strings& states) {
    eventually("the marks", [&] {
      return column(mysql,
                    "SELECT IF(updated_at > NOW() - INTERVAL 5 MINUTE, status, CONCAT('old ', status)) "
                    "FROM local_message ORDER BY id") == states;
    });
  };
  mysql.sql({"USE shop", fmt::format("GRANT UPDATE ON local_message TO {}", kUser)});
  insert(1, "DONE");
  insert(2, "PENDING");

  Process connector(run_example("local-message"), mysql.to(broker));
  wait_for_states({"DONE", "SENT"});
  mysql.sql("BEGIN");
  insert(3, "PENDING");
  mysql.sql("ROLLBACK");
  insert(4, "PENDING");
  wait_for_states({"DONE", "SENT", "SENT"});
  mysql.sql({"UPDATE local_message SET status = 'DONE' WHERE id = 2",
             "UPDATE local_message SET updated_at = NOW() - INTERVAL 6 MINUTE"});
  wait_for_states({"old DONE", "old DONE", "SENT"});

  const Messages messages = broker.take(queue, 3);
  EXPECT_THAT(summaries(messages),
              ElementsAre(R"(coupon.deduct CouponDeduct {"n": 2})", R"(coupon.deduct CouponDeduct {"n": 4})",
                          R"(coupon.deduct CouponDeduct {"n": 4})"));
  EXPECT_THAT(headers(messages, "@message_id"), ElementsAre("2", "4", "4"));
  EXPECT_THAT(keys(messages), ElementsAre("SN-2", "SN-4", "SN-4"));
}

TEST(Examples, DelayedReleaseComesBackThroughTheDelayQueues) {
  ExampleDatabase mysql({"delayed-release"});
  const RabbitMq& broker = shared_rabbitmq();
  declare_shop_queues(broker, 1s, 2s);
  Process connector(run_example("delayed-release"), mysql.to(broker));
  connector.wait_for_log("streaming from");

  mysql.sql({"BEGIN", "INSERT INTO shop.orders (id, order_sn) VALUES (1, 'SN-1'), (2, 'SN-2')",
             "INSERT INTO shop.order_item VALUES (1, 7, 3), (2, 8, 1)", "COMMIT"});
  mysql.sql({"BEGIN", "INSERT INTO inventory.stock_task VALUES (5, 'SN-1')",
             "INSERT INTO inventory.stock_task_detail VALUES (11, 5, 7, 3, 1, 'LOCKED')", "COMMIT"});
  // This one's parent is not in its transaction.
  mysql.sql("INSERT INTO inventory.stock_task_detail VALUES (12, 5, 9, 1, 2, 'LOCKED')");
  EXPECT_THAT(
      summaries(broker.take("order.release.order.queue", 2)),
      ElementsAre(R"(order.release.order OrderCreated {"id":1,"orderSn":"SN-1","items":[{"skuId":7,"skuNum":3}]})",
                  R"(order.release.order OrderCreated {"id":2,"orderSn":"SN-2","items":[{"skuId":8,"skuNum":1}]})"));
  EXPECT_THAT(
      summaries(broker.take("stock.release.stock.queue", 2)),
      ElementsAre(
          R"(stock.release StockLocked {"id":5,"orderSn":"SN-1","detail":{"id":11,"skuId":7,"skuNum":3,"wareId":1}})",
          R"(stock.release StockLocked {"id":5,"orderSn":"SN-1","detail":{"id":12,"skuId":9,"skuNum":1,"wareId":2}})"));

  mysql.sql({"UPDATE shop.orders SET status = 'PAID' WHERE id = 2",
             "UPDATE shop.orders SET status = 'CANCELLED' WHERE id = 2",
             "UPDATE shop.orders SET status = 'CANCELLED' WHERE id = 1"});
  EXPECT_THAT(summaries(broker.take("stock.release.stock.queue", 1)),
              ElementsAre(R"(order.release.other OrderCancelled {"id":1,"orderSn":"SN-1"})"));
}

// A program that is started again whenever it is killed.
class Service {
 public:
  Service(Strings command, ProcessOptions options) : command_(std::move(command)), options_(std::move(options)) {
    process_.emplace(command_, options_);
  }

  Process& process() { return *process_; }
  void crash() {
    EXPECT_TRUE(process_->running()) << process_->log();
    process_->kill();
    process_.emplace(command_, options_);
  }

 private:
  Strings command_;
  ProcessOptions options_;
  std::optional<Process> process_;
};

// The whole shop but for its customers, on servers of its own.
class ExampleShop : public testing::Test {
 protected:
  ExampleShop() {
    mysql.sql({"CREATE USER shop IDENTIFIED BY 'secret'", "GRANT SELECT, INSERT, UPDATE ON *.* TO shop",
               fmt::format("GRANT UPDATE ON shop.local_message TO {}", kUser)});
    options.environment =
        mysql.to(broker).environment + Strings{"SHOP_MYSQL_ADDRESS=" + mysql.label(), "SHOP_MYSQL_PASSWORD=secret"};
    declare_shop_queues(broker, 1s, 2s);
    for (const char* name : {"delayed-release", "local-message"}) {
      services.emplace_back(run_example(name), options).process().wait_for_log("streaming from");
    }
    for (const char* name : {"closer", "inventory", "coupon"}) {
      services.emplace_back(Strings{shop_program(name)}, options);
    }
  }

  int64_t number(std::string_view query) { return std::stoll(mysql.value(query)); }

  // Every message that the rows call for has been handled.
  bool settled() {
    return number(R"(SELECT
      NOT EXISTS (SELECT * FROM shop.local_message WHERE status <> 'DONE')
      AND (SELECT COUNT(*) FROM shop.inbox) >= (SELECT COUNT(*) FROM shop.orders)
      AND (SELECT COUNT(*) FROM inventory.inbox) >=
        (SELECT COUNT(*) + SUM(status = 'CANCELLED') FROM shop.orders) + (SELECT COUNT(*) FROM shop.order_item))") == 1;
  }

  void expect_the_books_to_balance() {
    EXPECT_THAT(column(mysql, "SELECT DISTINCT status FROM shop.orders ORDER BY 1"), ElementsAre("PAID", "CANCELLED"));
    EXPECT_EQ(column(mysql, "SELECT order_sn FROM inventory.stock_task ORDER BY 1"),
              column(mysql, "SELECT order_sn FROM shop.orders ORDER BY 1"));
    EXPECT_EQ(
        column(mysql, R"(SELECT CONCAT_WS(' ', order_sn, sku_id, sku_num, status)
      FROM inventory.stock_task task JOIN inventory.stock_task_detail ON task_id = task.id ORDER BY 1)"),
        column(mysql, R"(SELECT CONCAT_WS(' ', order_sn, sku_id, sku_num, IF(status = 'PAID', 'LOCKED', 'RELEASED'))
      FROM shop.orders JOIN shop.order_item ON order_id = id ORDER BY 1)"));
    EXPECT_EQ(column(mysql, "SELECT locked FROM inventory.stock ORDER BY sku_id"),
              column(mysql, R"(SELECT SUM(sku_num) FROM shop.orders JOIN shop.order_item ON order_id = id
      WHERE status = 'PAID' GROUP BY sku_id ORDER BY sku_id)"));
    EXPECT_EQ(column(mysql, "SELECT order_sn FROM coupon.deduction ORDER BY 1"),
              column(mysql, "SELECT biz_key FROM shop.local_message ORDER BY 1"));
    EXPECT_EQ(number("SELECT 1000000 - remaining FROM coupon.coupon"),
              number("SELECT COUNT(*) FROM shop.local_message"));
    EXPECT_THAT(broker.take("shop.dead.queue"), IsEmpty());
  }

  ExampleDatabase mysql{{"delayed-release", "local-message", "shop/shop"}};
  RabbitMq broker;
  ProcessOptions options;
  std::list<Service> services;
};

TEST_F(ExampleShop, AConsumerSkipsARepeatAndDeadLettersWhatKeepsFailing) {
  Process& coupons = services.back().process();
  run_tool({shop_program("order"), "place", "SN-1", "NO-SUCH-COUPON", "1"}, options);
  run_tool({shop_program("order"), "place", "SN-2", "WELCOME", "1"}, options);
  coupons.wait_for_log("deducted");
  mysql.sql("UPDATE shop.local_message SET status = 'SENT', updated_at = NOW() - INTERVAL 1 HOUR WHERE id = 2");
  coupons.wait_for_log("skipped a repeat of message 2");

  EXPECT_EQ(occurrences(coupons.log(), "at message 1 failed"), 4);
  EXPECT_THAT(keys(broker.take("shop.dead.queue", 1)), ElementsAre("SN-1"));
  EXPECT_THAT(column(mysql, "SELECT message_id FROM coupon.inbox"), ElementsAre("2"));
  EXPECT_THAT(column(mysql, "SELECT order_sn FROM coupon.deduction"), ElementsAre("SN-2"));
}

// --gtest_random_seed repeats the victims and the pauses of a run.
TEST_F(ExampleShop, TheBooksBalanceWhateverIsKilled) {
  const int seed = testing::UnitTest::GetInstance()->random_seed();
  std::cout << "seed " << seed << '\n';
  std::mt19937 random(seed);
  Service& orders =
      services.emplace_back(Strings{shop_program("order"), "simulate", "50", std::to_string(seed)}, options);
  std::vector<Service*> victims;
  for (Service& service : services) victims.push_back(&service);
  const auto crash_each_twice = [&] {
    for (int round = 0; round < 2; ++round) {
      std::ranges::shuffle(victims, random);
      for (Service* victim : victims) {
        std::this_thread::sleep_for(std::chrono::milliseconds(random() % 600));
        victim->crash();
      }
    }
  };
  // So that kills land on work in progress.
  const auto wait_for_releases = [&] {
    constexpr std::string_view kReleased = "SELECT COUNT(*) FROM inventory.stock_task_detail WHERE status = 'RELEASED'";
    const int64_t before = number(kReleased);
    eventually("stock to be released", [&] { return number(kReleased) > before + 5; });
  };

  wait_for_releases();
  crash_each_twice();
  broker.kill();
  broker.start();
  wait_for_releases();
  crash_each_twice();
  orders.process().kill();

  EXPECT_TRUE(within(kPatience, [&] { return settled(); }));
  expect_the_books_to_balance();
  EXPECT_GT(number("SELECT MAX(id) - COUNT(*) FROM shop.orders"), 0) << "no order was rolled back";
  std::cout << mysql.value("SELECT COUNT(*) FROM shop.orders") << " orders\n";
}

}  // namespace

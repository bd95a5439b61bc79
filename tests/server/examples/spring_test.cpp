// Real Spring listeners read the examples' messages into their DTOs.

#include "tests/server/examples/examples.h"

namespace {

using namespace support;

TEST(Spring, KafkaAndRabbitListenersReadTheirDtos) {
  ExampleDatabase mysql({"order-created", "delayed-release"});
  const Kafka kafka;
  const RabbitMq broker;
  declare_shop_queues(broker, 1s, 1s);
  broker.declare_queue("copies");
  broker.bind("copies", "stock-event-exchange", "stock.locked");
  Process to_kafka(run_example("order-created"), mysql.to(kafka));
  Process to_rabbitmq(run_example("delayed-release"), mysql.to(broker));
  to_kafka.wait_for_log("streaming from");
  to_rabbitmq.wait_for_log("streaming from");

  const TempDir classes;
  Process spring({project_file("tests/spring/run"), classes.path(), "--spring.kafka.bootstrap-servers=" + kafka.label(),
                  "--spring.rabbitmq.addresses=" + broker.label()});
  const auto wait_for_lines = [&](size_t count) {
    // The first run on a machine may download Spring.
    spring.wait_until("the listeners", [&] { return occurrences(spring.out(), "\n") >= count; }, 4min);
  };

  mysql.sql({"BEGIN", "INSERT INTO demo.demo_order VALUES (9007199254740993, 59.70, '2025-03-04 05:06:07.120')",
             "INSERT INTO demo.demo_order_item VALUES (1, 9007199254740993, 7, 3), (2, 9007199254740993, 8, 1)",
             "COMMIT"});
  wait_for_lines(1);
  mysql.sql({"BEGIN", "INSERT INTO inventory.stock_task VALUES (5, 'SN-1')",
             "INSERT INTO inventory.stock_task_detail VALUES (11, 5, 7, 3, 2, 'LOCKED')", "COMMIT"});
  wait_for_lines(2);

  EXPECT_EQ(spring.out(),
            "kafka OrderCreated 9007199254740993 OrderCreated[orderId=9007199254740993, amount=59.70, "
            "createdAt=2025-03-04T05:06:07.120Z, items=[Item[skuId=7, quantity=3], Item[skuId=8, quantity=1]]]\n"
            "rabbitmq StockLocked " +
                broker.take("copies", 1).at(0).headers.at("@message_id") +
                " StockLocked[id=5, orderSn=SN-1, detail=Detail[id=11, skuId=7, skuNum=3, wareId=2]]\n");
}

}  // namespace

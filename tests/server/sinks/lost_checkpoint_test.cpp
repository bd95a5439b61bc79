// A name that has run never starts afresh by itself, however its checkpoint is lost.

#include <filesystem>

#include "tests/server/sinks/outlet.h"

namespace {

using namespace support;
namespace fs = std::filesystem;

class LostCheckpoint : public testing::Test {
 protected:
  explicit LostCheckpoint(SinkKind kind) : outlet(kind) { connector.catch_up(); }

  // Places an order, which must not be passed over.
  void expect_stop(const std::string& cause) {
    shop.place(++orders);
    expect_fault(connector.run({"--to", "now"}), {cause, "offset", "set"});
  }

  void restart() {
    EXPECT_NE(connector.command("offset", {"set", "binlog.999999:4"}).exit_code, 0);
    expect_stop("checkpoint");
    expect_fault(connector.command("offset", {"show"}), {"checkpoint"});
    const Outcome outcome = connector.command("offset", {"set", sent_up_to});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.log;
    connector.catch_up();
    sent_up_to = connector.offset();
  }

  void expect_each_order_once() { EXPECT_TRUE(same_sequence(keys(outlet.read(orders)), numbers(1, orders))); }

  Shop shop{shared_gtid_mysql()};
  Outlet outlet;
  Connector connector{outlet.config(shop, outlet.event(shop, "Order", "orders", "fields = { id = 'id' }"))};
  const std::string store = "aftercommit." + connector.config.name;
  std::string sent_up_to = shop.server().gtid_position();
  int64_t orders = 0;
};

struct LostOnKafka : LostCheckpoint {
  LostOnKafka() : LostCheckpoint(SinkKind::kafka_exactly_once) {}
  const Kafka& kafka = shared_kafka();
};

TEST_F(LostOnKafka, StopsUntilTheOffsetIsSet) {
  kafka.delete_topic(store);
  kafka.drop_group(store);
  expect_stop("has been deleted");
  kafka.create_topic(store, 1, {{"cleanup.policy", "compact"}});
  expect_stop("has lost the checkpoint");
  restart();
  expect_each_order_once();
}

// The mark here is the topic NAME.started, which version 0.1.0 did not make.
TEST_F(LostOnKafka, ANameWithoutAMarkGetsOneWithItsCheckpointOrWithItsLoss) {
  kafka.delete_topic(store + ".started");
  connector.catch_up();
  EXPECT_EQ(kafka.partitions(store + ".started"), 1);

  kafka.delete_topic(store + ".started");
  kafka.delete_topic(store);
  expect_stop("has been deleted");
  kafka.drop_group(store);
  expect_stop("has been deleted");
  restart();
  expect_each_order_once();
}

struct LostOnRabbitMq : LostCheckpoint {
  LostOnRabbitMq() : LostCheckpoint(SinkKind::rabbitmq) {}
  void delete_queues() const {
    for (const char* queue : {".checkpoint", ".tables-0", ".tables-1"}) rabbit.delete_queue(store + queue);
  }
  const RabbitMq& rabbit = shared_rabbitmq();
};

TEST_F(LostOnRabbitMq, StopsUntilTheOffsetIsSet) {
  delete_queues();
  expect_stop("has lost the checkpoint");
  restart();

  for (const char* queue : {".tables-0", ".tables-1"}) rabbit.purge(store + queue);
  expect_stop("has lost a part of the checkpoint");
  restart();

  rabbit.publish(store + ".checkpoint", "something else");
  expect_stop("holds a damaged checkpoint");
  restart();

  // As version 0.1.0 left a name.
  rabbit.delete_exchange(store + ".started");
  connector.catch_up();
  delete_queues();
  expect_stop("has lost the checkpoint");
  restart();

  rabbit.delete_exchange(store + ".started");
  rabbit.purge(store + ".checkpoint");
  expect_stop("has lost the checkpoint");
  delete_queues();
  restart();
  expect_each_order_once();
}

struct LostInFiles : LostCheckpoint {
  LostInFiles() : LostCheckpoint(SinkKind::file) {}
};

TEST_F(LostInFiles, StopsUntilTheOffsetIsSet) {
  const std::string file = connector.config.sink.substr(connector.config.sink.find(':') + 1);
  fs::remove_all(file + ".checkpoint");
  ASSERT_EQ(read_file(file), "");
  expect_stop("is lost");
  restart();

  for (const char* name : {"attachment-0", "attachment-1"}) write_file(file + ".checkpoint/" + name, "damaged");
  write_file(file, read_file(file) + R"({"topic":"torn)");
  expect_stop("is damaged");
  restart();
  expect_each_order_once();

  fs::remove(file);
  const int64_t rotated = orders;
  expect_stop("is shorter");
  restart();
  EXPECT_EQ(keys(outlet.read()), numbers(rotated + 1, orders));
}

TEST_F(LostInFiles, StandardOutputStopsToo) {
  connector.config.sink = "stdout:";
  connector.catch_up();
  const fs::path state = fs::path(connector.file()).replace_filename("state");
  ASSERT_GT(fs::remove_all(state / (connector.config.name + ".checkpoint")), 0);
  expect_stop("is lost");
  restart();
  EXPECT_EQ(keys(parse_lines(connector.process().out())), numbers(1, orders));
}

}  // namespace

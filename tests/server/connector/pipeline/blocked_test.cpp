// Whatever it waits for, it says so, and SIGTERM ends it with 0 within 5 s and without force, which Connector::stop()
// checks.

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/server/common.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

// A pipe that nobody reads until the test says so.
class Pipe {
 public:
  Pipe() {
    mkfifo(path().c_str(), 0600);
    descriptor_ = open(path().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  }
  ~Pipe() { close(descriptor_); }

  std::string path() const { return dir_ / "pipe"; }

  // Half will do, as the kernel counts by pages.
  bool full() const {
    int waiting = 0;
    ioctl(descriptor_, FIONREAD, &waiting);
    return waiting >= fcntl(descriptor_, F_GETPIPE_SZ) / 2;
  }

  // Reads what is there, and returns the number of lines in it.
  size_t drain() const {
    std::string buffer(1 << 16, '\0');
    size_t lines = 0;
    for (pollfd ready{descriptor_, POLLIN}; poll(&ready, 1, 100) > 0;) {
      lines += occurrences({buffer.data(), static_cast<size_t>(read(descriptor_, buffer.data(), buffer.size()))}, "\n");
    }
    return lines;
  }

 private:
  TempDir dir_;
  int descriptor_;
};

void expect_waiting_then_stop(Connector& connector, uint16_t port) {
  const auto says_so = testing::Matches(testing::ContainsRegex(fmt::format("waiting for[^\n]*127.0.0.1:{}", port)));
  connector.process().wait_until("it to say what it waits for", [&] { return says_so(connector.log()); });
  connector.stop();
}

TEST(Blocked, ByAnAbsentMySql) {
  const Shop shop(shared_mysql());
  const uint16_t port = free_port();
  Connector connector({.source = mysql_url(port), .rules = shop.order_created()});
  connector.launch();
  expect_waiting_then_stop(connector, port);
}

TEST(Blocked, ByAnAbsentKafka) {
  const Shop shop(shared_mysql());
  const uint16_t port = free_port();
  Connector connector(orders_to_file(shop));
  connector.config.sink = fmt::format("kafka://127.0.0.1:{}", port);
  connector.launch();
  expect_waiting_then_stop(connector, port);
}

TEST(Blocked, ByAnAbsentReader) {
  Shop shop(shared_gtid_mysql());
  const uint16_t port = free_port();
  Connector connector(orders_to_file(shop, start_at(shop.server().gtid_position()) + read_by(mysql_url(port))));
  shop.place(1);
  connector.launch();
  expect_waiting_then_stop(connector, port);
  EXPECT_THAT(connector.messages(), IsEmpty());
}

TEST(Blocked, ByASilentMySqlWhileStreamingOrConnecting) {
  const Shop shop(shared_mysql());
  Proxy proxy(shop.server().port());
  Connector connector({.source = mysql_url(proxy.port()), .rules = shop.order_created()});
  connector.start();
  proxy.stall();
  connector.stop();

  const size_t connections = proxy.accepted();
  connector.launch().wait_until("it to connect", [&] { return proxy.accepted() > connections; });
  connector.stop();
}

TEST(Blocked, ByAFrozenKafkaInTheMiddleOfACommit) {
  Kafka kafka;
  Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop));
  connector.config.sink = kafka.url();
  connector.config.source_keys = start_at(shop.server().file_position());
  shop.place(1);
  connector.catch_up();
  shop.place(2);
  connector.freeze_at(Step::gated);
  ASSERT_EQ(keys(kafka.wait_for(shop.topic(), 1)), numbers(1, 1));
  kafka.freeze();
  connector.thaw();
  expect_waiting_then_stop(connector, kafka.port());

  kafka.thaw();
  shop.place(3);
  connector.catch_up();
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 3)), numbers(1, 3));
}

TEST(Blocked, ByAnotherInstance) {
  const Shop shop(shared_mysql());
  Connector active(orders_to_file(shop));
  active.start();
  Process standby(aftercommit({"run", active.write_config()}));
  standby.wait_for_log("standing by");
  EXPECT_EQ(standby.stop(5s), 0);
}

TEST(Blocked, ByAFullPipe) {
  Shop shop(shared_mysql());
  const Pipe pipe;
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = "stdout:"});
  connector.launch({}, {.output = pipe.path()}).wait_for_log("streaming from");
  shop.place_together(1, 10'000);
  connector.process().wait_until("the pipe to fill", [&] { return pipe.full(); });
  connector.stop();
}

TEST(Blocked, ASlowSinkHoldsTheLogBackInBoundedMemory) {
  constexpr size_t kOrderCount = 3000;  // of 100 kB each
  MySql mysql({"--net-write-timeout=1"});
  Shop shop(mysql);
  shop.sql("ALTER TABLE orders ADD note MEDIUMTEXT, ENGINE = BLACKHOLE");
  const Pipe pipe;
  Connector connector({.source = mysql.url(), .rules = shop.changes(), .sink = "stdout:"});
  connector.launch({}, {.output = pipe.path()}).wait_for_log("streaming from");
  for (size_t id = 1; id <= kOrderCount; ++id) {
    shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES ({}, REPEAT('x', 100000))", id));
  }
  const std::string blocked_for = "SELECT MAX(time) FROM information_schema.processlist WHERE command = 'Binlog Dump'";
  eventually("the server's write timeout to pass", [&] { return std::stoi(mysql.value(blocked_for)) >= 3; });

  size_t lines = 0;
  connector.process().wait_until("every order", [&] { return (lines += pipe.drain()) >= kOrderCount; });
  EXPECT_LT(connector.process().peak_rss_bytes(), 150 << 20);
  connector.stop();
  EXPECT_EQ(lines + pipe.drain(), kOrderCount);
}

}  // namespace

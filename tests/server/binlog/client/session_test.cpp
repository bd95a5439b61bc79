// A session is the same whatever the server's defaults are, and a stop ends any of its calls.

#include <future>

#include "tests/server/common.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

binlog::Endpoint endpoint(uint16_t port) {
  return {.host = "127.0.0.1", .port = port, .user = std::string(kUser), .password = std::string(kPassword)};
}

TEST(Sessions, IgnoreHostileDefaults) {
  MySql mysql;
  Shop shop(mysql);
  shop.sql({"CREATE TABLE line (id INT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT, KEY (order_id))",
            "INSERT INTO line VALUES (1, 1), (2, 2), (3, 3)", "GRANT UPDATE ON orders TO cdc"});
  shop.place_together(1, 3);
  binlog::Session open = mysql.session();
  open.execute("BEGIN");
  open.execute("INSERT INTO " + shop.orders() + " (id) VALUES (4)");
  open.execute("INSERT INTO " + shop.database() + ".line VALUES (4, 1)");
  for (const char* setting :
       {"transaction_isolation = 'READ-UNCOMMITTED'", "transaction_read_only = ON", "autocommit = OFF",
        "completion_type = 'RELEASE'", "max_execution_time = 1", "max_join_size = 1", "sql_select_limit = 1",
        "sql_safe_updates = ON", "sql_auto_is_null = ON", "sql_buffer_result = ON", "sql_quote_show_create = OFF",
        "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'", "lc_messages = 'de_DE'", "group_concat_max_len = 4",
        "cte_max_recursion_depth = 0", "max_sort_length = 4", "range_optimizer_max_mem_size = 1",
        "optimizer_switch = 'use_index_extensions=off'", "time_zone = '+08:00'"}) {
    mysql.sql(fmt::format("SET GLOBAL {}", setting));
  }

  binlog::Session session(endpoint(mysql.port()), {});
  EXPECT_EQ(session.value("SELECT SLEEP(0.05)"), "0");
  EXPECT_EQ(session.value("WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 5) "
                          "SELECT GROUP_CONCAT(i) FROM n"),
            "1,2,3,4,5");
  EXPECT_THAT(session.query("SHOW CREATE TABLE " + shop.orders()).rows.at(0).at(1), HasSubstr("TABLE `orders`"));
  EXPECT_THAT([&] { session.query("SELECT nothing"); },
              testing::ThrowsMessage<binlog::SqlError>(HasSubstr("Unknown column")));

  Config config = orders_to_file(shop);
  config.rules += fmt::format(
      "snapshot = true\nmark_sent = {{ set = {{ status = 'sent' }} }}\n"
      "include.lines = {{ table = '{}.line', match = {{ order_id = 'id' }}, fields = {{ id = 'id' }} }}\n",
      shop.database());
  Connector connector(config);
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()),
              ElementsAre(R"({"orderId":1,"lines":[{"id":1}]})", R"({"orderId":2,"lines":[{"id":2}]})",
                          R"({"orderId":3,"lines":[{"id":3}]})"));
  EXPECT_EQ(shop.value("SELECT GROUP_CONCAT(status) FROM orders"), "sent,sent,sent");
}

TEST(Sessions, AStopEndsALoginToASilentServer) {
  Proxy proxy(shared_mysql().port());
  proxy.stall();
  const std::stop_source stop;
  auto login = std::async(std::launch::async, [&] { binlog::Session(endpoint(proxy.port()), stop.get_token()); });
  eventually("the login to begin", [&] { return proxy.accepted() == 1; });
  stop.request_stop();
  // Well before the library would give up by itself.
  EXPECT_EQ(login.wait_for(3s), std::future_status::ready);
  EXPECT_THROW(login.get(), base::Stopped);
}

// Each round of a resend logs in anew, so many of these stops fall into a handshake.
TEST(Sessions, AnExitInTheMiddleOfALoginIsClean) {
  const Shop shop(shared_gtid_mysql());
  Connector connector(orders_to_file(shop));
  connector.config.rules += "resend = { where = 'id = 1', every = '1ms' }";
  for (int stop = 0; stop < 30; ++stop) {
    connector.start();
    ASSERT_NO_THROW(connector.stop());
  }
}

TEST(Sessions, AStopEndsAQuery) {
  MySql& mysql = shared_mysql();
  const std::string lock = binlog::quote_text(unique_name("lock"));
  binlog::Session holder = mysql.session();
  holder.query(fmt::format("SELECT GET_LOCK({}, 0)", lock));
  const std::stop_source stop;
  binlog::Session session(endpoint(mysql.port()), stop.get_token());
  const std::string state =
      "SELECT STATE FROM information_schema.PROCESSLIST WHERE ID = " + session.value("SELECT CONNECTION_ID()");
  auto query = std::async(std::launch::async, [&] { session.query(fmt::format("SELECT GET_LOCK({}, 600)", lock)); });
  eventually("the query to wait", [&] { return mysql.value(state) == "User lock"; });
  stop.request_stop();
  EXPECT_THROW(query.get(), base::Stopped);
}

}  // namespace

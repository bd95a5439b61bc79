// The first minute: init and check.

#include "tests/server/common.h"
#include "tests/support/port.h"

namespace {

using namespace support;
using testing::AllOf;

const ProcessOptions kWithPassword{.environment = {fmt::format("MYSQL_PASSWORD={}", kPassword)}};

TEST(Init, RecognisesTheUsualTablesAndItsConfigWorks) {
  Shop shop(shared_gtid_mysql());
  shop.sql(
      {"ALTER TABLE orders ADD phone VARCHAR(20), ADD created_at DATETIME",
       "CREATE TABLE t_order_0 (order_id BIGINT PRIMARY KEY, user_id INT)", "CREATE TABLE t_order_1 LIKE t_order_0",
       "CREATE TABLE order_item (id INT PRIMARY KEY, order_id INT)", "CREATE TABLE customer (id INT PRIMARY KEY)",
       "CREATE TABLE outbox (id CHAR(9) PRIMARY KEY, aggregatetype TEXT, aggregateid TEXT, type TEXT, payload JSON)",
       "CREATE TABLE dispatch_task (id INT PRIMARY KEY, biz_type CHAR(9) NOT NULL, biz_id INT, status INT)",
       "CREATE TABLE local_message (id INT PRIMARY KEY, biz_key TEXT, payload TEXT, status CHAR(9), created_at "
       "DATETIME)"});
  const Outcome made = Process(aftercommit({"init", shop.server().url() + '/' + shop.database()})).wait();
  ASSERT_EQ(made.exit_code, 0) << made.log;
  EXPECT_THAT(made.out, Not(testing::AnyOf(HasSubstr(kPassword), HasSubstr("phone"))));
  EXPECT_THAT(made.out,
              testing::EndsWith(fmt::format("\n# Left out: {0}.customer and {0}.order_item.\n", shop.database())));
  EXPECT_EQ(occurrences(made.out, "customer") + occurrences(made.out, "order_item"), 2);
  EXPECT_THAT(made.out, HasSubstr(".t_order_#"));

  const TempDir dir;
  write_file(dir / "made.toml", made.out);
  const Outcome checked = Process(aftercommit({"check", dir / "made.toml"}), kWithPassword).wait();
  EXPECT_EQ(checked.exit_code, 0) << made.out << checked.out << checked.log;

  Process run(aftercommit({"run", dir / "made.toml"}), kWithPassword);
  run.wait_for_log("scanned");
  shop.sql({"INSERT INTO orders (id, phone) VALUES (1, '555')", "INSERT INTO t_order_1 VALUES (2, 9)",
            "INSERT INTO outbox VALUES ('e', 'Order', '3', 'A', '[3]')",
            "INSERT INTO dispatch_task VALUES (4, 'Ship', 40, 0)",
            "INSERT INTO local_message VALUES (5, 'k', '[5]', 'PENDING', NOW())"});
  run.wait_until("the messages", [&] { return occurrences(run.out(), "\n") == 5; });
  EXPECT_THAT(values(parse_lines(run.out())),
              ElementsAre(R"({"orderId":1,"status":"new","total":"0.00","createdAt":null})",
                          R"({"orderId":2,"userId":9})", "[3]", R"({"taskId":4,"bizType":"Ship","bizId":40})", "[5]"));
}

TEST(Init, ProposesIncludesUuidsATablesOwnTopicsAndItsWaitingRows) {
  Shop shop(shared_mysql());
  shop.sql("DROP TABLE orders");
  for (const char* shard : {"0", "1"}) {
    shop.sql(
        {fmt::format("CREATE TABLE t_order_{} (id BINARY(16) PRIMARY KEY)", shard),
         fmt::format("CREATE TABLE t_order_item_{0} (id INT PRIMARY KEY, parent BINARY(16), sku INT, gift_note TEXT, "
                     "FOREIGN KEY (parent) REFERENCES t_order_{0} (id))",
                     shard)});
  }
  shop.sql({"CREATE TABLE mq_message (id INT PRIMARY KEY, topic VARCHAR(9), body TEXT, state ENUM('NEW', 'DONE'))",
            "INSERT INTO mq_message VALUES (1, 'old', '1', 'DONE'), (2, 'pay', '2', 'NEW'), (3, NULL, '3', 'NEW')"});
  const Outcome made = Process(aftercommit({"init", shop.server().url() + '/' + shop.database()})).wait();
  EXPECT_THAT(made.out, Not(HasSubstr("Left out")));
  const TempDir dir;
  write_file(dir / "made.toml", made.out);
  Process run(aftercommit({"run", dir / "made.toml"}), kWithPassword);
  run.wait_for_log("scanned");
  const std::string uuid = "0190a1b2-c3d4-7e5f-8a6b-7c8d9e0f1a2b";
  shop.sql({"BEGIN", fmt::format("INSERT INTO t_order_1 VALUES (UUID_TO_BIN('{}'))", uuid),
            "INSERT INTO t_order_item_1 SELECT 5, id, 6, 'private' FROM t_order_1", "COMMIT"});
  run.wait_until("the messages", [&] { return occurrences(run.out(), "\n") == 3; });
  Strings sent;
  for (const Message& message : parse_lines(run.out()))
    sent.push_back(message.topic + ' ' + message.key + ' ' + *message.value);
  EXPECT_THAT(sent,
              ElementsAre("pay 2 2", shop.database() + ".mq_message 3 3",
                          fmt::format(R"({0}.order.created {1} {{"orderId":"{1}","items":[{{"itemId":5,"sku":6}}]}})",
                                      shop.database(), uuid)));
}

TEST(AllCommands, UnderstandWhatPeopleTypeOrNameTheMistake) {
  Shop shop(shared_mysql());
  const auto run = [](const Strings& words) { return Process(aftercommit(words)).wait(); };
  expect_error(run({"stauts", "orders.toml"}), 2, {"`stauts` is not a command", "did you mean `status`"});
  expect_error(run({"tail", "jdbc:" + shop.server().url()}), 2, {"is a JDBC URL"});
  expect_fault(run({"init", shop.server().url() + "/nowhere"}), {"GRANT SELECT ON `nowhere`.*"});

  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const std::string offset = connector.offset();
  EXPECT_EQ(run({"offset", "show", connector.write_config()}).out, offset + '\n');
  shop.place(1);
  const Outcome tailed =
      run({"tail", shop.server().url() + '/' + shop.database(), "--table", "orders", "--from", offset, "--to", "now"});
  EXPECT_THAT(values_at(parse_lines(tailed.out), "/after/id"), ElementsAre("1"));
}

TEST(Init, KeepsTheBrokersPasswordOutToo) {
  Shop shop(shared_mysql());
  shop.sql("RENAME TABLE orders TO `odd ${name}`");
  const Outcome made = Process(aftercommit({"init", shop.server().url() + '/' + shop.database(), "--sink",
                                            "amqp://user:hidden@127.0.0.1/shop"}))
                           .wait();
  EXPECT_THAT(made.out, AllOf(HasSubstr("amqp://user:${AMQP_PASSWORD}@127.0.0.1/shop"), Not(HasSubstr("hidden")),
                              HasSubstr("[[changes]]"), HasSubstr("`odd $${name}`")));
}

TEST(Check, ReportsEveryProblemInOneRun) {
  MySql server({"--binlog-format=MIXED", "--binlog-row-image=MINIMAL", "--binlog-expire-logs-seconds=600"});
  Shop shop(server);
  shop.sql({"CREATE TABLE notes (text TEXT)", "CREATE TABLE tasks (id INT PRIMARY KEY, status INT)", "CREATE USER weak",
            "GRANT REPLICATION CLIENT ON *.* TO weak", "GRANT SELECT ON " + shop.database() + ".* TO weak"});
  const std::string away = fmt::format("127.0.0.1:{}", free_port());
  Connector connector({.source = "mysql://weak@" + server.label(),
                       .rules = shop.order_created() + fmt::format(R"(key = "{{idd}}"
when = {{ stauts = 1 }}
[[changes]]
tables = ["{0}.notes", "{0}.ordres"]
[[event]]
type = "Task"
topic = "task"
table = "{0}.tasks"
fields = "*"
mark_sent = "delete"
resend = {{ where = "status = 0" }}
)",
                                                                   shop.database()),
                       .source_keys = read_by("mysql://weak@" + away),
                       .sink = "kafka://" + away});
  const Outcome outcome = connector.command("check");
  EXPECT_EQ(outcome.exit_code, 1);
  for (const std::string& text : Strings{"SET PERSIST binlog_format = 'ROW';", "SET PERSIST binlog_row_image = 'FULL';",
                                         "binlog_expire_logs_seconds", "GRANT REPLICATION SLAVE",
                                         "GRANT SELECT ON performance_schema.threads TO 'weak'", "`idd`", "`stauts`",
                                         "did you mean " + shop.orders(), "no primary key", "GRANT SELECT, DELETE ON",
                                         "ADD INDEX (`status`)", "a reader that is away", "Kafka", "read_committed"}) {
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }
}

TEST(Check, CountsWhatWouldBeSentAndChangesNothing) {
  Shop shop(shared_mysql());
  shop.place_together(1, 30);
  Connector connector({.source = shop.server().url(),
                       .rules = shop.order_created() + "snapshot = 'id > 10'\nresend = { where = 'id <= 7' }",
                       .sink = shared_kafka().url()});
  const Outcome outcome = connector.command("check");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("snapshot would send 20 rows"), HasSubstr("resend would send 7 rows"),
                                 Not(HasSubstr("whole table"))));
  EXPECT_EQ(shared_kafka().partitions("aftercommit." + connector.config.name), 0);
}

TEST(Check, NamesAMissingExchange) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = shared_rabbitmq().url()});
  EXPECT_EQ(connector.command("check").exit_code, 0);
  connector.config.rules += "exchange = 'nowhere'";
  const Outcome outcome = connector.command("check");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("\"nowhere\""));
}

FOR_EACH_KIND_OF_LOG(MinimumGrants);

// The list in docs/mysql.md.
TEST_P(MinimumGrants, AreEnough) {
  Shop shop(shared());
  const std::string user = unique_name("least");
  shop.sql({"CREATE USER " + user, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
            fmt::format("GRANT SELECT, UPDATE ON {} TO {}", shop.orders(), user)});
  if (!gtids()) shop.sql("GRANT SELECT ON performance_schema.threads TO " + user);
  shop.place(1);
  Connector connector(
      {.source = fmt::format("mysql://{}@{}", user, shop.server().label()),
       .rules = shop.order_created() + "snapshot = true\nmark_sent = { from = { total = 0 }, set = { total = 1 } }"});
  EXPECT_EQ(connector.command("check").exit_code, 0);
  connector.catch_up();
  shop.place(2);
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
  EXPECT_EQ(shop.value("SELECT SUM(total) FROM orders"), "2.00");
}

TEST(Help, ListsTheFormOfThePositionHeader) {
  EXPECT_THAT(run_tool(aftercommit(Strings{"replay", "--help"})), testing::HasSubstr("before:GTID"));
}

TEST(Help, EndsWithExamples) {
  for (const Strings& command :
       std::vector<Strings>{{}, {"tail"}, {"init"}, {"check"}, {"run"}, {"status"}, {"replay"}, {"offset"}}) {
    EXPECT_THAT(run_tool(aftercommit(command + Strings{"--help"})),
                testing::MatchesRegex(".*Examples:\n(  aftercommit [^\n]*\n)+\n*"));
  }
}

}  // namespace

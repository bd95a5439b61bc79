// Consumers that were written for Debezium, unchanged. `scripts/test consumers` installs them, and names them in the
// environment.

#include <cstdlib>

#include "tests/server/debezium/imported.h"

namespace {

using namespace support;

std::string installed(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) throw std::runtime_error("run these tests with `scripts/test consumers`");
  return value;
}

// A table with rows from a snapshot, and then from every kind of change.
struct Stock {
  explicit Stock(const std::string& rule_keys, const std::string& sink_keys = "")
      : shop(shared_gtid_mysql()),
        connector({.source = shop.server().url(),
                   .rules = fmt::format("[[changes]]\ntables = ['{}.stock']\ntruncate = false\n{}", shop.database(),
                                        rule_keys),
                   .sink = shared_kafka().url(),
                   .sink_keys = sink_keys}) {
    shop.sql(
        {"CREATE TABLE stock (id INT PRIMARY KEY, name VARCHAR(20), price DECIMAL(10,2) NOT NULL DEFAULT 1.5, "
         "amount INT DEFAULT 4, counted DATETIME(3))",
         "INSERT INTO stock VALUES (1, 'tea', 2.5, 1, '2025-03-04 05:06:07.120'), (2, 'café', 3, 2, NULL)"});
    connector.catch_up();
    shop.sql({"INSERT INTO stock VALUES (3, NULL, -0.01, NULL, '1969-12-31 23:59:59'), (4, 'gone', 1, 1, NULL)",
              "UPDATE stock SET price = price * 2 WHERE id = 1", "UPDATE stock SET id = 5 WHERE id = 2",
              "DELETE FROM stock WHERE id = 4"});
    connector.catch_up();
  }

  std::string topic() const { return fmt::format("{}.{}.stock", connector.config.name, shop.database()); }

  Shop shop;
  Connector connector;
};

TEST(Consumers, DebeziumsJdbcSinkRebuildsTheTableInAnotherMySql) {
  installed("AFTERCOMMIT_CONNECT_PLUGINS");
  Stock stock("encoding = 'connect-json'\n");
  MySql copy;
  copy.sql({"CREATE DATABASE copy", "USE copy"});
  copy.sql(
      stock.shop.server().query(fmt::format("SHOW CREATE TABLE {}.stock", stock.shop.database())).rows.at(0).at(1));
  Connect connect(shared_kafka());
  const std::string name = unique_name("sink");
  connect.add(name, {{"connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector"},
                     {"connection.url", fmt::format("jdbc:mysql://{}/copy", copy.label())},
                     {"connection.username", "root"},
                     {"connection.password", ""},
                     {"topics", stock.topic()},
                     {"collection.name.format", "stock"},
                     {"insert.mode", "upsert"},
                     {"primary.key.mode", "record_key"},
                     {"delete.enabled", "true"},
                     {"consumer.override.isolation.level", "read_committed"}});
  const auto wanted =
      stock.shop.server().query(fmt::format("SELECT * FROM {}.stock ORDER BY id", stock.shop.database())).rows;
  const auto copied = [&] { return copy.query("SELECT * FROM stock ORDER BY id").rows; };
  within(kPatience, [&] { return connect.require_healthy(name), copied() == wanted; });
  EXPECT_EQ(copied(), wanted);
}

TEST(Consumers, FlinkReadsTheStream) {
  Stock stock("encoding = 'connect-json'\ndecimals = 'string'\n");
  stock.shop.sql("TRUNCATE stock");
  stock.connector.catch_up();
  const std::string source = fmt::format(
      "CREATE TABLE stock (id INT, name STRING, price DECIMAL(10,2), amount INT) WITH ('connector' = 'kafka', "
      "'topic' = '{}', 'properties.bootstrap.servers' = '{}', 'scan.startup.mode' = 'earliest-offset', "
      "'scan.bounded.mode' = 'latest-offset', 'format' = 'debezium-json', 'debezium-json.schema-include' = 'true')",
      stock.topic(), shared_kafka().label());
  const Outcome flink = Process({"java", "-Dfile.encoding=UTF-8", "-cp", installed("AFTERCOMMIT_FLINK_JARS") + "/*",
                                 project_file("tests/server/debezium/ReadWithFlink.java"), source})
                            .wait(3min);
  EXPECT_EQ(
      flink.out,
      "+I[1, tea, 2.50, 1]\n+I[2, café, 3.00, 2]\n+I[3, null, -0.01, null]\n+I[4, gone, 1.00, 1]\n"
      "-U[1, tea, 2.50, 1]\n+U[1, tea, 5.00, 1]\n-D[2, café, 3.00, 2]\n+I[5, café, 3.00, 2]\n-D[4, gone, 1.00, 1]\n")
      << flink.log;
}

TEST(Consumers, ConfluentsPythonClientDecodesAvro) {
  const Registry registry;
  const Stock stock("encoding = 'avro'\ntimes = 'connect'\n", fmt::format("registry = '{}'", registry.url()));
  EXPECT_EQ(run_tool({installed("AFTERCOMMIT_AVRO_PYTHON"), project_file("tests/server/debezium/read_avro.py"),
                      shared_kafka().label(), registry.url(), stock.topic()}),
            "1 r 1 tea 2.50 1 2025-03-04 05:06:07.120000+00:00\n2 r 2 café 3.00 2 None\n"
            "3 c 3 None -0.01 None 1969-12-31 23:59:59+00:00\n4 c 4 gone 1.00 1 None\n"
            "1 u 1 tea 5.00 1 2025-03-04 05:06:07.120000+00:00\n2 d\n2 tombstone\n5 c 5 café 3.00 2 None\n4 d\n4 "
            "tombstone\n");
}

}  // namespace

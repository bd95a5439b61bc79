#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/connector.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace support {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

class RuleOutput : public testing::Test {
 protected:
  std::string event(const std::string& type, const std::string& more, const std::string& table = "orders") const {
    return fmt::format("[[event]]\ntype = '{}'\ntable = '{}.{}'\ntopic = 't'\n{}\n", type, shop.database(), table,
                       more);
  }

  // Stores the log's end as the offset.
  void use(const std::string& rules) {
    connector.config.rules = rules;
    connector.catch_up();
  }

  // "TYPE KEY BODY" for each event so far.
  Strings events() {
    connector.catch_up();
    Strings lines;
    for (const Message& m : connector.messages()) lines.push_back(m.headers.at("type") + ' ' + m.key + ' ' + *m.value);
    return lines;
  }

  // "TOPIC KEY OP" for each change so far, with the topic's last part.
  Strings changes() {
    connector.catch_up();
    Strings lines;
    const std::string prefix = connector.config.name + '.' + shop.database() + '.';
    for (const Message& m : connector.messages()) {
      EXPECT_TRUE(m.topic.starts_with(prefix)) << m;
      lines.push_back(m.topic.substr(prefix.size()) + ' ' + m.key + ' ' + (m.value ? m.at("/op") : "tombstone"));
    }
    return lines;
  }

  Shop shop{shared_gtid_mysql()};
  Connector connector{{.source = shop.server().url()}};
};

TEST_F(RuleOutput, EventsShowEachRowAsCommitted) {
  shop.place_together(11, 14);
  const std::string fields = "fields = { s = 'status' }\n";
  use(event("New", fields) + event("Changed", fields + "on = 'update'") + event("Gone", fields + "on = 'delete'"));
  shop.sql({"BEGIN", "INSERT INTO orders (id) VALUES (1), (2), (3)", "UPDATE orders SET status = 'full' WHERE id = 1",
            "DELETE FROM orders WHERE id = 2", "UPDATE orders SET id = 4 WHERE id = 3",
            "DELETE FROM orders WHERE id = 11", "INSERT INTO orders (id, status) VALUES (11, 'again')",
            "UPDATE orders SET status = 'x' WHERE id IN (12, 13)", "UPDATE orders SET status = 'new' WHERE id = 12",
            "DELETE FROM orders WHERE id = 13", "UPDATE orders SET id = 15 WHERE id = 14", "COMMIT"});
  EXPECT_THAT(events(), ElementsAre(R"(New 1 {"s":"full"})", R"(New 4 {"s":"new"})", R"(Changed 11 {"s":"again"})",
                                    R"(Gone 13 {"s":"new"})", R"(Changed 15 {"s":"new"})"));
}

TEST_F(RuleOutput, WhenFiresAsItBecomesTrue) {
  use(event("Closed", "fields = {}\non = ['insert', 'update']\nwhen = { status = ['void', 'late'] }") +
      event("Paid", "fields = {}\non = 'update'\nwhen = { status = 'paid' }\nwas = { status = 'new' }"));
  shop.sql({"INSERT INTO orders (id, status) VALUES (1, 'new'), (2, 'void'), (3, 'new')",
            "UPDATE orders SET status = 'late' WHERE id IN (1, 2)", "UPDATE orders SET total = 1", "BEGIN",
            "UPDATE orders SET status = 'paying'", "UPDATE orders SET status = 'paid'", "COMMIT"});
  EXPECT_THAT(events(), ElementsAre("Closed 2 {}", "Closed 1 {}", "Paid 3 {}"));
}

TEST_F(RuleOutput, WhenComparesByValueAsTheServerDoes) {
  struct Case {
    const char *type, *toml, *equal, *other;
  };
  const std::vector<Case> cases = {
      {"DECIMAL(10,2)", "19.9", "19.90", "19.91"},
      {"BIGINT UNSIGNED", "'18446744073709551615'", "18446744073709551615", "0"},
      {"TINYINT(1)", "true", "1", "0"},
      {"BIT(1)", "false", "0", "1"},
      {"FLOAT", "0.1", "0.1", "0.2"},
      {"DOUBLE", "3", "3", "3.1"},
      {"ENUM('new','paid')", "'PAID'", "'paid'", "'new'"},
      {"SET('a','b')", "'b,a'", "'a,b'", "'a'"},
      {"CHAR(3) CHARSET latin1", "'é '", "'é'", "'e'"},
      {"VARCHAR(3)", "1", "'1'", "'01'"},
      {"BINARY(3)", "'a'", "'a'", "'ab'"},
      {"YEAR", "2025", "2025", "2024"},
      {"DATE", "2025-03-04", "'2025-03-04'", "NULL"},
      {"DATETIME(3)", "'2025-03-04 05:06:07.12'", "'2025-03-04 05:06:07.120'", "'2025-03-04 05:06:07'"},
      {"TIMESTAMP NULL", "2025-03-04T13:06:07+08:00", "'2025-03-04 05:06:07+00:00'", "'2025-03-04 13:06:07+00:00'"},
      {"TIME(2)", "09:30:00", "'9:30'", "'-9:30'"},
      {"JSON", "{ null = false }", "'null'", "NULL"},
      {"INT", "[0, { null = true }]", "NULL", "1"},
  };
  std::string columns;
  std::string rules;
  std::string equal;
  std::string other;
  Strings expected;
  for (size_t i = 0; i < cases.size(); ++i) {
    columns += fmt::format(", c{} {}", i, cases[i].type);
    rules += event(fmt::format("c{}", i), fmt::format("fields = {{}}\nwhen.c{} = {}", i, cases[i].toml), "kinds");
    equal += fmt::format(", {}", cases[i].equal);
    other += fmt::format(", {}", cases[i].other);
    expected.push_back(fmt::format("c{} 1 {{}}", i));
  }
  shop.sql(fmt::format("CREATE TABLE kinds (id INT PRIMARY KEY{})", columns));
  use(rules);
  shop.sql(fmt::format("INSERT INTO kinds VALUES (1{}), (2{})", equal, other));
  EXPECT_EQ(events(), expected);
}

TEST_F(RuleOutput, FieldsKeepTheirOrderOnEveryShard) {
  shop.sql(
      {"CREATE TABLE line_0 (order_id INT, line_no INT, SKU_CODE TEXT, secret TEXT, PRIMARY KEY (order_id, line_no))",
       "CREATE TABLE line_1 LIKE line_0"});
  use(event("All", "fields = '*'\nexclude = ['secret']", "line_*") + event("Some", R"(key = 'o-{order_id}'
            fields = { z = 'LINE_NO', from = "'a \"mall\"'", n = 1.5, ok = true, a = { y = 'sku_code', b = 2 } })",
                                                                           "line_1"));
  shop.sql({"INSERT INTO line_0 VALUES (7, 1, 'é', 's')", "INSERT INTO line_1 VALUES (8, 2, NULL, 's')"});
  EXPECT_THAT(events(), ElementsAre(R"(All 7:1 {"orderId":7,"lineNo":1,"skuCode":"é"})",
                                    R"(All 8:2 {"orderId":8,"lineNo":2,"skuCode":null})",
                                    R"(Some o-8 {"z":2,"from":"a \"mall\"","n":1.5,"ok":true,"a":{"y":null,"b":2}})"));
}

TEST_F(RuleOutput, TemplatesFillTopicIdAndHeaders) {
  shop.sql("ALTER TABLE orders ADD trace TEXT");
  connector.config.sink_keys = "topic_prefix = 'eu.'";
  use(fmt::format("[[event]]\ntable = '{}'\n", shop.orders()) +
      "type = 'Is{status}'\ntopic = 'o.{status}'\nid = 'e{id}'\nfields = {}\n"
      "headers = { sum = '{{{total}}}', trace = '{trace}' }");
  shop.place(1);
  connector.catch_up();
  const Message message = connector.messages().at(0);
  EXPECT_EQ(message.topic, "eu.o.new");
  using testing::Pair;
  EXPECT_THAT(message.headers, ElementsAre(Pair("committed_at", MatchesRegex("20[-0-9]{8}T[:0-9]{8}\\.[0-9]{6}Z")),
                                           Pair("id", "e1"), Pair("position", testing::StartsWith("gtid:")),
                                           Pair("sum", "{0.00}"), Pair("type", "Isnew")));
}

TEST(RulePosition, ReplaysItsTransactionWithTheSameId) {
  for (MySql* server : {&shared_mysql(), &shared_gtid_mysql()}) {
    Shop shop(*server);
    Connector first({.source = server->url(), .rules = shop.order_created()});
    first.catch_up();
    shop.place_each(1, 3);
    first.catch_up();
    const Messages sent = first.messages();
    ASSERT_EQ(sent.size(), 3);
    Connector second({.source = server->url(),
                      .rules = shop.order_created(),
                      .source_keys = fmt::format("start = '{}'", sent[1].headers.at("position"))});
    second.catch_up();
    EXPECT_THAT(headers(second.messages(), "id"), ElementsAre(sent[1].headers.at("id"), sent[2].headers.at("id")));
  }
}

TEST_F(RuleOutput, ChangesFollowDebezium) {
  shop.sql({"CREATE TABLE `日志 $` (n INT)", "CREATE TABLE hidden (n INT)"});
  use(fmt::format("[[changes]]\ntables = ['{0}.*']\nsnapshot = false\nexclude = ['{0}.hidden', '{0}.orders.total']",
                  shop.database()));
  shop.sql({"BEGIN", "INSERT INTO orders VALUES (1, 'new', 5)", "UPDATE orders SET status = 'paid'",
            "UPDATE orders SET id = 2", "DELETE FROM orders", "INSERT INTO hidden VALUES (1)",
            "INSERT INTO `日志 $` VALUES (1)", "UPDATE `日志 $` SET n = 2", "DELETE FROM `日志 $`", "COMMIT",
            "TRUNCATE hidden", "TRUNCATE orders"});
  ASSERT_THAT(changes(), ElementsAre(R"(orders {"id":1} "c")", R"(orders {"id":1} "u")", R"(orders {"id":1} "d")",
                                     R"(orders {"id":1} tombstone)", R"(orders {"id":2} "c")", R"(orders {"id":2} "d")",
                                     R"(orders {"id":2} tombstone)", R"(____  "c")", R"(____  "u")", R"(____  "d")",
                                     R"(orders  "t")"));
  const Messages messages = connector.messages();
  EXPECT_EQ(messages[0].at("/after"), R"({"id":1,"status":"new"})");
  EXPECT_EQ(messages[2].at("/after") + messages[4].at("/before"), "nullnull");
  EXPECT_EQ(messages[2].headers.at("__debezium.newkey"), R"({"id":2})");
  EXPECT_EQ(messages[3].headers.at("__debezium.newkey"), R"({"id":2})");
  EXPECT_EQ(messages[4].headers.at("__debezium.oldkey"), R"({"id":1})");
  const Strings ids = headers(messages, "id");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
}

TEST_F(RuleOutput, AMissingColumnIsAConfigError) {
  connector.config.rules = event("T", "fields = { a = 'totl' }");
  const Outcome outcome = connector.run({"--to", "now"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.log, AllOf(ContainsRegex("toml:[0-9]+: .*no column `totl`"), HasSubstr("did you mean `total`")));
}

TEST_F(RuleOutput, AnExcludedColumnStaysHiddenThroughARenameAndItsLossIsAStop) {
  connector.config.rules = event("T", "fields = '*'\nexclude = ['status']");
  connector.start();
  shop.place(1);
  shop.sql({"ALTER TABLE orders RENAME COLUMN status TO state", "INSERT INTO orders VALUES (2, 'private', 0)",
            "ALTER TABLE orders DROP state, ADD stage TEXT", "INSERT INTO orders VALUES (3, 0, 'private')"});
  const Outcome outcome = connector.process().wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, AllOf(HasSubstr("no column `status`"), Not(HasSubstr("private"))));
  EXPECT_THAT(values(connector.messages()), ElementsAre(R"({"id":1,"total":"0.00"})", R"({"id":2,"total":"0.00"})"));
}

TEST(RuleBacklog, CrossesARenameWithEitherNameOfTheColumn) {
  for (MySql* server : {&shared_mysql(), &shared_gtid_mysql()}) {
    Shop shop(*server);
    Connector connector({.source = server->url(), .rules = shop.order_created() + "key = '{status}'"});
    connector.catch_up();
    shop.place(1);
    shop.sql({"ALTER TABLE orders RENAME COLUMN status TO state", "INSERT INTO orders VALUES (2, 'later', 0)"});
    connector.catch_up();
    shop.sql({"INSERT INTO orders VALUES (3, 'before', 0)", "ALTER TABLE orders RENAME COLUMN state TO stage",
              "INSERT INTO orders VALUES (4, 'after', 0)"});
    connector.config.rules = shop.order_created() + "key = '{stage}'";
    connector.catch_up();
    EXPECT_THAT(keys(connector.messages()), ElementsAre("new", "later", "before", "after"));
  }
}

}  // namespace
}  // namespace support

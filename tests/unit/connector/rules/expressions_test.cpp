// What a config can say with expressions, on tables of three integers: id, status and user_id.

#include "binlog/schema/table_edit.h"
#include "connector/rules/hidden_key.h"
#include "tests/unit/connector/rules/rules_fixture.h"

namespace connector {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class RuleExpressions : public Rules {
 protected:
  // The bodies that the rules make of the transaction.
  Strings bodies(const std::string& rules) {
    use(rules);
    return bodies();
  }
  Strings bodies() {
    return parts([](const sinks::Message& message) { return message.body.bytes; });
  }
  Strings parts(const std::function<std::string_view(const sinks::Message&)>& part) {
    const Output output = render();
    Strings texts;
    std::vector<sinks::Header> headers;
    for (size_t i = 0; i < output.messages.size(); ++i) texts.emplace_back(part(output.messages.at(i, headers)));
    return texts;
  }
  // The keys of the rows that fire an event.
  Strings fired(const std::string& keys) {
    use(kEvent + "fields = '*'\n" + keys);
    return parts([](const sinks::Message& message) { return message.key.bytes; });
  }
  // The transaction becomes one insert of (1, 2, 3).
  void insert_into(const binlog::TablePtr& table) {
    transaction.rows.clear();
    transaction.add(table, kNone, Ints{1, 2, 3});
  }
  void rename(const std::string& from, const std::string& to, const std::string& table = "orders") {
    follow({.renamed_columns = {{{"shop", table}, from, to}}});
  }
  std::string stop() {
    return error_of<base::Fault>([&] { render(); });
  }
};

TEST_F(RuleExpressions, AConditionFiresAsItBecomesTrueUnlessItLooksBack) {
  transaction.add(orders, Ints{1, 0, 0}, Ints{1, 5, 0});
  transaction.add(orders, Ints{2, 5, 0}, Ints{2, 6, 0});
  transaction.add(orders, Ints{3, 6, 0}, Ints{3, 6, 9});
  transaction.add(orders, Ints{4, kNull, 0}, Ints{4, 5, 0});
  transaction.add(orders, Ints{5, 5, 0}, Ints{5, kNull, 0});
  transaction.add(orders, Ints{6, 1, 0}, Ints{6, 7, 0});
  transaction.add(orders, Ints{6, 7, 0}, Ints{6, 1, 1});
  transaction.add(orders, Ints{7, 9, 0}, kNone);
  EXPECT_THAT(fired("on = 'update'\nwhen = 'status > 4'"), ElementsAre("1", "4"));
  EXPECT_THAT(fired("on = 'update'\nwhen = 'status > 4'\nwas = 'status IS NULL'"), ElementsAre("4"));
  EXPECT_THAT(fired("on = 'update'\nchanged = 'status'"), ElementsAre("1", "2", "4", "5"));
  EXPECT_THAT(fired("on = 'update'\nchanged = ['status', 'USER_ID']\nwhen = 'status > 4'"),
              ElementsAre("1", "2", "3", "4"));
  EXPECT_THAT(fired("on = 'update'\nchanged = 'status'\nwhen = { status = 6 }"), ElementsAre("2"));
  EXPECT_THAT(fired("on = ['update', 'delete']\nwhen = 'status > 4 AND OLD.status >= 5'"), ElementsAre("2", "3", "7"));
  EXPECT_THAT(fired("on = 'delete'\nwhen = \"@table = 'orders'\""), ElementsAre("7"));
}

TEST_F(RuleExpressions, FieldsAndTemplatesHaveTheOldRowAndTheMessagesFacts) {
  orders = int_table("orders_12");
  transaction.add(orders, Ints{1, 0, 0}, Ints{1, 5, 0});
  transaction.add(orders, kNone, Ints{2, 5, 0});
  const std::string rule = "[[event]]\ntable = 'shop.orders_#'\ntopic = 't'\non = ['insert', 'update']\n";
  EXPECT_THAT(bodies(rule + R"x(type = "{IF(@op = 'insert', 'New', 'Changed}')}"
id = "{@type}-{id + 1}"
fields = { id = "@id", from = "old.status", up = "status > old.status", of = "CONCAT(@name, '|', @logical_table)" })x"),
              ElementsAre(R"({"id":"Changed}-2","from":0,"up":true,"of":"n|orders"})",
                          R"({"id":"New-3","from":null,"up":null,"of":"n|orders"})"));
  EXPECT_EQ(
      bodies(rule + "type = 'T'\nfields = { at = '@committed_at', ms = '@committed_at | epoch_ms', in = '@position' }")
          .at(0),
      R"({"at":"2025-03-04T05:06:07.120000Z","ms":1741064767120,"in":"binlog.000001:200"})");
}

TEST_F(RuleExpressions, ReleasedFormsKeepTheirMeaning) {
  for (const std::string name : {"a-b", "a + b", "old.id", "@id", "order", "7", "it's", "IF(x)", "a#"}) {
    insert_into(int_table("orders", {0}, {"id", name, "b"}));
    EXPECT_THAT(bodies(kEvent + fmt::format(R"(fields = {{ x = "{0}", y = "`{0}`", z = "{0} | text" }})", name)),
                ElementsAre(R"({"x":2,"y":2,"z":"2"})"))
        << name;
    use(fmt::format("{}fields = '*'\nkey = \"{{{}}}!\"", kEvent, name));
    EXPECT_THAT(parts([](const sinks::Message& message) { return message.key.bytes; }), ElementsAre("2!")) << name;
  }
  insert_into(orders);
  EXPECT_THAT(
      bodies(kEvent + R"x(fields = { a = "'x' = 'x'", b = "('x' = 'x')", c = "*", d = "* | own_names" })x"),
      ElementsAre(
          R"({"a":"x' = 'x","b":true,"c":{"id":1,"status":2,"userId":3},"d":{"id":1,"status":2,"user_id":3}})"));
}

TEST_F(RuleExpressions, WhatTheServerWouldRefuseIsUnsendable) {
  transaction.add(orders, kNone, Ints{1, 2000000000, 0});
  transaction.add(orders, kNone, Ints{2, 1, 0});
  for (const char* keys :
       {"fields = '*'\nwhen = 'status * status * status > 0'", "fields = { a = 'status * status * status' }"}) {
    use(kEvent + keys);
    const Output output = render();
    ASSERT_EQ(output.outcomes.size(), 2);
    ASSERT_EQ(output.outcomes[0].kind, Outcome::Kind::unsendable);
    EXPECT_THAT(output.outcomes[0].why->what(), Not(HasSubstr("2000000000")));
    EXPECT_EQ(output.outcomes[1].kind, Outcome::Kind::sent);
  }
}

TEST_F(RuleExpressions, ErrorsNameTheLineAndTheFix) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"when = 'statsu > 1'", "did you mean `status`?"},
      {"when = 'new.status = 1'", "write status for the row's value"},
      {"when = '@id IS NULL'", "@id is not known here"},
      {"when = 7", "must be a table or an expression"},
      {"when = 'old.status = 1'", "which an insert does not have"},
      {"changed = 'status'", "which an insert does not have"},
      {"changed = 'status'\non = 'update'\nsnapshot = true", "which a snapshot does not have"},
      {"when = 'old.id = 1'\non = 'update'\nresend = { where = '1' }", "which a resend does not have"},
      {"changed = 'state'\non = 'update'", "has no column `state`"},
      {"id = '{@id}'", "`id` cannot name @id"},
      {"key = '{@tabel}'", "did you mean `@table`?"},
      {"key = '{CONCTA(id)}'", "CONCAT"},
      {"renamed = { 'shop.orders.a' = 'b' }", "without its table"}};
  for (const auto& [keys, text] : cases)
    EXPECT_THAT(invalid(fmt::format("{}fields = '*'\n{}", kEvent, keys)),
                AllOf(HasSubstr("c.toml:11"), HasSubstr(text)))
        << keys;
}

TEST_F(RuleExpressions, ARuleFollowsRenamesUntilItsColumnIsDropped) {
  use(kEvent + "when = 'status = 2'\nfields = { s = 'status', t = 'status + 1' }");
  const Strings body = {R"({"s":2,"t":3})"};
  rename("status", "State");
  rename("state", "phase");
  for (const char* name : {"status", "State", "phase"}) {
    insert_into(int_table("orders", {0}, {"id", name, "user_id"}));
    EXPECT_EQ(bodies(), body) << name;
  }
  insert_into(int_table("orders", {0}, {"id", "phase", "state"}));
  EXPECT_THAT(stop(), HasSubstr("has no column `status`")) << "either could be it";
  insert_into(int_table("orders_2", {0}, {"id", "phase", "user_id"}));
  EXPECT_THAT(stop(), HasSubstr("has no column `status`")) << "another table's rename says nothing";
  follow({.successions = {{binlog::TableName{"shop", "orders"}, binlog::TableName{"shop", "orders_2"}}}});
  EXPECT_EQ(bodies(), body);

  follow({.schemas = {{{"shop", "orders_2"}}},
          .alteration = std::make_shared<const binlog::TableEdit>(binlog::TableEdit{.dropped_columns = {"phase"}})});
  EXPECT_THAT(stop(), HasSubstr("has no column `status`")) << "a new column has its name";
  EXPECT_EQ(
      bodies(kEvent +
             "renamed = { status = 'phase' }\nwhen = { status = 2 }\nfields = { s = 'status', t = 'status + 1' }"),
      body);
}

TEST_F(RuleExpressions, AMaskAndAListFollowTheirColumns) {
  const auto after = [&] {
    const std::string body = bodies().at(0);
    return body.substr(23, body.find(R"(,"source")") - 23);
  };
  use(kChanges + "replace = { 'shop.orders.status' = 'status * 10' }\ncolumns = { 'shop.orders' = ['id', 'status'] }");
  insert_into(orders);
  EXPECT_EQ(after(), R"({"id":1,"status":20})");
  rename("status", "state");
  insert_into(int_table("orders", {0}, {"id", "state", "added"}));
  EXPECT_EQ(after(), R"({"id":1,"state":20})");
  follow({.successions = {{binlog::TableName{"shop", "orders"}, binlog::TableName{"shop", "sales"}}}});
  insert_into(int_table("sales", {0}, {"id", "state", "added"}));
  EXPECT_EQ(after(), R"({"id":1,"state":20})");

  use(kChanges + "replace = { 'shop.orders.status' = 'status * 10' }");
  insert_into(int_table("orders", {0}, {"id", "state", "status"}));
  EXPECT_EQ(after(), R"({"id":1,"state":20,"status":30})");
  use(kChanges + "replace = { 'shop.*.note' = \"'***'\" }\nrenamed = { note = 'user_id' }");
  insert_into(orders);
  EXPECT_EQ(after(), R"({"id":1,"status":2,"user_id":"***"})");
}

TEST_F(RuleExpressions, ChangesRefuseWhatWouldLeak) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"replace = { 'shop.orders.id' = 'id + 1' }", "it is part of the key"},
      {"columns = { 'shop.orders' = ['status'] }", "it is part of the key"},
      {"columns = { 'shop.order' = ['id'] }", "did you mean `shop.orders`?"},
      {"columns = { 'shop.orders' = ['id', 'state'] }", "has no column `state`"},
      {"replace = { 'shop.order.status' = 0 }", "did you mean `shop.orders.status`?"},
      {"replace = { 'shop.*.statsu' = 0 }", "did you mean `status`?"},
      {"replace = { 'orders.status' = 0 }", "is not DATABASE.TABLE.COLUMN"},
      {"replace = { 'shop.orders.status' = 'old.status' }", "is not known here"},
      {"topic = 'x.{status}'", "can name only"}};
  for (const auto& [keys, text] : cases) EXPECT_THAT(invalid(kChanges + keys), HasSubstr(text)) << keys;
}

TEST_F(RuleExpressions, NoIdCanBeGuessedBackToAHiddenValue) {
  use(kChanges + "replace = { 'shop.orders.status' = 0 }");
  EXPECT_EQ(ids(scanned(0, "1")), ids(scanned(0, "2")));

  const auto id_under = [&](const char* secret, const std::string& keys) {
    id_secret = secret;
    use(kEvent + "fields = '*'\n" + keys);
    return ids(scanned(0, "1"));
  };
  EXPECT_NE(id_under("a", "exclude = 'id'\nkey = ''"), id_under("b", "exclude = 'id'\nkey = ''"));
  for (const char* shown : {"", "exclude = 'id'", "exclude = 'id'\nkey = 'k{id}'"})
    EXPECT_EQ(id_under("a", shown), id_under("b", shown)) << shown;
}

TEST_F(RuleExpressions, AnExchangeShowsAnExcludedKeyOnlyWhereItIsSent) {
  const auto hidden_on = [&](const char* sink, const char* exchange) {
    const Config config =
        load_text(fmt::format("name = 'n'\nsource.url = 'mysql://u@h'\nsink.url = '{}'\n{}fields = '*'\nexclude = "
                              "'id'\nkey = ''\nexchange = '{}'",
                              sink, kEvent, exchange));
    return hidden_key_columns(RuleTable({&config, std::make_shared<const Aliases>()}, config.rules.at(0), *orders));
  };
  EXPECT_THAT(hidden_on("amqp://u:p@broker/v", "e{id}"), testing::IsEmpty());
  EXPECT_THAT(hidden_on("amqp://u:p@broker/v", "e{status}"), ElementsAre(0));
  EXPECT_THAT(hidden_on("kafka://broker", "e{id}"), ElementsAre(0));
}

TEST_F(RuleExpressions, ShardsShareATopicByTheirLogicalTable) {
  for (const char* table : {"t_order_7", "t_order_item_7", "t_order_7_bak", "t_order_", "t_order_99", "t_order_#"})
    transaction.add(int_table(table), kNone, Ints{1, 2, 3});
  use("[[changes]]\ntables = ['shop.t_order_#']\nexcept = 'shop.t_order_99'\ntopic = "
      "'{UPPER(@database)}.{@logical_table}'");
  EXPECT_THAT(parts([](const sinks::Message& message) { return message.topic; }),
              ElementsAre("SHOP.t_order", "SHOP.t_order"));
}

TEST(TablePatterns, PairShardsAndDropTheirNumbers) {
  using binlog::TablePattern;
  EXPECT_EQ((TablePattern{"db#", "o_#_*"}).partner({"db3", "o_12_eu"}, {"db#", "i_#_*"}, false).text(), "db3.i_12_eu");
  EXPECT_EQ((TablePattern{"d", "o_*"}).partner({"d", "o_12"}, {"d", "i_#"}, false).text(), "d.i_12");
  EXPECT_EQ((TablePattern{"d", "o#_*"}).partner({"d", "o#_x"}, {"d", "i_*"}, false).text(), "d.i_x");
  const std::vector<std::array<std::string, 3>> cases = {
      {"t_#_log", "t_3_log", "t_log"}, {"t#", "t007", "t"}, {"#_t", "3_t", "t"},
      {"t_#_#", "t_2025_3", "t"},      {"*", "t_3", "t"},   {"*", "md5", "md5"}};
  for (const auto& [pattern, table, logical] : cases)
    EXPECT_EQ((TablePattern{"d", pattern}).logical_table({"d", table}, false), logical);
  EXPECT_FALSE((TablePattern{"d", std::string(30, '#') + 'x'}).matches({"d", std::string(64, '1')}, false));
}

}  // namespace
}  // namespace connector

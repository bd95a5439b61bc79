// Rules that share a kind, a type, a topic and a table keep their own marks, scans and ids.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

TEST(SharedIdentity, EachRuleKeepsItsPendingMarksThroughAnEdit) {
  Shop shop(shared_mysql());
  const std::string outbox = outbox_in(shop);
  shop.sql({"ALTER TABLE outbox ADD status INT DEFAULT 0", "GRANT UPDATE, DELETE ON " + shop.database() + ".* TO cdc"});
  const std::string logs = outbox + "when = { aggregatetype = 'Log' }\nmark_sent = 'delete'\n";
  const std::string orders =
      outbox + "when = { aggregatetype = 'Order' }\nmark_sent = { from = { status = 0 }, set = { status = 1 } }\n";
  const std::string audits = outbox + "when = { aggregatetype = 'Audit' }\nmark_sent = 'delete'\n";
  const auto insert = [&] {
    shop.sql({"DELETE FROM outbox",
              "INSERT INTO outbox (id, aggregatetype, aggregateid, type, payload) VALUES "
              "('log', 'Log', '1', 'A', '1'), ('order', 'Order', '1', 'A', '2')"});
  };
  const auto rows = [&] { return shop.value("SELECT GROUP_CONCAT(id, '=', status ORDER BY id) FROM outbox"); };
  const auto started = [&](Connector& connector) {
    connector.catch_up();
    insert();
  };

  Connector unbroken({.source = shop.server().url(), .rules = logs + orders});
  started(unbroken);
  unbroken.catch_up();
  ASSERT_EQ(rows(), "order=1");

  struct Edit {
    std::string rules, rows;
  };
  const std::vector<Edit> edits{{orders + logs, "order=1"},
                                {audits + logs + orders, "order=1"},
                                {orders + "name = 'a'\n" + logs + "name = 'b'\n", "order=1"},
                                {orders, "log=0,order=1"},
                                {logs, "order=0"}};
  for (const Edit& edit : edits) {
    SCOPED_TRACE(edit.rules);
    Connector connector({.source = shop.server().url(), .rules = logs + orders});
    started(connector);
    connector.kill_at(Step::stored);
    ASSERT_EQ(rows(), "log=0,order=0") << "the kill came after the marks";
    connector.config.rules = edit.rules;
    connector.catch_up();
    EXPECT_EQ(rows(), edit.rows);
    EXPECT_THAT(headers(connector.messages(), "id"), ElementsAre("log", "order"));
  }
}

// Orders whose id leaves `remainder` when it is divided by 3.
std::string third(const Shop& shop, int remainder, const std::string& keys) {
  return event_on(shop.orders(), fmt::format("fields = {{}}\nwhen = {{ total = {} }}\n{}", remainder, keys));
}

TEST(SharedIdentity, EachRuleScansOnceThroughEdits) {
  Shop shop(shared_mysql());
  fill(shop, "orders (id, total)", "i, i % 3", 1500);
  const auto rule = [&](int remainder) { return third(shop, remainder, "snapshot = true"); };
  Connector connector({.source = shop.server().url()});
  Strings wanted;
  const auto expect_after = [&](const std::string& rules, std::initializer_list<int> new_remainders) {
    SCOPED_TRACE(rules);
    for (const int remainder : new_remainders) {
      for (int id = remainder == 0 ? 3 : remainder; id <= 1500; id += 3) wanted.push_back(std::to_string(id));
    }
    connector.config.rules = rules;
    connector.catch_up();
    expect_each_once(keys(connector.messages()), wanted);
  };
  expect_after(rule(0) + rule(1), {0, 1});
  expect_after(rule(1) + rule(0), {});
  expect_after(rule(1), {});
  expect_after(rule(2) + rule(1), {2});
  expect_after(rule(2) + "name = 'two'\n" + rule(1) + "name = 'one'\n", {});
}

TEST(SharedIdentity, AScanGoesOnWithItsOwnRuleAfterAReordering) {
  Shop shop(shared_gtid_mysql());
  fill(shop, "orders (id, total)", "i, i % 3", 1500);
  Barrier barrier(shop);
  const auto rule = [&](int remainder) { return third(shop, remainder, barrier.snapshot("id = 1000")); };
  Connector connector({.source = shop.server().url(), .rules = rule(0) + rule(1) + rule(2)});
  connector.kill_at(Step::stored);
  barrier.lift();
  connector.config.rules = rule(2) + rule(1) + rule(0);
  connector.catch_up();
  expect_each_once(keys(connector.messages()), numbers(1, 1500));
}

TEST(SharedIdentity, EachRuleKeepsItsIdsAndTheFirstHasThoseOfARuleAlone) {
  // Ids are made from the transaction, or with `resend` from the row.
  for (const std::string keys : {"", "resend = { where = 'FALSE' }"}) {
    SCOPED_TRACE(keys);
    Shop shop(shared_gtid_mysql());
    shop.sql("GRANT UPDATE ON " + shop.orders() + " TO cdc");
    const auto rule = [&](int n) { return event_on(shop.orders(), fmt::format("fields = {{ n = {} }}\n{}", n, keys)); };
    Connector connector({.source = shop.server().url(), .rules = rule(1)});
    connector.catch_up();
    const std::string start = connector.offset();
    shop.place(1);
    connector.catch_up();
    using Ids = std::map<std::string, std::string>;
    const auto ids_by_rule = [&](const std::string& rules) {
      connector.config.rules = rules;
      connector.catch_up();
      Ids ids;
      for (const Message& m : parse_lines(connector.command("replay", {"--from", start, "--sink", "stdout:"}).out)) {
        ids[m.at("/n")] = m.headers.at("id");
      }
      return ids;
    };

    const Ids both = ids_by_rule(rule(2) + rule(1));
    ASSERT_EQ(both.size(), 2);
    EXPECT_EQ(both.at("1"), connector.messages().at(0).headers.at("id"));
    ASSERT_NE(both.at("2"), both.at("1"));
    EXPECT_EQ(ids_by_rule(rule(1) + rule(2)), both) << "after a reordering";
    EXPECT_EQ(ids_by_rule(rule(2) + "name = 'a'\n" + rule(1) + "name = 'b'\n"), both) << "after naming them";
    EXPECT_EQ(ids_by_rule(rule(2)), (Ids{{"2", both.at("2")}})) << "after the first was removed";
  }
}

TEST(SharedIdentity, TwoRulesCannotHaveOneName) {
  const Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(),
                       .rules = shop.order_created() + "name = 'twin'\n" + shop.changes() + "name = 'twin'"});
  expect_error(connector.run({"--to", "now"}), 2, {"config.toml:", "twin"});
}

TEST(SharedIdentity, IdsThatAreMadeFromARowDifferBetweenShards) {
  Shop shop(shared_mysql());
  shop.sql(
      {"INSERT INTO orders (id, status) VALUES (1, '{}'), (2, 'bad')", "GRANT UPDATE ON " + shop.orders() + " TO cdc"});
  for (const std::string reader : {"snapshot = true", "resend = { where = 'TRUE' }"}) {
    SCOPED_TRACE(reader);
    // Of a message and of a dead letter.
    const auto ids_under = [&](const std::string& name) {
      Connector connector({.source = shop.server().url(),
                           .rules = event_on(shop.orders(), "fields = { doc = 'status | json' }\n" + reader),
                           .sink_keys = "dead_letter = 'dead'",
                           .name = name});
      connector.catch_up();
      return headers(connector.messages(), "id");
    };
    const Strings east = ids_under(shop.database() + "_east");
    ASSERT_EQ(east.size(), 2);
    EXPECT_THAT(ids_under(shop.database() + "_west"), ElementsAre(Not(east[0]), Not(east[1])));
    EXPECT_EQ(ids_under(shop.database() + "_east"), east);
  }
}

}  // namespace

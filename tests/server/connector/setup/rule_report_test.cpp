// What `check` and `run` say of the rules, and of the tables that they match.

#include <regex>

#include "tests/server/connector/common.h"
#include "tests/server/tail.h"

namespace {

using namespace support;

// The first group of each match, with `shop` for the test's own database.
Strings said(const std::string& text, const Shop& shop, const std::string& pattern) {
  const std::string plain = std::regex_replace(text, std::regex(shop.database()), "shop");
  const std::regex wanted(pattern);
  Strings found;
  for (std::sregex_iterator it(plain.begin(), plain.end(), wanted), end; it != end; ++it) found.push_back(it->str(1));
  return found;
}

std::string checked(const Shop& shop, const std::string& rules, int exit_code = 0) {
  const Outcome outcome = Connector({.source = shop.server().url(), .rules = rules}).command("check");
  EXPECT_EQ(outcome.exit_code, exit_code) << outcome.out << outcome.log;
  return outcome.out;
}

TEST(Check, SaysWhenEachRuleFires) {
  Shop shop(shared_mysql());
  shop.sql({"ALTER TABLE orders ADD tries INT", "GRANT UPDATE ON " + shop.orders() + " TO cdc"});
  shop.place(1);
  const std::vector<std::pair<std::string, std::string>> events{
      {"", "E fires when a row is inserted, for shop.orders"},
      {"name = 'paid'\non = 'update'\nwhen = { status = 'paid' }",
       "paid fires when an update makes `status = 'paid'` true, for shop.orders"},
      {"on = ['insert', 'update', 'delete']\nwhen = '''total > 1000\n  AND id > 0'''",
       "E fires when a row with `total > 1000 AND id > 0` is inserted, when an update makes `total > 1000 AND id > 0` "
       "true or when a row with `total > 1000 AND id > 0` is deleted, for shop.orders"},
      {"on = 'update'\nwas = 'total = 0'", "E fires when a row with `total = 0` is updated, for shop.orders"},
      {"on = 'update'\nchanged = ['status', 'total']\nwhen = 'total > 5'",
       "E fires when an update changes `status` or `total` and `total > 5` holds, for shop.orders"},
      {"on = 'update'\nwhen = 'total > old.total'\nwas = { id = [1, 2], tries = [0, { null = true }] }",
       "E fires when `total > old.total` holds for an update of a row with `id IN (1, 2) AND (tries = 0 OR tries IS "
       "NULL)`, for shop.orders"},
      {"when = 'id < 2'\nsnapshot = 'total = 0'\nresend = { where = 'id = 1', every = '30s', count = 'tries', limit = "
       "1 }",
       "E fires when a row with `id < 2` is inserted, for shop.orders; a snapshot sends a row with `total = 0` and `id "
       "< "
       "2` once if it is there already; a row with `id = 1` and `id < 2` is resent every 30 s, at most 1 time"}};
  std::string rules = changes_of(shop.orders(), "snapshot = false");
  Strings wanted{"[[changes]] sends every insert, update and delete, for shop.orders"};
  for (const auto& [keys, words] : events) {
    rules += event_on(shop.orders(), "fields = '*'\n" + keys);
    wanted.push_back(words);
  }
  const std::string out = checked(shop, rules);
  EXPECT_THAT(said(out, shop, R"(note: \S+ (.*, for .*))"), testing::UnorderedElementsAreArray(wanted));
  EXPECT_THAT(said(out, shop, R"((\w+ \w+ 1 (row|table)\w*))"),
              ElementsAre("fit the 1 table", "would send 1 row", "would send 1 row"));
}

TEST(Check, NamesTheTablesOfAPatternAndWarnsOfStrays) {
  Shop shop(shared_mysql());
  for (const char* shard : {"0", "1", "2", "3", "0_bak"})
    shop.sql(fmt::format("CREATE TABLE t_order_{} LIKE orders", shard));
  // A shard in mid-migration is no stray.
  shop.sql("ALTER TABLE t_order_2 RENAME COLUMN total TO amount");
  for (const char* shard : {"0", "1"})
    shop.sql(fmt::format("CREATE TABLE t_order_item_{} (id INT PRIMARY KEY, order_id INT, sku INT)", shard));
  const auto table = [&](const char* name) { return shop.database() + '.' + name; };
  const auto tables = [&](const std::string& out) { return said(out, shop, R"(note: .*, for ([^;\n]*))"); };
  const auto warnings = [&](const std::string& out) {
    return said(out, shop, R"(warning: \S+ (.*few columns.*\n.*))");
  };
  const std::string fields = "fields = { id = 'id' }\n";

  std::string out = checked(shop, event_on(table("t_order_*"), fields));
  EXPECT_THAT(tables(out), ElementsAre("shop.t_order_0 … shop.t_order_3, shop.t_order_0_bak, shop.t_order_item_0 and "
                                       "shop.t_order_item_1"));
  const Strings of_event = warnings(out);
  EXPECT_THAT(of_event, ElementsAre("shop.t_order_* matches tables that share few columns: shop.t_order_item_0 and "
                                    "shop.t_order_item_1 are not like shop.t_order_0\n    fix: write shop.t_order_#, "
                                    "where # is a run of digits, or add except = [\"shop.t_order_item_#\"]"));
  // It also explains why a column is missing.
  EXPECT_EQ(warnings(checked(shop, event_on(table("t_order_*"), "fields = { status = 'status' }"), 1)), of_event);

  out = checked(shop, event_on(table("t_order_#"), fields) +
                          event_on(table("t_order_*"), fields + "except = ['" + table("t_order_item_#") + "']") +
                          changes_of(table("t_*")));
  EXPECT_THAT(tables(out), testing::IsSupersetOf({"shop.t_order_0 … shop.t_order_3",
                                                  "shop.t_order_0 … shop.t_order_3 and shop.t_order_0_bak"}));
  EXPECT_THAT(warnings(out), IsEmpty());

  EXPECT_THAT(
      warnings(checked(shop, changes_of(table("t_*"), "topic = 'all'"))),
      ElementsAre("shop.t_* matches tables that share few columns, and gives them one topic: "
                  "shop.t_order_item_0 and shop.t_order_item_1 are not like shop.t_order_0\n    fix: add except "
                  "= [\"shop.t_order_item_#\"]"));
}

TEST(Run, LogsEachTableThatStartsToMatchOnce) {
  Shop shop(shared_gtid_mysql());
  for (const char* table : {"t_0", "t_3", "staged"}) shop.sql(fmt::format("CREATE TABLE {} LIKE orders", table));
  const std::string url = account_with(shop.server(), {fmt::format("SELECT ON {}.t_0", shop.database())});
  const std::string user = url.substr(url.find("//") + 2, url.find('@') - url.find("//") - 2);
  Connector connector({.source = url, .rules = event_on(shop.database() + ".t_#", "fields = { id = 'id' }")});
  connector.start();
  shop.sql({"CREATE TABLE t_1 LIKE orders", "CREATE TABLE t_1_bak LIKE orders", "RENAME TABLE staged TO t_2",
            "GRANT SELECT ON t_3 TO " + user});
  for (int id = 0; id < 8; ++id) {
    shop.sql(fmt::format("INSERT INTO t_{} (id) VALUES ({})", id % 4, id));
    if (id == 3) shop.sql("ALTER TABLE t_3 ADD note TEXT");
  }
  EXPECT_EQ(keys(connector.wait_for(8)), numbers(0, 7));
  EXPECT_THAT(
      said(connector.log(), shop, R"(config.toml:\d+: (.* starts to match .*))"),
      ElementsAre("shop.t_1 starts to match this rule: it was created",
                  "shop.t_2 starts to match this rule: it was renamed from shop.staged",
                  "shop.t_3 starts to match this rule: the log has rows of it, and the account did not see it at "
                  "the start"));
}

}  // namespace

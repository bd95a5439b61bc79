// A name goes on from a checkpoint of format 1, with nothing lost or repeated.

#include <filesystem>

#include "binlog/schema/history.h"
#include "sinks/record.h"
#include "tests/server/connector/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(FormatOne);

// These write format 1 by hand, and must never follow a change in the product.
struct Head {
  std::string published;
  std::string resume = published;
  Strings scans;
  Strings marks;
};

void store(const Connector& connector, MySql& server, const Head& head) {
  const std::string text = fmt::format(
      R"({{"marks":[{}],"partial":[],"published":"{}","resume":"{}","scans":[{}],"server_uuid":"{}","version":1}})",
      fmt::join(head.marks, ","), head.published, head.resume, fmt::join(head.scans, ","),
      server.value("SELECT @@server_uuid"));
  const std::string attachment = binlog::SchemaHistory().encode();
  const std::filesystem::path directory = connector.file() + ".checkpoint";
  std::filesystem::create_directories(directory);
  write_file(connector.file(), "");
  write_file(directory / "attachment-1", attachment);
  // The sequence, the owner, the file's length and checksum, and the attachment's number and checksum.
  const sinks::Record record{
      {1, sinks::checksum(connector.config.name), 0, sinks::checksum(""), 1, sinks::checksum(attachment)}, text};
  write_file(directory / "head-1", record.encode());
}

// `at` is empty once the scan is done.
std::string scan(const std::string& rule, const Shop& shop, const std::string& tables, const std::string& at = "") {
  return fmt::format(R"({{{}"condition":"","exclude":[],"include":[["{}","{}"]],"rule":"{}"}})", at, shop.database(),
                     tables, rule);
}

std::string at(const Shop& shop, const std::string& table, const Strings& key, const Strings& after,
               const Strings& last) {
  const auto bytes = [](const Strings& cells) {
    Strings lists;
    lists.reserve(cells.size());
    for (const std::string& cell : cells) {
      lists.push_back(fmt::format("[{}]", fmt::join(std::vector<int>(cell.begin(), cell.end()), ",")));
    }
    return fmt::format("[{}]", fmt::join(lists, ","));
  };
  return fmt::format(R"("at":{{"after":{},"database":"{}","key":["{}"],"last":{},"table":"{}"}},)", bytes(after),
                     shop.database(), fmt::join(key, "\",\""), bytes(last), table);
}

std::string marks(const std::string& rule, const Shop& shop, const Strings& ids) {
  return fmt::format(
      R"({{"database":"{}","expected":[],"key":["id"],"resent":false,"rows":["{}"],"rule":"{}","table":"orders"}})",
      shop.database(), fmt::join(ids, "\",\""), rule);
}

// The second run starts from what the first has stored.
Messages run_twice(Connector& connector) {
  connector.catch_up();
  connector.catch_up();
  return connector.messages();
}

const std::string kEvent = "event E e";
const std::string kBackfill = "fields = {}\nsnapshot = true";

TEST_P(FormatOne, AnEventsSnapshotGoesOnAndLeavesOutWhatTheStreamHasSent) {
  Shop shop(shared());
  fill(shop, "orders (id)", "10 * i", 200);
  const std::string began = end_of_log(shared());
  shop.place(1501);
  const std::string published = end_of_log(shared());
  shop.place(1);
  shop.place(1601);
  Connector connector({.source = shop.server().url(), .rules = event_on(shop.orders(), kBackfill)});
  store(connector, shared(),
        {published, began, {scan(kEvent, shop, "orders", at(shop, "orders", {"id"}, {"640"}, {"2000"}))}});

  Strings wanted{"1", "1601"};
  for (int id = 650; id <= 2000; id += 10) wanted.push_back(std::to_string(id));
  expect_each_once(keys(run_twice(connector)), wanted);
}

TEST_P(FormatOne, ASnapshotOfChangesGoesOnInItsTableAndThenTakesTheLaterOnes) {
  Shop shop(shared());
  shop.place_together(1, 200);
  shop.sql({"CREATE TABLE a_done (id INT PRIMARY KEY)", "INSERT INTO a_done VALUES (-1)",
            "CREATE TABLE z_later (id INT PRIMARY KEY)", "INSERT INTO z_later VALUES (201)"});
  Connector connector({.source = shop.server().url(), .rules = changes_of(shop.database() + ".*")});
  store(connector, shared(),
        {.published = end_of_log(shared()),
         .scans = {scan("changes", shop, "*", at(shop, "orders", {"id"}, {"64"}, {"200"}))}});
  EXPECT_EQ(values_at(run_twice(connector), "/after/id"), numbers(65, 201));
}

// Format 1 went up by every column, whatever the order of the index.
TEST_P(FormatOne, AScanByAKeyWithADescendingPartGoesOn) {
  Shop shop(shared());
  shop.sql("CREATE TABLE pairs (a INT, b INT, n INT, PRIMARY KEY (a, b DESC))");
  fill(shop, "pairs", "i DIV 100, i % 100, i", 399);
  const std::string table = shop.database() + ".pairs";
  for (const std::string& rule : Strings{"changes", kEvent}) {
    SCOPED_TRACE(rule);
    Connector connector(
        {.source = shop.server().url(),
         .rules = rule == kEvent ? event_on(table, "fields = { after = '*' }\nsnapshot = true") : changes_of(table)});
    store(connector, shared(),
          {.published = end_of_log(shared()),
           .scans = {scan(rule, shop, "pairs", at(shop, "pairs", {"a", "b"}, {"1", "30"}, {"3", "99"}))}});
    expect_each_once(values_at(run_twice(connector), "/after/n"), numbers(131, 399));
  }
}

TEST_P(FormatOne, FinishedScansAreNotRepeatedAndPendingMarksAreMade) {
  Shop shop(shared());
  shop.place_together(1, 3);
  shop.sql({"GRANT UPDATE ON " + shop.orders() + " TO cdc", "CREATE TABLE items (id INT PRIMARY KEY)",
            "INSERT INTO items VALUES (1)"});
  Connector connector(
      {.source = shop.server().url(),
       .rules = event_on(shop.orders(), kBackfill + "\nmark_sent = { from = { total = 0 }, set = { total = 1 } }") +
                changes_of(shop.database() + ".items")});
  store(connector, shared(),
        {.published = end_of_log(shared()),
         .scans = {scan(kEvent, shop, "orders"), scan("changes", shop, "items")},
         .marks = {marks(kEvent, shop, {"1", "3"})}});
  shop.place(4);
  shop.sql("INSERT INTO items VALUES (2)");
  EXPECT_THAT(keys(run_twice(connector)), ElementsAre("4", R"({"id":2})"));
  EXPECT_EQ(shop.value("SELECT GROUP_CONCAT(id ORDER BY id) FROM orders WHERE total = 1"), "1,3,4");
}

// Format 1 does not say which of the two rules has sent the row.
TEST(FormatOneRules, AMarkThatTwoRulesCouldHaveLeftDeletesNothing) {
  Shop shop(shared_mysql());
  shop.sql("GRANT UPDATE, DELETE ON " + shop.orders() + " TO cdc");
  const std::string deletes = event_on(shop.orders(), "fields = {}\nwhen = { status = 'log' }\nmark_sent = 'delete'");
  const std::string updates =
      event_on(shop.orders(),
               "fields = {}\nwhen = { status = 'new' }\nmark_sent = { from = { total = 0 }, set = { total = 1 } }");
  for (const std::string& rules : {deletes + updates, updates + deletes}) {
    SCOPED_TRACE(rules);
    shop.sql({"DELETE FROM orders", "INSERT INTO orders (id) VALUES (1)"});
    Connector connector({.source = shop.server().url(), .rules = rules});
    store(connector, shop.server(),
          {.published = shop.server().file_position(), .marks = {marks(kEvent, shop, {"1"})}});
    EXPECT_THAT(run_twice(connector), IsEmpty());
    EXPECT_EQ(shop.value("SELECT COUNT(*) FROM orders"), "1");
  }
}

TEST(FormatOneRules, IdsThatAreMadeFromARowStayThoseOfTheRelease) {
  MySql& server = shared_mysql();
  // The ids are hashed from the table's name.
  server.sql({"DROP DATABASE IF EXISTS format_one", "CREATE DATABASE format_one",
              "CREATE TABLE format_one.t (id INT PRIMARY KEY, doc TEXT)", "GRANT UPDATE ON format_one.t TO cdc",
              "INSERT INTO format_one.t VALUES (1, '{}'), (2, 'bad')"});
  const std::string rule = event_on("format_one.t", "fields = { doc = 'doc | json' }");
  Connector connector({.source = server.url(), .rules = rule + "snapshot = true", .sink_keys = "dead_letter = 'dead'"});
  store(connector, server, {server.file_position()});
  connector.catch_up();
  connector.config.rules = rule + "resend = { where = 'TRUE' }";
  server.sql("INSERT INTO format_one.t VALUES (3, '{}')");
  connector.catch_up();

  Strings sent;
  for (const Message& message : connector.messages()) sent.push_back(message.key + ' ' + message.headers.at("id"));
  const std::string first = "1 267ff38b-5781-8fa3-a23a-dca49ee5c727";
  const std::string dead_letter = R"({"id":2} f47cfe76-0faf-8810-9206-dead7d136280)";
  const std::string third = "3 439ef689-a337-8fed-a148-f16b3241e93d";
  // The snapshot, the stream, and the resend.
  expect_each_once(sent, Strings{first, dead_letter} + Strings{third} + Strings{first, dead_letter, third});
}

}  // namespace

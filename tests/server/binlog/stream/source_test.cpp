// Servers whose log does not hold what the rules ask for, or the names of its columns.

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Sources);

std::string all_columns(const Shop& shop) {
  return fmt::format("[[event]]\ntype = \"Created\"\ntable = \"{}\"\ntopic = \"t\"\nfields = \"*\"\n", shop.orders());
}

TEST_P(Sources, AReplicaThatDoesNotLogWhatItAppliesIsRefused) {
  MySql primary(flags());
  const Shop shop(primary);
  MySql replica(flags() + Strings{"--log-replica-updates=OFF"});
  replica.replicate_from(primary);
  replica.catch_up_with(primary);
  expect_fault(Connector({.source = replica.url(), .rules = shop.order_created()}).run(), {"log_replica_updates"});
}

TEST(LogFilters, BinlogDoDbThatHidesACapturedDatabaseIsRefused) {
  MySql mysql({"--binlog-do-db=billing"});
  const Shop shop(mysql);
  expect_fault(Connector(orders_to_file(shop)).run(), {"binlog-do-db", shop.database()});
}

TEST(LogFilters, BinlogIgnoreDbIsRefusedOnlyForACapturedDatabase) {
  MySql mysql({"--binlog-ignore-db=hidden"});
  Shop shop(mysql);
  shop.sql({"CREATE DATABASE hidden", "CREATE TABLE hidden.orders LIKE orders"});
  const std::string rules = "[[changes]]\ntables = [\"hidden.orders\"]\nsnapshot = false";
  expect_fault(Connector({.source = mysql.url(), .rules = rules}).run(), {"binlog-ignore-db", "hidden"});

  Connector connector(orders_to_file(shop));
  connector.start();
  shop.place(1);
  EXPECT_THAT(keys(connector.wait_for(1)), ElementsAre("1"));
}

TEST(LogFilters, AServerWithNoLogIsRefused) {
  MySql mysql({"--skip-log-bin"});
  const Shop shop(mysql);
  expect_fault(Connector(orders_to_file(shop)).run(), {"log_bin"});
}

// Under MINIMAL metadata, two INT columns that swap places leave the same table map.
constexpr std::string_view kAddColumns = "ALTER TABLE orders DROP status, DROP total, ADD buyer INT, ADD seller INT";
constexpr std::string_view kSwapColumns = "ALTER TABLE orders MODIFY seller INT AFTER id";

TEST(ColumnNames, ARowKeepsTheNamesItHadBeforeAnAlterDuringDowntime) {
  Shop shop(shared_mysql());
  shop.sql(kAddColumns);
  Connector connector({.source = shop.server().url(), .rules = all_columns(shop)});
  connector.catch_up();
  shop.sql({"INSERT INTO orders (id, buyer, seller) VALUES (1, 10, 20)", kSwapColumns,
            "INSERT INTO orders (id, buyer, seller) VALUES (2, 10, 20)"});
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()),
              ElementsAre(R"({"id":1,"buyer":10,"seller":20})", R"({"id":2,"seller":20,"buyer":10})"));
}

TEST(ColumnNames, TheCatalogueCountsOnlyIfNoLaterDdlNamesTheTable) {
  MySql mysql;
  Shop shop(mysql);
  shop.sql(kAddColumns);
  mysql.purge_logs();
  const Config config{.source = mysql.url(), .rules = all_columns(shop), .source_keys = start_at("earliest")};

  shop.sql({"INSERT INTO orders (id, buyer, seller) VALUES (1, 10, 20)", "CREATE TABLE other (id INT)",
            "ALTER TABLE other ADD note TEXT"});
  Connector before(config);
  before.catch_up();
  EXPECT_THAT(values(before.messages()), ElementsAre(R"({"id":1,"buyer":10,"seller":20})"));

  shop.sql(kSwapColumns);
  Connector after(config);
  expect_fault(after.run(), {"orders"});
  EXPECT_THAT(after.messages(), IsEmpty());
}

}  // namespace

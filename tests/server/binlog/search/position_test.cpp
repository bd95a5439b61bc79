// Where the stream starts, resumes and refuses to go on.

#include <fstream>

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Positions);

std::string time_on(MySql& server) { return server.value("SELECT DATE_FORMAT(NOW(6), '%Y-%m-%dT%H:%i:%s.%fZ')"); }

Outcome tail(const Shop& shop, const std::string& from, const std::string& to) {
  return Process(aftercommit({"tail", shop.server().url(), "--table", shop.orders(), "--from", from, "--to", to}))
      .wait();
}

Strings orders_between(const Shop& shop, const std::string& from, const std::string& to) {
  const Outcome outcome = tail(shop, from, to);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  return values_at(parse_lines(outcome.out), "/after/id");
}

TEST_P(Positions, EveryFormNamesTheSamePlace) {
  MySql mysql(flags());
  Shop shop(mysql);
  const auto forms_of_here = [&] {
    const Strings forms{mysql.file_position(), time_on(mysql)};
    return gtids() ? forms + Strings{mysql.gtid_position()} : forms;
  };
  shop.place_each(1, 2);
  const Strings starts = forms_of_here();
  shop.place(3);
  mysql.sql({"FLUSH BINARY LOGS", "FLUSH BINARY LOGS"});
  shop.place(4);
  const Strings ends = forms_of_here();
  shop.place(5);

  for (const auto& from : starts) {
    for (const auto& to : ends) EXPECT_EQ(orders_between(shop, from, to), numbers(3, 4)) << from << " to " << to;
    Connector connector(orders_to_file(shop, start_at(from)));
    connector.catch_up();
    EXPECT_EQ(keys(connector.messages()), numbers(3, 5)) << from;
    EXPECT_EQ(connector.offset(), end_of_log(mysql)) << from;
  }
  for (const char* from : {"earliest", "10m ago", "2001-01-01T00:00:00Z", "binlog.000001:4"}) {
    EXPECT_EQ(orders_between(shop, from, "now"), numbers(1, 5)) << from;
  }
  EXPECT_THAT(orders_between(shop, "now", "now"), IsEmpty());
  expect_fault(tail(shop, "binlog.000009:4", "now"), {"binlog.000009"});

  mysql.purge_logs();
  shop.place(6);
  EXPECT_THAT(orders_between(shop, "earliest", "now"), ElementsAre("6"));
  for (const auto& from : starts) expect_fault(tail(shop, from, "now"), {"purged"});
}

TEST(PositionOfMariaDb, IsRefusedByMySql) {
  const Shop shop(shared_gtid_mysql());
  expect_fault(tail(shop, "gtid:23-33-4", "now"), {"23-33-4 are GTIDs of MariaDB", "@@gtid_executed"});
}

TEST_P(Positions, APurgedLogStopsItButAQuietTableDoesNot) {
  MySql mysql(flags());
  Shop shop(mysql);
  shop.sql("CREATE TABLE other (id INT PRIMARY KEY)");
  Connector absent(orders_to_file(shop));
  absent.catch_up();
  const std::string before = absent.offset();
  Connector present(orders_to_file(shop));
  present.start();

  for (int id = 1; id <= 3; ++id) shop.sql({fmt::format("INSERT INTO other VALUES ({})", id), "FLUSH BINARY LOGS"});
  shop.sql({"ANALYZE TABLE other", "FLUSH BINARY LOGS"});
  if (gtids()) {
    shop.sql(
        {"SET gtid_next = '11111111-1111-1111-1111-111111111111:1'", "BEGIN", "COMMIT", "SET gtid_next = AUTOMATIC"});
  }
  eventually("the offset to follow the log", [&] { return present.offset() == end_of_log(mysql); });
  present.kill();
  mysql.sql("PURGE BINARY LOGS TO 'binlog.000005'");
  shop.place(1);

  present.catch_up();
  EXPECT_THAT(keys(present.messages()), ElementsAre("1"));
  expect_fault(absent.run(), {"purged", gtids() ? mysql.value("SELECT @@server_uuid") : "binlog.000001"});
  EXPECT_THAT(absent.messages(), IsEmpty());
  EXPECT_EQ(absent.offset(), before);
}

TEST_P(Positions, RotationPassesTheMillionthFileAndAChangeOfChecksum) {
  MySql mysql(flags());
  Shop shop(mysql);
  mysql.sql(mysql.session().dialect().version >= 80200 ? "RESET BINARY LOGS AND GTIDS TO 999999"
                                                       : "RESET MASTER TO 999999");
  Connector live(orders_to_file(shop));
  Connector stepping(orders_to_file(shop));
  live.start();
  stepping.catch_up();
  const auto place = [&](int64_t id) {
    shop.place(id);
    stepping.catch_up();
  };

  place(1);
  mysql.sql("FLUSH BINARY LOGS");
  place(2);
  mysql.sql("SET GLOBAL binlog_checksum = NONE");
  place(3);
  mysql.kill();
  mysql.start();
  shop.reconnect();
  place(4);

  EXPECT_THAT(mysql.file_position(), testing::StartsWith("binlog.1000002:"));
  EXPECT_EQ(keys(live.wait_for(4)), numbers(1, 4));
  EXPECT_EQ(stepping.messages(), live.messages());
  EXPECT_EQ(stepping.offset(), end_of_log(mysql));
}

TEST_P(Positions, AnotherServersPositionIsRefused) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const std::string before = connector.offset();

  MySql stranger(flags());
  stranger.sql({"CREATE DATABASE " + shop.database(), "CREATE TABLE " + shop.orders() + " (id BIGINT PRIMARY KEY)",
                "INSERT INTO " + shop.orders() + " VALUES (1)"});
  connector.config.source = stranger.url();
  expect_fault(connector.run(), {shared().value("SELECT @@server_uuid")});
  EXPECT_THAT(connector.messages(), IsEmpty());
  EXPECT_EQ(connector.offset(), before);
}

TEST(GtidPositions, GapsStayOpenAndTagsAreKept) {
  const std::string uuid = "22222222-2222-2222-2222-222222222222";
  MySql mysql(kGtids);
  Shop shop(mysql);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  const auto place_as = [&](const std::string& gtid, int64_t id) {
    shop.sql("SET gtid_next = '" + gtid + "'");
    shop.place(id);
    shop.sql("SET gtid_next = AUTOMATIC");
    connector.catch_up();
  };

  place_as(uuid + ":1", 1);
  place_as(uuid + ":3", 3);
  EXPECT_THAT(connector.offset(), HasSubstr(uuid + ":1:3"));
  place_as(uuid + ":2", 2);
  EXPECT_THAT(connector.offset(), HasSubstr(uuid + ":1-3"));

  place_as(mysql.session().dialect().version >= 80300 ? "AUTOMATIC:fix_1" : "AUTOMATIC", 4);
  mysql.purge_logs();
  place_as("AUTOMATIC", 5);
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "3", "2", "4", "5"));
  EXPECT_EQ(connector.offset(), mysql.gtid_position());
}

TEST(DamagedLog, WhatCameBeforeIsPublishedAndThenItStops) {
  MySql mysql;
  Shop shop(mysql);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.sql({"INSERT INTO orders (id) VALUES (1)", "INSERT INTO orders (id, status) VALUES (2, 'damage me')",
            "INSERT INTO orders (id) VALUES (3)", "FLUSH BINARY LOGS"});
  const std::string log = mysql.data_file("binlog.000001");
  std::fstream(log, std::ios::in | std::ios::out).seekp(read_file(log).find("damage me")).put('D');

  expect_fault(connector.run(), {"checksum", "binlog.000001"});
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1"));
}

}  // namespace

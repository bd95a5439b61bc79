// Where schemas, masks and a start inside a transaction meet the other features.

#include "binlog/wire/position.h"
#include "tests/server/connector/tables/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Schemas);

TEST_P(Schemas, AreTheSameInTheLogInAScanAndInAT) {
  Shop shop(shared());
  Connector connector(config_of(shop, shop.changes() + "encoding = 'connect-json'\nquirks = true\n"));
  connector.catch_up();
  shop.sql(
      {"CREATE TABLE t (id INT PRIMARY KEY, flag BOOLEAN NOT NULL DEFAULT TRUE, r REAL, b BLOB, "
       "e ENUM('a','b') NOT NULL DEFAULT 'B', d DECIMAL(5,1) UNSIGNED, at DATETIME(4), p POINT, bits BIT(9))",
       "INSERT INTO t (id) VALUES (1)"});
  connector.catch_up();
  ASSERT_EQ(connector.command("backfill", {"--table", shop.database() + ".t"}).exit_code, 0);
  connector.catch_up();
  shop.sql("DROP TABLE t");
  connector.catch_up();

  const Messages messages = connector.messages();
  ASSERT_THAT(values_at(messages, "/payload/op"), ElementsAre("\"c\"", "\"r\"", "\"t\""));
  EXPECT_EQ(messages[0].at("/schema/fields/0/fields/1"),
            R"({"type":"boolean","optional":false,"default":true,"field":"flag"})");
  EXPECT_THAT(values_at(messages, "/schema"), testing::Each(messages[0].at("/schema")));
  EXPECT_EQ(messages[1].at("/payload/after"), messages[0].at("/payload/after"));
}

TEST_P(Schemas, CanBeSwitchedOnAndKeepANullANull) {
  Shop shop(shared());
  shop.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 4, big BIGINT UNSIGNED)");
  Connector connector(config_of(shop, shop.changes()));
  connector.catch_up();
  shop.sql({"INSERT INTO t VALUES (1, 4, 1), (2, NULL, 1), (3, 1, 18446744073709551615)",
            "ALTER TABLE t ALTER n SET DEFAULT 5", "INSERT INTO t (id) VALUES (4)"});
  connector.config.rules += "encoding = 'connect-json'\nflatten = true\n";
  EXPECT_THAT(connector.run({"--to", "now"}).log,
              HasSubstr(R"(too large for an int64, and needs unsigned_bigints = "decimal")"));
  connector.config.rules += "unsigned_bigints = 'decimal'\n";
  connector.catch_up();

  const Messages messages = connector.messages();
  EXPECT_THAT(values_at(messages, "/payload/n"), ElementsAre("4", "null", "1", "5"));
  EXPECT_EQ(messages.at(1).at("/schema/fields/1"), R"({"type":"int32","optional":true,"field":"n"})");
  EXPECT_EQ(messages.at(2).at("/payload/big"), R"("AP//////////")");
  EXPECT_EQ(messages.at(3).at("/schema/fields/1/default"), "5");

  shop.sql("TRUNCATE t");
  EXPECT_THAT(connector.run({"--to", "now"}).log, HasSubstr("a flattened message cannot say so"));
}

TEST_P(Schemas, RegularExpressionsHideAColumnThroughRenamesAndRestarts) {
  Shop shop(shared());
  shop.sql(
      {"CREATE TABLE customer (id INT PRIMARY KEY, phone VARCHAR(9) DEFAULT 'secret', mail VARCHAR(9) DEFAULT "
       "'secret')",
       "INSERT INTO customer (id) VALUES (1)"});
  Connector connector(config_of(shop, fmt::format(R"([[changes]]
tables = [{{ regex = '{0}\.(customer|client)' }}]
exclude_columns = ['.*\.customer\.phone']
masks = [{{ columns = ['.*\.customer\.MAIL'], stars = 2 }}]
truncate = false
)",
                                                  shop.database())));
  connector.catch_up();
  shop.sql({"ALTER TABLE customer RENAME COLUMN phone TO mobile", "RENAME TABLE customer TO client"});
  connector.kill_at(Step::gated);
  connector.catch_up();
  shop.sql({"ALTER TABLE client RENAME COLUMN mail TO address, RENAME COLUMN mobile TO cell",
            "INSERT INTO client (id) VALUES (2)"});
  connector.catch_up();
  EXPECT_THAT(values_at(connector.messages(), "/after"),
              ElementsAre(R"({"id":1,"mail":"**"})", R"({"id":1,"mail":"**"})", R"({"id":2,"address":"**"})"));
  EXPECT_EQ(connector.command("backfill", {"--table", shop.database() + ".client", "--where", "cell = 'x'"}).exit_code,
            2);
}

TEST_P(Schemas, AReplayFindsAKeyWhateverItsEncoding) {
  Shop shop(shared());
  Connector connector(config_of(shop, shop.changes() + "encoding = 'connect-json'\nkey_encoding = 'string'\n"));
  connector.catch_up();
  const std::string start = connector.offset();
  shop.place_together(1, 3);
  connector.catch_up();
  const Outcome replay = connector.command("replay", {"--from", start, "--key", "2", "--sink", "stdout:"});
  EXPECT_THAT(keys(parse_lines(replay.out)), ElementsAre("Struct{id=2}")) << replay.log;
}

TEST_P(Schemas, AStartCanLieInsideATransaction) {
  MySql server(flags());
  Shop shop(server);
  const auto start = binlog::FilePosition::parse(server.file_position()).value();
  shop.sql(
      {"BEGIN", "INSERT INTO orders (id) VALUES (1), (2)", "INSERT INTO orders (id) VALUES (3), (4), (5)", "COMMIT"});
  shop.place(6);
  const auto events = server.query(fmt::format("SHOW BINLOG EVENTS IN '{}' FROM {}", start.file, start.offset)).rows;
  const std::string begin = start.file + ':' + events.at(1).at(1);
  const auto sent_from = [&](const std::string& counts) {
    Connector connector(config_of(shop, shop.order_created()));
    connector.config.source_keys = fmt::format("start = '{}{}'", begin, counts);
    const Outcome outcome = connector.run({"--to", "now"});
    return outcome.exit_code == 0 ? keys(connector.messages()) : Strings{outcome.log};
  };
  EXPECT_EQ(sent_from(",event=1"), numbers(1, 6));
  EXPECT_EQ(sent_from(",event=2,row=1"), numbers(2, 6));
  EXPECT_EQ(sent_from(",event=2"), numbers(3, 6));
  EXPECT_EQ(sent_from(",event=4,row=2"), numbers(5, 6));
  EXPECT_EQ(sent_from(",event=4,row=3"), numbers(6, 6));
  EXPECT_THAT(sent_from(",event=4,row=4"), ElementsAre(HasSubstr("has no such event and row")));

  Connector moved(config_of(shop, shop.order_created()));
  moved.catch_up();
  ASSERT_EQ(moved.command("offset", {"set", begin + ",event=4,row=1"}).exit_code, 0);
  moved.catch_up();
  EXPECT_EQ(keys(moved.messages()), numbers(4, 6));
}

}  // namespace

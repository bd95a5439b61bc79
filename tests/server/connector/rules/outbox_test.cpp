// What [[outbox]] sends.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

TEST(Outbox, SendsEachInsertWithItsLastValuesAndWarnsOfLaterUpdates) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = outbox_in(shop) + "tombstone = true"});
  connector.catch_up();
  const char* insert = "INSERT INTO outbox VALUES ('e1', 'Order', '1', 'A', '1')";
  shop.sql({"BEGIN", insert, "UPDATE outbox SET payload = '2'", "DELETE FROM outbox", insert, "COMMIT",
            "UPDATE outbox SET type = 'B'", "BEGIN", "DELETE FROM outbox",
            "INSERT INTO outbox VALUES ('e1', 'Order', '1', 'A', NULL)", "COMMIT", "TRUNCATE outbox"});
  connector.catch_up();
  EXPECT_THAT(values(connector.messages()), ElementsAre("2", "1", "null"));
  EXPECT_THAT(connector.log(), HasSubstr("sends nothing"));
}

TEST(Outbox, PassesABlobByteForByte) {
  Shop shop(shared_mysql());
  Connector connector(
      {.source = shop.server().url(),
       .rules = outbox_in(shop, "LONGBLOB") + "topic = '" + shop.topic() + "'\nkey = '{aggregateid | int64}'",
       .sink = shared_kafka().url()});
  connector.catch_up();
  shop.sql("INSERT INTO outbox VALUES ('e1', 'Order', '258', 'A', x'00FF7B')");
  connector.catch_up();
  const Messages messages = shared_kafka().wait_for(shop.topic(), 1);
  EXPECT_THAT(values(messages), ElementsAre(std::string("\0\xff{", 3)));
  EXPECT_THAT(keys(messages), ElementsAre(std::string("\0\0\0\0\0\0\1\2", 8)));
}

}  // namespace

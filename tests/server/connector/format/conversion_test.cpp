// `column | conversion`.

#include "tests/server/connector/common.h"

namespace {

using namespace support;

TEST(Conversions, GiveWhatAListenerExpects) {
  Shop shop(shared_gtid_mysql());
  shop.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, dt DATETIME(3), ts TIMESTAMP NULL, price DECIMAL(6,2), flag TINYINT, "
      "doc TEXT, uid BINARY(16), digits VARCHAR(9))");
  const std::string rule = event_on(shop.database() + ".t", R"(
fields.instant = 'dt | instant'
fields.ms = 'dt | epoch_ms'
fields.pattern = 'dt | %Y-%m-%d %H:%M:%S'
fields.local = 'ts | local'
fields.shown = 'ts | %H:%M %Ez'
fields.price = 'price | number'
fields.id = 'id | text'
fields.flag = 'flag | Bool'
fields.doc = 'doc | json'
fields.uid = 'uid | uuid'
fields.digits = 'digits | number')");
  const Messages messages = messages_of(
      shop, rule,
      {"INSERT INTO t VALUES (1, '2025-07-01 12:00:00.250', '2025-01-01 23:30:00', 19.90, 2, '{ \"a\":\\n\"b c\" }', "
       "x'0123456789abcdef0123456789abcdef', '007')",
       // Berlin skips this hour.
       "INSERT INTO t (id, dt, ts, flag) VALUES (2, '2025-03-30 02:30:00', 0, 0)"},
      "time_zone = 'Europe/Berlin'\n");
  EXPECT_THAT(
      values(messages),
      ElementsAre(
          R"({"instant":"2025-07-01T10:00:00.250Z","ms":1751364000250,"pattern":"2025-07-01 12:00:00",)"
          R"("local":"2025-01-02T00:30:00","shown":"00:30 +01:00","price":19.90,"id":"1","flag":true,)"
          R"("doc":{"a":"b c"},"uid":"01234567-89ab-cdef-0123-456789abcdef","digits":7})",
          R"({"instant":"2025-03-30T01:30:00.000Z","ms":1743298200000,"pattern":"2025-03-30 02:30:00",)"
          R"("local":null,"shown":null,"price":null,"id":"2","flag":false,"doc":null,"uid":null,"digits":null})"));

  Connector connector({.source = shop.server().url(), .rules = rule});
  expect_error(connector.run(), 2, {"config.toml:", "time_zone"});
  connector.config.source_keys = "time_zone = '+08:00'\n";
  connector.catch_up();
  shop.sql(
      {"INSERT INTO t (id, dt) VALUES (3, '1970-01-01 08:00:01')", "INSERT INTO t (id, doc) VALUES (4, '{secret')"});
  expect_fault(connector.run(), {"id=4", "doc cannot be converted"});
  EXPECT_THAT(values_at(connector.messages(), "/ms"), ElementsAre("1000"));
}

}  // namespace

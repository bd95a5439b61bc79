// Showing and moving the offset.

#include "tests/server/common.h"

namespace {

using namespace support;

using testing::AllOf;

FOR_EACH_KIND_OF_LOG(Offsets);

TEST_P(Offsets, SetSaysWhatIsLostOrRepeated) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop));
  expect_fault(connector.command("offset", {"show"}), {"no offset"});
  connector.start();
  const std::string start = connector.offset();
  shop.place(1);
  connector.wait_for(1);
  expect_fault(connector.command("offset", {"set", start}), {"lease"});
  connector.stop();

  EXPECT_THAT(connector.command("offset", {"set", start}).out, AllOf(HasSubstr("repeated:"), Not(HasSubstr("lost:"))));
  connector.catch_up();
  shop.place(2);
  EXPECT_THAT(connector.command("offset", {"set", "now"}).out, AllOf(HasSubstr("lost:"), Not(HasSubstr("repeated:"))));
  shop.place(3);
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "1", "3"));
}

TEST_P(Offsets, SkipPassesExactlyTheTransactionThatStoppedTheStream) {
  MySql server(flags());
  Shop shop(server);
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  shop.place(1);
  shop.sql({"SET binlog_row_image = MINIMAL", "UPDATE orders SET total = 1", "SET binlog_row_image = FULL"});
  shop.place(2);
  expect_fault(connector.run(), {"binlog_row_image"});
  EXPECT_THAT(connector.command("offset", {"skip"}).out,
              AllOf(HasSubstr("lost:"), HasSubstr("updates of " + shop.orders())));
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "2"));
  expect_fault(connector.command("offset", {"skip"}), {"no transaction"});

  shop.place(3);
  server.purge_logs();
  expect_fault(connector.run(), {"purged", "set earliest"});
  EXPECT_EQ(connector.command("offset", {"set", "earliest"}).exit_code, 0);
  shop.place(4);
  connector.catch_up();
  EXPECT_THAT(keys(connector.messages()), ElementsAre("1", "2", "4"));
}

}  // namespace

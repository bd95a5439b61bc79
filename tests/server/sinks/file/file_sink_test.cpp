#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/connector.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;
using testing::HasSubstr;

class FileSink : public testing::Test {
 protected:
  FileSink() {
    connector.catch_up();
    shop.place_each(1, 3);
    connector.catch_up();
  }

  Shop shop{shared_gtid_mysql()};
  Connector connector{{.source = shop.server().url(), .rules = shop.order_created()}};
};

TEST_F(FileSink, ATornLineIsCutOffAndWrittenAgain) {
  write_file(connector.file(), read_file(connector.file()) + R"({"topic":"sho)");
  shop.place(4);
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 4));
}

TEST_F(FileSink, ALostCheckpointIsNoFreshStart) {
  std::filesystem::remove_all(connector.file() + ".checkpoint");
  const Outcome outcome = connector.run();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, testing::AllOf(HasSubstr("is lost"), HasSubstr("move the file away")));
  EXPECT_EQ(keys(connector.messages()), numbers(1, 3));
}

TEST_F(FileSink, AStandbyTakesOverFromAKilledHolder) {
  connector.start();
  Config config = connector.config;
  config.sink = "file:" + connector.file();
  Connector standby(config);
  standby.launch().wait_for_log("another instance");
  shop.place_each(4, 50);
  connector.kill();
  shop.place_each(51, 60);
  standby.wait_for_log("streaming");
  standby.process().wait_until("60 messages", [&] { return connector.messages().size() >= 60; });
  EXPECT_EQ(keys(connector.messages()), numbers(1, 60));
}

}  // namespace

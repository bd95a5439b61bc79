// The command line: `tail`, the flags of `run`, and mistakes.

#include "tests/server/common.h"

namespace {

using namespace support;

FOR_EACH_KIND_OF_LOG(Commands);

TEST_P(Commands, TailFollowsTheChosenTablesFromNow) {
  Shop shop(shared());
  shop.sql({"CREATE TABLE `订单` (`备注` VARCHAR(9) PRIMARY KEY)", "CREATE TABLE other (id INT PRIMARY KEY)"});
  shop.place(1);
  Process tail(
      aftercommit({"tail", shop.server().url(), "--table", shop.orders(), "--table", shop.database() + ".订单"}),
      {.environment = {"LC_ALL=C"}});
  tail.wait_for_log("streaming from");
  shop.sql({"INSERT INTO other VALUES (1)", "UPDATE orders SET status = 'paid'", "INSERT INTO `订单` VALUES ('ok😀')"});
  tail.wait_until("two changes", [&] { return occurrences(tail.out(), "\n") >= 2; });
  tail.signal(SIGINT);

  const Outcome outcome = tail.wait();
  EXPECT_EQ(outcome.exit_code, 0);
  const Messages changes = parse_lines(outcome.out);
  EXPECT_THAT(values_at(changes, "/before"), ElementsAre(R"({"id":1,"status":"new","total":"0.00"})", "null"));
  EXPECT_THAT(values_at(changes, "/after"),
              ElementsAre(R"({"id":1,"status":"paid","total":"0.00"})", R"({"备注":"ok😀"})"));
}

TEST_P(Commands, RunToStopsThereAndTheNextRunGoesOn) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop, start_at(end_of_log(shared()))));
  shop.place_each(1, 2);
  const std::string middle = end_of_log(shared());
  shop.place_each(3, 4);

  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(connector.run({"--to", middle}).exit_code, 0);
    EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
  }
  connector.config.source_keys = start_at("now");  // only a name that has never run looks at it
  connector.catch_up();
  EXPECT_EQ(keys(connector.messages()), numbers(1, 4));
}

TEST_P(Commands, ADryRunPrintsWhatARunWouldSendAndStoresNothing) {
  Shop shop(shared());
  Connector connector(orders_to_file(shop, start_at(end_of_log(shared()))));
  const auto dry_run = [&] {
    const Outcome outcome = connector.command("run", {"--dry-run", "--to", "now"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
    return parse_lines(outcome.out);
  };
  shop.place(1);
  const Messages first = dry_run();
  EXPECT_THAT(keys(first), ElementsAre("1"));
  EXPECT_FALSE(std::filesystem::exists(connector.file()));
  connector.catch_up();
  EXPECT_EQ(connector.messages(), first);

  const std::string offset = connector.offset();
  shop.place(2);
  EXPECT_THAT(keys(dry_run()), ElementsAre("2"));
  EXPECT_EQ(connector.offset(), offset);

  connector.start();
  connector.wait_for(2);
  dry_run();  // beside the holder of the lease
  EXPECT_EQ(keys(connector.messages()), numbers(1, 2));
}

TEST_P(Commands, StandardOutputKeepsItsOffsetInTheStateDirectory) {
  Shop shop(shared());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = "stdout:"});
  connector.catch_up();
  for (const int64_t id : {1, 2}) {
    shop.place(id);
    EXPECT_EQ(keys(parse_lines(connector.run({"--to", "now"}).out)), numbers(id, id));
  }
}

// The config is refused with the number of the line that holds `mistake`, and with `advice`.
void expect_refused(const Config& config, const std::string& mistake, const std::string& advice) {
  Connector connector(config);
  const std::string text = read_file(connector.write_config());
  const size_t line = occurrences(text.substr(0, text.find(mistake)), "\n") + 1;
  expect_error(connector.run(), 2, {fmt::format("config.toml:{}", line), advice});
}

TEST(Mistakes, AConfigErrorNamesTheLineAndTheNearestRightName) {
  const Shop shop(shared_mysql());
  expect_refused(orders_to_file(shop, "strat = \"now\""), "strat", "start");
  expect_refused(orders_to_file(shop, start_at("yesterday")), "yesterday", "earliest");
  expect_refused(orders_to_file(shop, "password = \"${NO_SUCH_VARIABLE}\""), "password = ", "NO_SUCH_VARIABLE");
  expect_refused(orders_to_file(shop, "readers = = 1"), "readers", "TOML");

  Config config = orders_to_file(shop);
  config.rules += "key = \"{stauts}\"";
  expect_refused(config, "stauts", "status");
}

TEST(Mistakes, WrongUsageExitsWithTwoAndPrintsNoMessages) {
  const std::string url = shared_mysql().url();
  for (const Strings& arguments : std::vector<Strings>{
           {"fly"}, {"run"}, {"run", "no-such.toml"}, {"tail", "http://127.0.0.1"}, {"tail", url, "--from", "soon"}}) {
    const Outcome outcome = Process(aftercommit(arguments)).wait();
    EXPECT_EQ(outcome.exit_code, 2) << outcome.log;
    EXPECT_THAT(outcome.out, IsEmpty());
    EXPECT_THAT(outcome.log, testing::AllOf(Not(IsEmpty()), Not(HasSubstr(kPassword))));
  }
}

}  // namespace

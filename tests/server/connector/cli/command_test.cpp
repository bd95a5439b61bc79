// The command line: `tail`, the flags of `run`, signals, and mistakes.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <list>

#include "tests/server/common.h"
#include "tests/support/proxy.h"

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

TEST(Signals, AJobThatIsInterruptedBeforeItsEndFails) {
  struct Job {
    Job(const Shop& shop, const std::string& start)
        : proxy(shop.server().port()),
          connector(
              {.source = mysql_url(proxy.port()), .rules = shop.order_created(), .source_keys = start_at(start)}) {}

    Proxy proxy;
    Connector connector;
    std::optional<Process> process;
    std::string label;
  };
  Shop shop(shared_gtid_mysql());
  const std::string start = shop.server().gtid_position();
  shop.place_together(1, 40'000);  // some 700 kB of log

  std::list<Job> jobs;
  for (const int64_t bytes : {0, 400'000}) {
    for (const std::string verb : {"run", "tail", "replay"}) {
      Job& job = jobs.emplace_back(shop, start);
      job.label = fmt::format("{}, held after {} bytes", verb, bytes);
      job.proxy.stall_each_after(bytes);
      const Strings command =
          verb == "run"    ? Strings{verb, job.connector.write_config()}
          : verb == "tail" ? Strings{verb, job.connector.config.source, "--table", shop.orders(), "--from", start}
                           : Strings{verb, job.connector.write_config(), "--from", start, "--sink", "stdout:"};
      job.process.emplace(aftercommit(command + Strings{"--to", "now"}));
    }
  }
  for (Job& job : jobs) {
    job.process->wait_until("the proxy to hold it", [&] { return job.proxy.has_stalled_one(); });
    job.process->signal(SIGTERM);
  }
  for (Job& job : jobs) {
    SCOPED_TRACE(job.label);
    const Outcome outcome = job.process->wait();
    expect_fault(outcome, {"before its end"});
    EXPECT_THAT(outcome.log, Not(HasSubstr("forced")));
  }
}

TEST(Signals, AShutdownThatHangsIsForcedAndSaysSo) {
  // Nothing can interrupt the reading of a config from a pipe that stays open.
  const TempDir dir;
  const std::string path = dir / "config.toml";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  Process process(aftercommit({"run", path}));
  int writer = -1;
  process.wait_until("it to open its config",
                     [&] { return (writer = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0; });
  EXPECT_EQ(process.stop(), 1);
  EXPECT_THAT(process.log(), HasSubstr("forced"));
  close(writer);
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

// The login's thread is then still at work in OpenSSL.
TEST(Shutdown, InTheMiddleOfALoginIsClean) {
  Shop shop(shared_mysql());
  Proxy proxy(shop.server().port());
  for (int run = 0; run < 30; ++run) {
    Connector connector({.source = mysql_url(proxy.port()), .rules = shop.order_created()});
    const size_t before = proxy.accepted();
    connector.launch().wait_until("a connection", [&] { return proxy.accepted() > before; });
    connector.stop();
  }
}

}  // namespace

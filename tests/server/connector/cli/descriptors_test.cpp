// A process that has few file descriptors, or lacks the standard ones.

#include "tests/server/common.h"

namespace {

using namespace support;

// `run --to now`, after a shell has done `setup`.
Outcome run_after(const std::string& setup, const Connector& connector) {
  return Process(Strings{"bash", "-c", setup + R"(; exec "$@")", "bash"} +
                 aftercommit({"run", connector.write_config(), "--to", "now"}))
      .wait();
}

TEST(Descriptors, WithTheStandardOnesClosedTheFileHoldsOnlyMessages) {
  Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  int id = 0;
  for (const char* setup : {"exec 2>&-", "exec >&- 2>&-", "exec <&- 2>&-", "exec <&- >&- 2>&-"}) {
    shop.place(++id);
    EXPECT_EQ(run_after(setup, connector).exit_code, 0) << setup;
    EXPECT_THAT(read_file(connector.file()), Not(HasSubstr("streaming from"))) << setup;
    EXPECT_EQ(keys(connector.messages()), numbers(1, id)) << setup;
  }
}

TEST(Descriptors, MessagesForAClosedStandardOutputDoNotCountAsSent) {
  Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = "stdout:"});
  connector.catch_up();
  shop.place(1);
  expect_fault(run_after("exec >&-", connector), {"standard output"});
  EXPECT_THAT(keys(parse_lines(connector.run({"--to", "now"}).out)), ElementsAre("1"));

  const Outcome shown =
      Process(aftercommit({"offset", connector.write_config(), "show"}), {.output = "/dev/full"}).wait();
  expect_fault(shown, {"standard output"});
}

TEST(Descriptors, ManyOpenXaBranchesTakeFew) {
  constexpr int kBranches = 1500;
  MySql mysql(kFullMetadata);
  Shop shop(mysql);
  shop.sql("ALTER TABLE orders ADD note MEDIUMTEXT");
  Connector connector(orders_to_file(shop));
  connector.catch_up();
  for (int id = 1; id <= kBranches; ++id) {
    shop.sql({fmt::format("XA START '{}'", id),
              fmt::format("INSERT INTO orders (id, note) VALUES ({}, REPEAT('x', 70000))", id),
              fmt::format("XA END '{}'", id), fmt::format("XA PREPARE '{}'", id)});
  }
  Strings committed;
  for (int id = kBranches; id > 0; --id) {
    shop.sql(fmt::format("XA {} '{}'", id % 3 == 0 ? "ROLLBACK" : "COMMIT", id));
    if (id % 3 != 0) committed.push_back(std::to_string(id));
  }
  const Outcome outcome = run_after("ulimit -n 64", connector);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  EXPECT_EQ(keys(connector.messages()), committed);
}

}  // namespace

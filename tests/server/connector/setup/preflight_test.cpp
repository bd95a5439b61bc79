// `check` and `run` agree on what cannot work.

#include <filesystem>

#include "tests/server/connector/common.h"

namespace {

using namespace support;

void expect_problem(const Outcome& checked, const Strings& words) {
  EXPECT_EQ(checked.exit_code, 1) << checked.out;
  const std::string problems = checked.out.substr(std::min(checked.out.find("problem: "), checked.out.size()));
  for (const std::string& word : words) EXPECT_THAT(problems, HasSubstr(word)) << checked.out;
}

void expect_both_to_refuse(Connector& connector, const Strings& words) {
  expect_problem(connector.command("check"), words);
  const Outcome ran = connector.run({"--to", "now"});
  expect_fault(ran, words);
  EXPECT_THAT(ran.log, Not(HasSubstr("streaming from")));
}

TEST(Preflight, CountsTheConnectionsThatAConfigNeeds) {
  Shop shop(shared_mysql());
  shop.sql("CREATE TABLE line (id INT PRIMARY KEY, order_id BIGINT, KEY (order_id))");
  const auto limited_to = [&](int limit) {
    const std::string user = unique_name("user");
    shop.sql({fmt::format("CREATE USER {} WITH MAX_USER_CONNECTIONS {}", user, limit),
              "GRANT SELECT, UPDATE, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user});
    return fmt::format("mysql://{}@{}", user, shop.server().label());
  };
  Connector plain({.source = limited_to(3), .rules = shop.order_created()});
  expect_both_to_refuse(plain, {"max_user_connections is 3", "needs 4", "WITH MAX_USER_CONNECTIONS 5"});

  shop.place_together(1, 3);
  Connector busy({.source = limited_to(8),
                  .rules = shop.order_created() +
                           fmt::format("snapshot = true\nresend = {{ where = 'id = 1' }}\n"
                                       "mark_sent = {{ set = {{ status = 'sent' }} }}\n"
                                       "include.lines = {{ table = '{}.line', match = {{ order_id = 'id' }}, "
                                       "fields = '*' }}\n",
                                       shop.database())});
  expect_both_to_refuse(busy, {"needs 9", "WITH MAX_USER_CONNECTIONS 17"});
  busy.config.source = limited_to(17);
  EXPECT_THAT(busy.command("check").out, Not(HasSubstr("max_user_connections")));
  const Outcome ran = busy.run({"--to", "now"});
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.log, Not(HasSubstr("max_user_connections")));
  expect_each_once(keys(busy.messages()), {"1", "1", "2", "3"});
}

TEST(Preflight, RefusesAStateDirThatCannotBeWritten) {
  namespace fs = std::filesystem;
  const Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop));
  const fs::path state = fs::path(connector.file()).replace_filename("state");
  EXPECT_EQ(connector.command("check").exit_code, 0);
  EXPECT_FALSE(fs::exists(state));

  write_file(state, "");
  expect_both_to_refuse(connector, {state, "Not a directory", "state_dir"});

  fs::remove(state);
  fs::create_directory(state);
  fs::permissions(state, fs::perms::owner_read | fs::perms::owner_exec);
  // In a namespace of its own, not even root passes over permissions.
  const auto without_privilege = [&](const char* verb) {
    return Process(Strings{"unshare", "--user"} + aftercommit({verb, connector.write_config()})).wait();
  };
  expect_problem(without_privilege("check"), {state, "Permission denied"});
  expect_fault(without_privilege("run"), {state, "Permission denied"});
}

TEST(Preflight, RefusesAnAddressThatItCannotListenOn) {
  const Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop));
  const auto listen_on = [&](const std::string& address) {
    connector.config.rules = fmt::format("{}[http]\nlisten = \"{}\"\n", shop.order_created(), address);
  };
  // A running instance may have the port.
  listen_on(shop.server().label());
  EXPECT_EQ(connector.command("check").exit_code, 0);

  // A new network namespace has no address up, not even loopback.
  listen_on("[::1]:9480");
  const auto without_network = [&](const char* verb) {
    return Process(Strings{"unshare", "--user", "--net"} + aftercommit({verb, connector.write_config()})).wait();
  };
  expect_problem(without_network("check"), {"cannot listen on"});
  expect_error(without_network("run"), 2, {"cannot listen on"});
}

TEST(Preflight, KnowsOfAnUnfitWriterAndOfScansWithoutPerformanceSchema) {
  MySql mysql({"--performance-schema=OFF"});
  Shop shop(mysql);
  shop.sql("GRANT UPDATE ON orders TO cdc");
  shop.place(1);
  const Config ungated = orders_to_file(shop, "gate = false\n");

  Connector scanning(ungated);
  scanning.config.rules += "snapshot = true\n";
  expect_both_to_refuse(scanning, {"performance_schema is OFF", "gate = false"});

  const Shop elsewhere(shared_mysql());
  mysql.sql({"CREATE DATABASE " + elsewhere.database(),
             fmt::format("CREATE TABLE {} LIKE {}", elsewhere.orders(), shop.orders())});
  Connector resending(orders_to_file(elsewhere, fmt::format("writer = \"{}\"", mysql.url())));
  resending.config.rules += "resend = { where = 'id = 1' }\n";
  expect_both_to_refuse(resending, {"direct replica of the writer"});

  // A failover can be the cause, so `run` says so and starts.
  Connector marking(ungated);
  marking.config.rules += "mark_sent = { set = { status = 'sent' } }\n";
  EXPECT_EQ(marking.command("check").exit_code, 0);
  mysql.sql("SET GLOBAL read_only = ON");
  expect_problem(marking.command("check"), {"a writer that is read-only"});
  marking.start();
  EXPECT_THAT(marking.log(), HasSubstr("a writer that is read-only"));
  shop.place(2);
  EXPECT_THAT(keys(marking.wait_for(1)), ElementsAre("2"));
  mysql.sql("SET GLOBAL read_only = OFF");
  marking.process().wait_until("the mark",
                               [&] { return shop.value("SELECT status FROM orders WHERE id = 2") == "sent"; });
}

}  // namespace

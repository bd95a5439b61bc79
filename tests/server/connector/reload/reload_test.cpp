// SIGHUP, and logins that are renewed under a running connector.

#include <filesystem>

#include "tests/server/common.h"
#include "tests/server/sinks/outlet.h"
#include "tests/support/certificates.h"
#include "tests/support/load.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

// Sends SIGHUP with the present config, and returns once the log has `words` once more.
void hang_up(Connector& connector, std::string_view words) {
  const size_t before = occurrences(connector.log(), words);
  connector.write_config();
  connector.process().signal(SIGHUP);
  connector.wait_for_log(words, before + 1);
}

using ReloadOnEachSink = testing::TestWithParam<SinkKind>;
INSTANTIATE_TEST_SUITE_P(, ReloadOnEachSink,
                         testing::Values(SinkKind::kafka_exactly_once, SinkKind::rabbitmq, SinkKind::file), sink_name);

TEST_P(ReloadOnEachSink, TwentyUnderLoadKeepTheLeaseAndLoseAndRepeatNothing) {
  Shop shop(shared_gtid_mysql());
  Outlet outlet(GetParam());
  const auto version = [&](int number) {
    return outlet.event(shop, "E", "orders", fmt::format("fields = {{ v = {} }}", number));
  };
  const Config first = outlet.config(shop, version(0));
  Connector active(first);
  Connector standby(first);
  active.start();
  standby.launch().wait_for_log("standing by");
  // A light load, since each round reads the whole topic.
  Load load(shop, 30ms);

  const std::vector<std::pair<std::function<void(Config&)>, std::string>> spoilers{
      {[](Config& config) { config.rules += "= 1"; }, "this is not TOML"},
      {[](Config& config) { config.rules += "when = 'totl > 1'"; }, "did you mean `total`"},
      {[](Config& config) { config.name += "-2"; }, "cannot change `name`"},
      {[](Config& config) { config.sink = "stdout:"; }, "cannot change the sink"},
      {[](Config& config) { config.source.insert(config.source.find(kPassword), "not-"); }, "Access denied"}};
  Strings versions{"0"};
  for (int round = 1; round <= 20; ++round) {
    load.wait_for_more(5);
    outlet.read(outlet.read().size() + 1);
    active.config = first;
    active.config.rules = version(round);
    if (round % 4 == 3) {
      const auto& [spoil, words] = spoilers.at(round / 4);
      spoil(active.config);
      hang_up(active, words);
    } else {
      hang_up(active, "streaming from");
      versions.push_back(std::to_string(round));
    }
  }
  EXPECT_EQ(occurrences(active.log(), "is not taken"), spoilers.size());
  EXPECT_THAT(standby.log(), Not(HasSubstr("streaming from")));

  standby.config.rules = version(21);
  hang_up(standby, "taking up the new config");
  versions.emplace_back("21");
  load.wait_for_more(5);
  outlet.read(outlet.read().size() + 1);
  active.stop();
  standby.wait_for_log("streaming from");
  load.wait_for_more(5);
  const int64_t last = load.finish();
  const Messages sent = outlet.read(last);
  EXPECT_TRUE(same_sequence(keys(sent), numbers(1, last)));
  Strings seen = values_at(sent, "/v");
  seen.erase(std::ranges::unique(seen).begin(), seen.end());
  EXPECT_EQ(seen, versions);
}

TEST(Reload, FreesAStreamThatWaitsForARoute) {
  Shop shop(shared_mysql());
  Outlet outlet(SinkKind::rabbitmq);
  Connector connector(outlet.config(shop, shop.order_created()));
  connector.start();
  shop.place(1);
  connector.wait_for_log("unroutable");
  connector.config.rules = outlet.event(shop, "E", "orders", "fields = '*'");
  hang_up(connector, "streaming from");
  EXPECT_THAT(keys(outlet.read(1)), ElementsAre("1"));
}

// Replaces the file in one step, as a program that renews secrets does.
void renew(const std::string& file, const std::string& secret) {
  write_file(file + ".new", secret + '\n');
  std::filesystem::rename(file + ".new", file);
}

TEST(Logins, APasswordIsRotatedWithNoRestart) {
  Shop shop(shared_gtid_mysql());
  const std::string user = unique_name("rotated");
  shop.sql({fmt::format("CREATE USER {} IDENTIFIED BY 'first@1'", user),
            "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user});
  const TempDir dir;
  renew(dir / "password", "first@1");
  Proxy proxy(shop.server().port());
  Connector connector(
      {.source = fmt::format("mysql://{}@127.0.0.1:{}", user, proxy.port()),
       .rules = shop.order_created(),
       .source_keys = fmt::format("password = '${{file:{0}}}'\nreaders = ['mysql://{1}:${{file:{0}}}@{2}']",
                                  dir / "password", user, shop.server().label())});
  connector.start();
  shop.place(1);
  connector.wait_for(1);

  shop.sql(fmt::format("ALTER USER {} IDENTIFIED BY 'second@2'", user));
  proxy.cut();
  connector.wait_for_log("Access denied");
  std::filesystem::remove(dir / "password");
  connector.wait_for_log("cannot read");
  shop.place(2);
  renew(dir / "password", "second@2");
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
  connector.stop();
  EXPECT_THAT(connector.log(), Not(testing::ContainsRegex("first@1|second@2")));
}

TEST(Logins, ATokenGoesToMySqlInClearTextOnlyOverVerifiedTls) {
  const Certificates certificates;
  const std::filesystem::path plugin = AFTERCOMMIT_TOKEN_PLUGIN;
  MySql server({"--ssl-ca=" + certificates.ca(), "--ssl-cert=" + certificates.server_cert(),
                "--ssl-key=" + certificates.server_key(), "--plugin-dir=" + plugin.parent_path().string(),
                "--plugin-load-add=" + plugin.filename().string()});
  Shop shop(server);
  const TempDir dir;
  const auto issue = [&](const std::string& token) {
    for (const char* file : {"accepted", "token"}) renew(dir / file, token);
  };
  // As long as Amazon's.
  issue("db:3306/?Action=connect&Signature=" + std::string(1500, 'a'));
  shop.sql({fmt::format("CREATE USER iam IDENTIFIED WITH token_file AS '{}'", dir / "accepted"),
            "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO iam"});
  Proxy proxy(server.port());
  const std::string url = fmt::format("mysql://iam@127.0.0.1:{}?", proxy.port());
  const std::string verified = "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + certificates.ca();
  Connector connector(
      {.rules = shop.order_created(), .source_keys = fmt::format("password = '${{file:{}}}'", dir / "token")});
  connector.config.source = url + "enable-cleartext-plugin&ssl-mode=REQUIRED";
  expect_error(connector.run(), 2, {"does not verify", "VERIFY_IDENTITY"});
  connector.config.source = url + verified;
  expect_fault(connector.run(), {"enable-cleartext-plugin"});

  connector.config.source += "&enable-cleartext-plugin";
  connector.start();
  shop.place(1);
  connector.wait_for(1);
  issue("db:3306/?Action=connect&Signature=" + std::string(1500, 'b'));
  proxy.cut();
  connector.wait_for_log("streaming from", 2);
  shop.place(2);
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
  EXPECT_THAT(connector.log(), Not(HasSubstr("Signature")));
}

}  // namespace

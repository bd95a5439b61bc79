// Passwords and TLS to MySQL.

#include "tests/server/common.h"
#include "tests/support/certificates.h"
#include "tests/support/proxy.h"

namespace {

using namespace support;

Outcome run_against(const Shop& shop, const std::string& url) {
  return Connector({.source = url, .rules = shop.order_created()}).run({"--to", "now"});
}

TEST(Login, AWrongPasswordStopsItAndIsNotShown) {
  const Shop shop(shared_mysql());
  const Outcome outcome = run_against(shop, fmt::format("mysql://{}:hunter2@{}", kUser, shop.server().label()));
  expect_fault(outcome, {"Access denied", shop.server().label()});
  EXPECT_THAT(outcome.log, Not(HasSubstr("hunter2")));
}

TEST(Login, ThePasswordMayComeFromTheEnvironment) {
  const Shop shop(shared_mysql());
  Connector connector(orders_to_file(shop, "password = \"${SHOP_PASSWORD}\""));
  connector.config.source = fmt::format("mysql://{}@{}", kUser, shop.server().label());
  const Outcome outcome =
      connector.launch({"--to", "now"}, {.environment = {fmt::format("SHOP_PASSWORD={}", kPassword)}}).wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.log, Not(HasSubstr(kPassword)));
}

TEST(Login, AMissingReplicationGrantIsNamed) {
  Shop shop(shared_gtid_mysql());
  const std::string user = unique_name("user");
  shop.sql({"CREATE USER " + user, "GRANT SELECT, REPLICATION CLIENT ON *.* TO " + user});
  Connector connector(
      {.source = fmt::format("mysql://{}@{}", user, shop.server().label()), .rules = shop.order_created()});
  expect_fault(connector.run(), {"GRANT REPLICATION SLAVE", user});
}

TEST(Login, AColdPasswordCacheNeedsTlsOrTheServersKey) {
  MySql mysql;
  const Shop shop(mysql);
  const auto run_cold = [&](const std::string& parameters) {
    mysql.sql("FLUSH LOCAL PRIVILEGES");
    return run_against(shop, mysql.url() + parameters);
  };
  EXPECT_EQ(run_cold("").exit_code, 0);
  EXPECT_EQ(run_cold("?ssl-mode=DISABLED&get-server-public-key=true").exit_code, 0);
  EXPECT_EQ(run_cold("?ssl-mode=DISABLED&server-public-key-path=" + mysql.data_file("public_key.pem")).exit_code, 0);
  expect_fault(run_cold("?ssl-mode=DISABLED"), {"ssl-mode", "server-public-key"});
}

TEST(Tls, EveryConnectionUsesItAndAWrongCertificateStopsIt) {
  const Certificates certificates;
  MySql mysql({"--require-secure-transport=ON", "--ssl-ca=" + certificates.ca(),
               "--ssl-cert=" + certificates.server_cert(), "--ssl-key=" + certificates.server_key()});
  Shop shop(mysql);
  const std::string verified = "?ssl-mode=VERIFY_IDENTITY&ssl-ca=" + certificates.ca();
  const std::string with_certificate =
      verified + "&ssl-cert=" + certificates.client_cert() + "&ssl-key=" + certificates.client_key();

  mysql.sql(fmt::format("ALTER USER {} REQUIRE SSL", kUser));
  EXPECT_EQ(run_against(shop, mysql.url() + verified).exit_code, 0);
  expect_fault(run_against(shop, mysql.url() + "?ssl-mode=DISABLED"), {"ssl-mode"});
  const Certificates strangers;
  expect_fault(run_against(shop, mysql.url() + "?ssl-mode=VERIFY_CA&ssl-ca=" + strangers.ca()), {"certificate"});
  expect_fault(run_against(shop, fmt::format("mysql://{}:{}@localhost:{}{}", kUser, kPassword, mysql.port(), verified)),
               {"certificate"});

  // Now the server turns away any connection without the client's certificate: the log's, the look-ahead's, the
  // catalogue's and the gate's.
  mysql.sql(fmt::format("ALTER USER {} REQUIRE X509", kUser));
  expect_fault(run_against(shop, mysql.url() + verified), {"ssl-cert"});
  Proxy proxy(mysql.port());
  Connector connector({.source = mysql_url(proxy.port()) + with_certificate,
                       .rules = shop.order_created(),
                       .source_keys = start_at(mysql.file_position())});
  shop.place(1);
  connector.start();
  connector.wait_for(1);
  proxy.cut();
  shop.place(2);
  EXPECT_EQ(keys(connector.wait_for(2)), numbers(1, 2));
}

}  // namespace

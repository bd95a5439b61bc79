#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sinks/kafka/client.h"
#include "tests/support/certificates.h"
#include "tests/support/connector.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"
#include "tests/support/token_issuer.h"

namespace {

using namespace support;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr auto kPassword = "pa55-of-cdc";

void allow(const Kafka& kafka, rd_kafka_AclOperation_t operation, rd_kafka_ResourceType_t type,
           const std::string& name) {
  using namespace sinks::kafka;
  const Client client(RD_KAFKA_PRODUCER, {.address = kafka.label()}, {});
  const Handle<rd_kafka_AclBinding_t, rd_kafka_AclBinding_destroy> acl(
      rd_kafka_AclBinding_new(type, name.c_str(), RD_KAFKA_RESOURCE_PATTERN_LITERAL, "User:cdc", "*", operation,
                              RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0));
  const Queue queue(rd_kafka_queue_new(client.get()));
  auto* binding = acl.get();
  rd_kafka_CreateAcls(client.get(), &binding, 1, nullptr, queue.get());
  const Event answer(rd_kafka_queue_poll(queue.get(), -1));
  ASSERT_EQ(rd_kafka_event_error(answer.get()), RD_KAFKA_RESP_ERR_NO_ERROR);
}

// One test, as the broker is slow to start. Each step cures what stopped the one before.
TEST(KafkaSecurity, EachRefusalNamesItsFixUntilScramOverTlsWorksWithTheFewestRights) {
  const Certificates certificates;
  const Kafka kafka({.properties = {"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                                    "super.users=User:ANONYMOUS"},
                     .security = "SASL_SSL",
                     .cert = certificates.server_cert(),
                     .key = certificates.server_key()});
  kafka.add_scram_user("cdc", kPassword);
  Shop shop(shared_gtid_mysql());
  Connector connector({.source = shop.server().url(), .rules = shop.order_created(), .sink = kafka.secure_url()});
  const std::string store = "aftercommit." + connector.config.name;
  const auto log_in = [&](const std::string& ca, const std::string& password) {
    connector.config.sink_keys = fmt::format(
        "[sink.options]\n'security.protocol' = 'sasl_ssl'\n'ssl.ca.location' = '{}'\n"
        "'sasl.mechanism' = 'SCRAM-SHA-256'\n'sasl.username' = 'cdc'\n'sasl.password' = '{}'\n",
        ca, password);
  };
  const auto expect_stop = [&](const std::string& fix) {
    const Outcome outcome = connector.run();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.log, AllOf(HasSubstr(fix), Not(HasSubstr(kPassword))));
  };

  const Certificates strangers;
  log_in(strangers.ca(), kPassword);
  expect_stop("check security.protocol and ssl.ca.location");
  log_in(certificates.ca(), fmt::format("{}-wrong", kPassword));
  expect_stop("sasl.password");
  log_in(certificates.ca(), kPassword);
  expect_stop("Read on aftercommit.NAME");

  kafka.create_topic(store, 1, {{"cleanup.policy", "compact"}});
  allow(kafka, RD_KAFKA_ACL_OPERATION_READ, RD_KAFKA_RESOURCE_TOPIC, store);
  allow(kafka, RD_KAFKA_ACL_OPERATION_WRITE, RD_KAFKA_RESOURCE_TOPIC, store);
  expect_stop("Read on the consumer group");
  allow(kafka, RD_KAFKA_ACL_OPERATION_READ, RD_KAFKA_RESOURCE_GROUP, store);
  expect_stop("Write on the transactional id");
  allow(kafka, RD_KAFKA_ACL_OPERATION_WRITE, RD_KAFKA_RESOURCE_TRANSACTIONAL_ID, store);
  connector.catch_up();
  EXPECT_THAT(connector.log(), AllOf(HasSubstr(store + ".started"), HasSubstr("can pass for a first start")));

  shop.place_each(1, 20);
  allow(kafka, RD_KAFKA_ACL_OPERATION_WRITE, RD_KAFKA_RESOURCE_TOPIC, shop.topic());
  expect_stop("cannot create topic " + shop.topic());
  kafka.create_topic(shop.topic());
  connector.catch_up();
  EXPECT_EQ(keys(kafka.wait_for(shop.topic(), 20)), numbers(1, 20));
  EXPECT_THAT(connector.log(), Not(HasSubstr(kPassword)));

  // Without NAME.started, the topic that a failed `offset set` has made must itself show the loss.
  kafka.delete_topic(store);
  allow(kafka, RD_KAFKA_ACL_OPERATION_CREATE, RD_KAFKA_RESOURCE_TOPIC, store);
  EXPECT_NE(connector.command("offset", {"set", "binlog.999999:4"}).exit_code, 0);
  expect_stop("holds a damaged checkpoint");
}

TEST(KafkaSecurity, ARefusedLoginOrTokenIsAnOutageOnceItHasStreamed) {
  const Kafka kafka(
      {.properties = {"connections.max.reauth.ms=3000", "sasl.enabled.mechanisms=SCRAM-SHA-256,OAUTHBEARER",
                      "listener.name.secure.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security."
                      "oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=\"k\";"},
       .security = "SASL_PLAINTEXT"});
  kafka.add_scram_user("cdc", kPassword);
  TokenIssuer issuer;
  Shop shop(shared_gtid_mysql());
  const auto config = [&](const std::string& topic, const std::string& login) {
    return Config{.source = shop.server().url(),
                  .rules = fmt::format("[[event]]\ntype = 'Order'\ntable = '{}'\ntopic = '{}'\nfields = '*'\n",
                                       shop.orders(), topic),
                  .sink = kafka.secure_url(),
                  .sink_keys = "[sink.options]\nsecurity.protocol = 'sasl_plaintext'\n" + login};
  };
  Connector scram(config(
      "scram", fmt::format("sasl = {{ mechanism = 'SCRAM-SHA-256', username = 'cdc', password = '{}' }}", kPassword)));
  Connector oidc(config("oidc", fmt::format("sasl.mechanism = 'OAUTHBEARER'\n[sink.options.sasl.oauthbearer]\n"
                                            "method = 'oidc'\nclient.id = 'cdc'\nclient.secret = '{}'\n"
                                            "token.endpoint.url = '{}'\n",
                                            kPassword, issuer.url())));
  // These two get new logins in their files.
  const TempDir secrets;
  kafka.add_scram_user("rotated", kPassword);
  write_file(secrets / "password", kPassword);
  write_file(secrets / "token", TokenIssuer::issue(15s));
  Connector rotated(
      config("rotated",
             fmt::format("sasl = {{ mechanism = 'SCRAM-SHA-256', username = 'rotated', password = '${{file:{}}}' }}",
                         secrets / "password")));
  Connector token(config("token", ""));
  token.config.sink_keys.insert(0, fmt::format("token = '${{file:{}}}'\n", secrets / "token"));
  const auto connectors = {&token, &scram, &oidc, &rotated};
  for (Connector* connector : connectors) connector->launch();
  for (Connector* connector : connectors) connector->wait_for_log("streaming from");
  kafka.add_scram_user("rotated", "second");

  kafka.add_scram_user("cdc", "another");
  issuer.refuse(true);
  int64_t orders = 0;
  const auto wait_for_refusal = [&](Connector& connector, std::string_view words) {
    connector.process().wait_until("a refusal", [&] {
      shop.place(++orders);
      return within(500ms, [&] { return occurrences(connector.log(), words) > 0; });
    });
  };
  wait_for_refusal(scram, "if that lasts");
  // The broker may refuse the old token first.
  wait_for_refusal(oidc, "if that lasts, check the sasl.oauthbearer");
  for (Connector* connector : {&rotated, &token}) wait_for_refusal(*connector, "if that lasts");
  EXPECT_THAT(token.log(), Not(HasSubstr(read_file(secrets / "token"))));
  write_file(secrets / "password", "second");
  write_file(secrets / "token", TokenIssuer::issue(600s));
  EXPECT_THAT(scram.log(), AllOf(HasSubstr("invalid credentials"), Not(HasSubstr(kPassword))));
  EXPECT_THAT(oidc.log(), AllOf(HasSubstr("sasl.oauthbearer"), Not(HasSubstr(kPassword))));
  kafka.add_scram_user("cdc", kPassword);
  issuer.refuse(false);
  for (const char* topic : {"scram", "oidc", "rotated", "token"})
    EXPECT_EQ(keys(kafka.wait_for(topic, orders)), numbers(1, orders));
  for (Connector* connector : connectors) connector->stop();
}

}  // namespace

// Avro, with a real registry.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/connector.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"
#include "tests/support/registry.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace {

using namespace support;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// A flattened copy of `orders`, on Kafka.
struct AvroShop {
  AvroShop(MySql& server, Registry& schemas)
      : shop(server),
        registry(schemas),
        connector(
            {.source = server.url(),
             .rules = fmt::format("[[changes]]\ntables = ['{}']\nencoding = 'avro'\nflatten = true\n", shop.orders()),
             .sink = shared_kafka().url()}) {
    use(registry.url());
  }

  void use(const std::string& url) { connector.config.sink_keys = fmt::format("registry = '{}'", url); }
  std::string topic() const { return connector.config.name + '.' + shop.orders(); }
  Strings decoded(const std::string& from) const {
    Strings texts;
    for (const Message& message : shared_kafka().read(from))
      texts.push_back(message.value ? registry.decode(*message.value) : "null");
    return texts;
  }

  Shop shop;
  Registry& registry;
  Connector connector;
};

void follow_ddl_until_it_is_incompatible(MySql& server, Registry& registry) {
  AvroShop test(server, registry);
  test.shop.place(1);
  test.connector.catch_up();
  test.shop.sql({"ALTER TABLE orders ADD rush TINYINT NOT NULL DEFAULT 0", "INSERT INTO orders (id) VALUES (2)"});
  test.connector.kill_at(Step::written);
  test.shop.sql({"ALTER TABLE orders ADD owner INT NOT NULL", "INSERT INTO orders (id, owner) VALUES (3, 7)"});
  const auto names_the_fix =
      AllOf(HasSubstr("incompatible with the subject " + test.topic() + "-value"), HasSubstr("PUT /config/"));
  const Outcome stop = test.connector.run({"--to", "now"});
  EXPECT_EQ(stop.exit_code, 1);
  EXPECT_THAT(stop.log, names_the_fix);
  const Outcome check = test.connector.command("check");
  EXPECT_EQ(check.exit_code, 1);
  EXPECT_THAT(check.out, AllOf(names_the_fix, HasSubstr("problem: ")));
  EXPECT_EQ(shared_kafka().wait_for(test.topic(), 2).size(), 2);

  call("PUT", registry.url() + "/config", R"({"compatibility":"NONE"})");
  test.connector.catch_up();
  call("PUT", registry.url() + "/config", R"({"compatibility":"BACKWARD"})");
  shared_kafka().wait_for(test.topic(), 3);
  EXPECT_THAT(test.decoded(test.topic()),
              ElementsAre(R"({"id":1,"status":"new","total":"00"})", R"({"id":2,"status":"new","total":"00","rush":0})",
                          R"({"id":3,"status":"new","total":"00","rush":0,"owner":7})"));
}

void keep_the_id_of_a_key(Registry& registry) {
  const auto key_of = [](const char* type) {
    return fmt::format(R"({{"type":"record","name":"Theirs","fields":[{{"name":"id","type":"{}","doc":"x"}}]}})", type);
  };
  AvroShop alike(shared_mysql(), registry);
  const uint32_t id = registry.add(alike.topic() + "-key", key_of("long"));
  alike.shop.place(1);
  alike.connector.catch_up();
  EXPECT_EQ(schema_id_in(shared_kafka().wait_for(alike.topic(), 1).at(0).key), id);

  AvroShop other(shared_mysql(), registry);
  registry.add(other.topic() + "-key", key_of("string"));
  EXPECT_THAT(other.connector.command("check").out, HasSubstr("keys would change their bytes and their partitions"));
  EXPECT_THAT(other.connector.run({"--to", "now"}).log,
              HasSubstr("keys would change their bytes and their partitions"));
}

void outlast_an_absent_registry(Registry& registry) {
  AvroShop test(shared_mysql(), registry);
  Proxy proxy(registry.port());
  test.use(registry.url(proxy.port()));
  test.connector.config.rules += "snapshot = false\n";
  test.connector.start();
  proxy.retarget(free_port());
  test.shop.place(1);
  test.connector.wait_for_log("waiting for the schema registry at");
  proxy.retarget(registry.port());
  shared_kafka().wait_for(test.topic(), 1);
  test.connector.stop();
  EXPECT_THAT(test.decoded(test.topic()), ElementsAre(R"({"id":1,"status":"new","total":"00"})"));
}

void verify_the_registry(Registry& registry, const Certificates& certificates) {
  AvroShop test(shared_mysql(), registry);
  test.shop.place(1);
  test.use(registry.tls_url());
  EXPECT_THAT(test.connector.run({"--to", "now"}).log, HasSubstr("cacertfile="));
  test.use(registry.tls_url() + "?cacertfile=" + certificates.ca());
  test.connector.catch_up();
  EXPECT_EQ(shared_kafka().wait_for(test.topic(), 1).size(), 1);
}

void send_an_event_with_includes(Registry& registry) {
  AvroShop test(shared_gtid_mysql(), registry);
  test.shop.sql({"CREATE TABLE item (id INT PRIMARY KEY, order_id BIGINT, sku VARCHAR(5) NOT NULL)",
                 "CREATE TABLE buyer (id BIGINT PRIMARY KEY, name VARCHAR(9) NOT NULL)"});
  test.connector.config.rules = fmt::format(R"x([[event]]
type = "OrderCreated"
table = "{0}.orders"
topic = "{1}"
encoding = "avro"
decimals = "string"
fields = {{ id = "id", data = {{ gross = "total * 2", big = "total > 1", who = "buyer.name" }}, version = 2, at = "'shop'" }}
include.items = {{ table = "{0}.item", match = {{ order_id = "id" }}, fields = {{ sku = "sku" }} }}
include.buyer = {{ table = "{0}.buyer", match = {{ id = "id" }}, one = true }}
)x",
                                            test.shop.database(), test.shop.topic());
  test.connector.catch_up();
  test.shop.sql({"INSERT INTO orders (id) VALUES (1)", "BEGIN", "INSERT INTO orders (id, total) VALUES (2, 1.25)",
                 "INSERT INTO item VALUES (1, 2, 'a'), (2, 2, 'b')", "INSERT INTO buyer VALUES (2, 'Ann')", "COMMIT"});
  EXPECT_THAT(test.connector.command("check").out, HasSubstr("takes 1 schema"));
  test.connector.catch_up();
  const Messages messages = shared_kafka().wait_for(test.shop.topic(), 2);
  EXPECT_THAT(keys(messages), ElementsAre("1", "2"));
  EXPECT_EQ(schema_id_in(*messages.at(0).value), schema_id_in(*messages.at(1).value));
  EXPECT_THAT(
      test.decoded(test.shop.topic()),
      ElementsAre(
          R"({"id":1,"data":{"gross":"0.00","big":false,"who":null},"version":2,"at":"shop","items":[]})",
          R"({"id":2,"data":{"gross":"2.50","big":true,"who":"Ann"},"version":2,"at":"shop","items":[{"sku":"a"},{"sku":"b"}]})"));
}

// One test, since a registry takes long to start.
TEST(Avro, HoldsTogetherWithARegistry) {
  const Certificates certificates;
  Registry registry(&certificates);
  follow_ddl_until_it_is_incompatible(shared_mysql(), registry);
  follow_ddl_until_it_is_incompatible(shared_gtid_mysql(), registry);
  keep_the_id_of_a_key(registry);
  outlast_an_absent_registry(registry);
  verify_the_registry(registry, certificates);
  send_an_event_with_includes(registry);
}

// Apicurio has no passwords of its own, so a socket takes its place.
TEST(Avro, LogsInAndKeepsThePasswordOutOfItsErrors) {
  const uint16_t port = free_port();
  const int listener = listen_on(port, SOCK_NONBLOCK);
  const Shop shop(shared_mysql());
  Connector connector({.source = shop.server().url(),
                       .rules = shop.changes() + "encoding = 'avro'\n",
                       .sink_keys = fmt::format("registry = 'http://ann:${{SECRET}}@127.0.0.1:{}'", port)});
  Process& run = connector.launch({}, {.environment = {"SECRET=p@ss/word"}});
  int client = -1;
  run.wait_until("a request", [&] { return (client = accept(listener, nullptr, nullptr)) >= 0; });
  std::string request(4096, '\0');
  request.resize(std::max<ssize_t>(read(client, request.data(), request.size()), 0));
  const std::string_view refusal = "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n";
  ASSERT_EQ(write(client, refusal.data(), refusal.size()), refusal.size());
  const Outcome outcome = run.wait();
  close(client);
  close(listener);
  EXPECT_THAT(request, HasSubstr("Authorization: Basic YW5uOnBAc3Mvd29yZA=="));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, AllOf(HasSubstr("answers 401"), testing::Not(HasSubstr("word"))));
}

}  // namespace

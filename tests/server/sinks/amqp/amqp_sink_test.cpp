#include <array>
#include <thread>

#include "sinks/driver.h"
#include "tests/server/common.h"
#include "tests/sink_calls.h"
#include "tests/support/certificates.h"
#include "tests/support/load.h"
#include "tests/support/port.h"
#include "tests/support/proxy.h"

namespace {

using namespace sink_calls;
using namespace support;
using sinks::Content;
using testing::Pair;

// Each message's first copy. Later ones must equal it, id and all.
Messages first_copies(const Messages& messages) {
  Messages firsts;
  std::map<std::string, const Message*> seen;
  for (const auto& message : messages) {
    const auto [first, is_new] = seen.emplace(message.key, &message);
    if (is_new) firsts.push_back(message);
    EXPECT_EQ(message, *first->second);
  }
  return firsts;
}

// OrderCreated to amq.topic, and a queue that is named as its routing key.
class Amqp : public testing::Test {
 protected:
  explicit Amqp(RabbitMq& broker = shared_rabbitmq()) : rabbit(broker) {}

  void bind_queue(const QueueArguments& arguments = {}) const {
    rabbit.declare_queue(queue, arguments);
    rabbit.bind(queue, "amq.topic", queue);
  }

  void mark_sent() {
    shop.sql(fmt::format("GRANT UPDATE ON {} TO {}", shop.orders(), kUser));
    connector.config.rules += kMarkSent;
  }

  std::string marked() { return shop.value("SELECT COUNT(*) FROM orders WHERE status = 'sent'"); }

  void expect_each_order_at_least_once(int64_t last) {
    connector.stop();
    connector.catch_up();
    EXPECT_EQ(keys(first_copies(rabbit.take(queue))), numbers(1, last));
  }

  // The sink by itself, for what the program cannot be steered into.
  std::unique_ptr<sinks::Sink> sink() const {
    return sinks::make_sink({.driver = &sinks::kAmqp,
                             .name = connector.config.name,
                             .address = rabbit.label(),
                             .amqp = {.host = "127.0.0.1", .port = rabbit.port()}});
  }

  RabbitMq& rabbit;
  Shop shop{shared_gtid_mysql()};
  const std::string queue = shop.topic();
  Connector connector{{.source = shop.server().url(), .rules = shop.order_created(), .sink = rabbit.url()}};
  const std::string store = "aftercommit." + connector.config.name;
};

TEST_F(Amqp, SetsPropertiesAndHeaders) {
  bind_queue();
  connector.config.rules += "id = 'order-{id}'\nheaders = { __TypeId__ = 'com.démo.Order' }\n" + shop.order_created() +
                            "exchange = ''\nid = 'plain-{id}'\nheaders = { content-type = 'text/plain' }\n";
  connector.catch_up();
  shop.sql("SET original_commit_timestamp = 1741064767120000");
  shop.place(42);
  connector.catch_up();
  const Messages messages = rabbit.take(queue);
  ASSERT_EQ(keys(messages), (Strings{"42", "42"}));
  EXPECT_EQ(messages[0].topic, queue);
  EXPECT_EQ(messages[0].value, R"({"orderId":42})");
  EXPECT_THAT(messages[0].headers,
              ElementsAre(Pair("@content_type", "application/json"), Pair("@delivery_mode", "2"),
                          Pair("@exchange", "amq.topic"), Pair("@message_id", "order-42"),
                          Pair("@timestamp", "1741064767"), Pair("@type", "OrderCreated"),
                          Pair("__TypeId__", "com.démo.Order"), Pair("committed_at", HasSubstr("2025-03-04T05:06:07")),
                          Pair("position", Not(IsEmpty())), Pair("type", "OrderCreated")));
  EXPECT_EQ(messages[1].headers.at("@exchange"), "");
  EXPECT_EQ(messages[1].headers.at("@content_type"), "text/plain");
}

TEST_F(Amqp, AnUnroutableMessageHoldsTheOffsetAndIsNotMarked) {
  const std::string exchange = unique_name("exchange");
  connector.config.rules += fmt::format("exchange = '{}'\n", exchange);
  mark_sent();
  connector.start();
  shop.place_together(1, 3);
  const std::string route = fmt::format(R"(exchange "{}" and routing key "{}")", exchange, queue);
  connector.wait_for_log("the missing exchange to be declared, for " + route);
  const std::string offset = connector.offset();
  rabbit.declare_exchange(exchange);
  connector.wait_for_log("a queue to be bound for " + route);
  EXPECT_EQ(marked(), "0");
  EXPECT_EQ(connector.offset(), offset);

  rabbit.declare_queue(queue);
  rabbit.bind(queue, exchange, "#");
  eventually("the marks", [&] { return marked() == "3"; });
  EXPECT_EQ(keys(rabbit.take(queue)), numbers(1, 3));
}

TEST_F(Amqp, AFullQueueHoldsTheOffsetAndNothingUnconfirmedIsMarked) {
  bind_queue({{"x-max-length", 40}, {"x-overflow", "reject-publish"}});
  mark_sent();
  connector.start();
  shop.place_together(1, 100);
  connector.wait_for_log("a full or failed queue");
  EXPECT_EQ(marked(), "0");
  Strings taken;
  eventually("every order", [&] { return (taken = taken + keys(rabbit.take(queue))).size() >= 100; });
  EXPECT_THAT(taken, testing::UnorderedElementsAreArray(numbers(1, 100)));
  eventually("the marks", [&] { return marked() == "100"; });
}

TEST_F(Amqp, RetriesMakeNoCopiesAndEachKeyEndsInOrder) {
  const std::string other = queue + ".other";
  const auto sender = sink();
  const auto batch_of = [](const std::vector<std::array<std::string, 3>>& messages) {
    sinks::Batch batch;
    for (const auto& [id, route, key] : messages) batch.add({id, route, "", {Content::text, key}});
    return batch;
  };
  const auto send_before_other_exists = [&](const sinks::Batch& batch) {
    deliver(*sender, batch, [&](const sinks::Waiting&) { rabbit.declare_queue(other); });
    EXPECT_THAT(headers(rabbit.take(other), "@message_id"), ElementsAre("held"));
    rabbit.delete_queue(other);
    return headers(rabbit.take(queue), "@message_id");
  };
  rabbit.declare_queue(queue);
  const auto batch =
      batch_of({{"before", queue, "1"}, {"held", other, "1"}, {"free", queue, "2"}, {"after", queue, "1"}});
  EXPECT_THAT(send_before_other_exists(batch), ElementsAre("before", "free", "after"));
  // Now that the route is known, "after" may be on its way when "held" comes back.
  EXPECT_THAT(send_before_other_exists(batch),
              testing::AnyOf(ElementsAre("before", "free", "after", "after"), ElementsAre("before", "free", "after")));
}

TEST_F(Amqp, HeartbeatsKeepAnIdleConnectionAndRevealADeadOne) {
  bind_queue();
  Proxy proxy(rabbit.port());
  connector.config.sink = fmt::format("amqp://guest:guest@127.0.0.1:{}?heartbeat=1", proxy.port());
  connector.start();
  shop.place(1);
  EXPECT_EQ(keys(rabbit.take(queue, 1)), Strings{"1"});
  eventually("the connection that looks for requests", [&] { return proxy.accepted() == 2; });
  EXPECT_FALSE(within(4s, [&] { return proxy.accepted() > 2; }));
  shop.place(2);
  EXPECT_EQ(keys(rabbit.take(queue, 1)), Strings{"2"});
  EXPECT_EQ(proxy.accepted(), 2);

  proxy.stall();
  eventually("both to be replaced", [&] { return proxy.accepted() > 3; });
  connector.stop();
}

TEST_F(Amqp, KillsUnderLoadLoseNothing) {
  bind_queue();
  connector.start();
  Load load(shop);
  for (int round = 0; round < 6; ++round) {
    load.wait_for_more(40 + 13 * round);
    connector.kill();
    connector.start();
  }
  expect_each_order_at_least_once(load.finish());
}

TEST_F(Amqp, AStandbyTakesOver) {
  bind_queue();
  Connector first(connector.config);
  first.start();
  connector.launch().wait_for_log("another instance");
  Load load(shop);
  load.wait_for_more(50);
  first.kill();
  eventually("the takeover", [&] { return occurrences(connector.log(), "streaming from") > 0; }, 15s);
  expect_each_order_at_least_once(load.finish());
}

TEST_F(Amqp, ALostCheckpointIsAFault) {
  connector.catch_up();
  rabbit.purge(store + ".checkpoint");
  expect_fault(connector.run(), {store + ".checkpoint has lost the checkpoint", "source.start"});
  rabbit.delete_queue(store + ".checkpoint");
  expect_fault(connector.command("offset", {"show"}), {"has lost the checkpoint"});
  rabbit.delete_queue(store + ".tables-0");
  rabbit.delete_queue(store + ".tables-1");
  rabbit.delete_exchange(store + ".started");
  take_over(*sink());  // a crash before the first commit
  const auto holder = sink();
  EXPECT_FALSE(take_over(*holder));
  commit(*holder, {}, checkpoint("1"));
  rabbit.purge(store + ".tables-0");
  expect_fault(connector.command("offset", {"show"}), {"has lost a part of the checkpoint"});
}

TEST_F(Amqp, PeekingHidesNothingAndTheStoreDoesNotGrow) {
  EXPECT_FALSE(sink()->peek({}));
  EXPECT_FALSE(rabbit.has_queue(store + ".checkpoint"));
  const auto tables_of = [](int head) { return std::string(150'000, static_cast<char>('a' + head / 2)); };
  const auto holder = sink();
  take_over(*holder);
  commit(*holder, {}, checkpoint("0", tables_of(0)));
  {
    const std::jthread peeker([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const auto seen = sink()->peek({}).value();
        EXPECT_TRUE(*seen.attachment == tables_of(std::stoi(seen.head)));
      }
    });
    for (int head = 1; head <= 40; ++head) {
      const auto stored = take_over(*holder).value();
      ASSERT_EQ(stored.head, std::to_string(head - 1));
      auto next = checkpoint(std::to_string(head), tables_of(head));
      if (head % 2 == 1) next.attachment = stored.attachment;
      commit(*holder, {}, next);
    }
  }
  EXPECT_EQ(rabbit.depth(store + ".checkpoint"), 3);
  // A purge spares what the reader holds.
  EXPECT_LE(rabbit.depth(store + ".tables-0"), 6);
  const auto stored = take_over(*holder).value();
  rabbit.purge(store + ".tables-1");
  commit(*holder, {}, {"same tables", stored.attachment});
  EXPECT_EQ(rabbit.depth(store + ".tables-1"), 0);
}

TEST_F(Amqp, RejectsWhatAmqpCannotCarryBeforeSendingAnything) {
  rabbit.declare_queue(queue);
  const auto sender = sink();
  const std::string name(256, 'x');
  // Beside the value, the frame has the id "2", the header's name and the content type.
  const std::string value(131'072 - 38 - 1 - 7 - 16 + 1, 'x');
  const std::vector<sinks::Header> long_name{{name, ""}};
  const std::vector<sinks::Header> long_type{{"type", name}};
  const std::vector<sinks::Header> over{{"h", value}};
  const std::vector<std::pair<sinks::Message, std::string>> cases{
      {{"2", name}, "a routing key of 256 bytes"},
      {{"2", queue, name}, "an exchange name of 256 bytes"},
      {{name, queue}, "an id of 256 bytes"},
      {{"2", queue, "", {}, {}, long_name}, "a header name of 256 bytes"},
      {{"2", queue, "", {}, {}, long_type}, "a type of 256 bytes"},
      {{"2", queue, "", {}, {}, over}, "headers of 131073 bytes"}};
  for (const auto& [message, cause] : cases) {
    sinks::Batch batch;
    batch.add({"1", queue});
    batch.add(message);
    expect_one_refusal(*sender, batch, 1, cause);
  }
  const std::vector<sinks::Header> fitting{{"h", std::string_view(value).substr(1)}};
  sinks::Batch tombstone;
  tombstone.add({"2", queue, "", {}, {}, fitting});
  deliver(*sender, tombstone);
  EXPECT_THAT(values(rabbit.take(queue)), ElementsAre(""));
}

TEST_F(Amqp, AReplayKnowsTheLiveBrokerByAnyAddress) {
  connector.config.rules = fmt::format("[[changes]]\ntables = ['{}']\nsnapshot = false\n", shop.orders());
  connector.catch_up();
  const Proxy other_address(rabbit.port());
  expect_error(connector.command("replay", {"--from", connector.offset(), "--to", "now", "--sink",
                                            RabbitMq(other_address.port()).url()}),
               2, {"into the live topics"});
}

TEST_F(Amqp, ADelayOnAnOrdinaryExchangeStillWaitsForAQueue) {
  const std::string exchange = unique_name("exchange");
  connector.config.rules += fmt::format("exchange = '{}'\nheaders = {{ x-delay = '1000' }}\n", exchange);
  connector.start();
  shop.place(1);
  connector.wait_for_log("the missing exchange");
  rabbit.declare_exchange(exchange);
  connector.wait_for_log("a queue to be bound");
  rabbit.declare_queue(queue);
  rabbit.bind(queue, exchange, "#");
  EXPECT_EQ(keys(rabbit.take(queue, 1)), Strings{"1"});
}

TEST_F(Amqp, AWrongLoginIsAFault) {
  connector.config.sink = fmt::format("amqp://guest:{}@{}", kPassword, rabbit.label());
  expect_fault(connector.run(), {R"(refused the user "guest")", "password"});
  connector.config.sink = rabbit.url() + "/nowhere";
  expect_fault(connector.run(), {"vhost nowhere not found"});
}

// A broker to kill and to reconfigure, with TLS and a low limit on size.
struct OwnBroker {
  Certificates certificates;
  uint16_t tls_port = free_port();
  RabbitMq broker{Strings{"max_message_size=200000", fmt::format("listeners.ssl.1=127.0.0.1:{}", tls_port),
                          "ssl_options.cacertfile=" + certificates.ca(),
                          "ssl_options.certfile=" + certificates.server_cert(),
                          "ssl_options.keyfile=" + certificates.server_key(), "ssl_options.verify=verify_peer",
                          "ssl_options.fail_if_no_peer_cert=true"}};
};

class AmqpOwnBroker : private OwnBroker, public Amqp {
 protected:
  AmqpOwnBroker() : Amqp(broker) { bind_queue(); }

  std::string tls_url(std::string_view host, std::string_view query) const {
    return fmt::format("amqps://guest:guest@{}:{}?{}", host, tls_port, query);
  }

  using OwnBroker::certificates;
};

TEST_F(AmqpOwnBroker, VerifiesTlsAndPermissionsAndStopsAtAMessageThatIsTooLarge) {
  const std::string ca = "cacertfile=" + certificates.ca();
  const std::string client =
      fmt::format("certfile={}&keyfile={}", certificates.client_cert(), certificates.client_key());
  const std::vector<std::pair<std::string, std::string>> cases{
      {tls_url("127.0.0.1", client), "cannot be trusted"},
      {tls_url("127.0.0.1", client + "&cacertfile=" + certificates.client_cert()), "cannot be trusted"},
      {tls_url("localhost", client + "&" + ca), "hostname mismatch"},
      {tls_url("127.0.0.1", ca), "certificate required"},
      {"amqps://guest:guest@" + rabbit.label(), "TLS port"}};
  for (const auto& [url, cause] : cases) {
    connector.config.sink = url;
    expect_fault(connector.run(), {cause});
  }

  connector.config.sink = tls_url("127.0.0.1", client + "&" + ca);
  shop.sql("ALTER TABLE orders ADD note LONGTEXT");
  connector.config.rules =
      fmt::format("[[event]]\ntype = 'Order'\ntable = '{}'\ntopic = '{}'\npayload = 'note'\n", shop.orders(), queue);
  connector.catch_up();
  shop.sql("INSERT INTO orders (id, note) VALUES (1, REPEAT('x', 200000))");
  shop.sql("INSERT INTO orders (id, note) VALUES (2, REPEAT('x', 200001)), (3, 'x')");
  rabbit.control({"set_permissions", "guest", "^aftercommit\\.", "^amq\\.default$", "^aftercommit\\."});
  expect_fault(connector.run(), {"amq.topic", "set_permissions"});
  rabbit.control({"set_permissions", "guest", "^aftercommit\\.", "^amq\\.(default|topic)$", "^aftercommit\\."});
  const Outcome outcome = connector.run();
  expect_fault(outcome, {R"(key "2")", "too large", "200000", "max_message_size"});
  EXPECT_THAT(outcome.log, Not(HasSubstr("xxxx")));
  rabbit.control({"set_permissions", "guest", ".*", ".*", ".*"});
  EXPECT_EQ(keys(rabbit.take(queue)), Strings{"1"});
}

TEST_F(AmqpOwnBroker, DelaysWithoutCopiesAndOutlastsARefusedLogin) {
  // Like the plugin's, an exchange of this type routes to no queue when a message is published.
  rabbit.control(
      {"eval", R"(rabbit_registry:register(exchange, <<"x-delayed-message">>, rabbit_exchange_type_fanout).)"});
  rabbit.declare_exchange("later", "x-delayed-message");
  connector.config.rules =
      shop.order_created() + "exchange = 'later'\nheaders = { x-delay = '1800000' }\n" + shop.order_created();
  connector.start();
  shop.place(1);
  EXPECT_EQ(keys(rabbit.take(queue, 1)), Strings{"1"});

  // From here on, it may not ask for the exchange's type.
  rabbit.control({"eval", R"(rabbit_auth_backend_internal:change_password(<<"guest">>, <<"other">>, <<"test">>),
      rabbit_auth_backend_internal:set_permissions(<<"guest">>, <<"/">>, <<"^aftercommit">>, <<".*">>, <<".*">>, <<"test">>),
      rabbit_networking:close_all_connections("test").)"});
  connector.wait_for_log("ACCESS_REFUSED");
  shop.place(2);
  rabbit.control({"change_password", "guest", "guest"});
  connector.wait_for_log("streaming from", 2);
  connector.stop();
  connector.catch_up();
  const Outcome check = connector.command("check");
  EXPECT_THAT(check.out + check.log, Not(HasSubstr("ACCESS_REFUSED")));
  EXPECT_THAT(keys(rabbit.take(queue)), testing::AnyOf(ElementsAre("2"), ElementsAre("1", "2")));

  const auto options = [](const RabbitMq& server) {
    return sinks::Options{.driver = &sinks::kAmqp,
                          .name = "replay",
                          .address = server.label(),
                          .amqp = {.host = "127.0.0.1", .port = server.port()}};
  };
  EXPECT_FALSE(options(rabbit).reaches_same_place(options(shared_rabbitmq()), {}));
}

TEST_F(AmqpOwnBroker, OutlastsAnAlarmAndAKilledBroker) {
  connector.start();
  rabbit.set_memory_alarm(true);
  shop.place_together(1, 10'000);
  connector.wait_for_log("blocked publishers: low on memory");
  // More than a socket holds, so that the library itself is stuck.
  sinks::Batch large;
  const std::string body(20'000'000, 'x');
  large.add({"1", queue, "", {}, {Content::text, body}});
  const std::stop_source stop;
  EXPECT_THROW(
      deliver(*sink(), large, [&](const sinks::Waiting&) { stop.request_stop(); }, stop.get_token()), base::Outage);
  connector.stop();
  connector.launch();
  rabbit.set_memory_alarm(false);
  connector.wait_for_log("streaming from");

  eventually("some orders", [&] { return rabbit.depth(queue) > 5'000; });
  shop.place_together(10'001, 20'000);
  eventually("more orders", [&] { return rabbit.depth(queue) > 11'000; });
  rabbit.kill();
  shop.place(20'001);
  rabbit.start();
  connector.wait_for_log("streaming from", 2);
  expect_each_order_at_least_once(20'001);
}

}  // namespace

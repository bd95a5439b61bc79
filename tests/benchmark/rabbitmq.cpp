// Events to RabbitMQ, beside a bare publisher with confirms.

#include "tests/support/rabbitmq.h"

#include <thread>

#include "tests/benchmark/race.h"

namespace benchmark {

void measure_rabbitmq(Bench& bench) {
  constexpr size_t kMessages = 100'000;
  const RabbitMq rabbitmq;
  const std::string database = bench.new_database();
  const std::string start = bench.mysql.gtid_position();
  bench.fill(database, kMessages / 100, 100);
  rabbitmq.declare_queue("orders");
  rabbitmq.bind("orders", "amq.topic", "#");

  const auto timed = [&](const std::function<void()>& send) {
    const auto began = Clock::now();
    send();
    const double rate = kMessages / seconds_since(began);
    if (rabbitmq.depth("orders") != kMessages) throw std::runtime_error("RabbitMQ did not get every order once");
    return rate;
  };
  const auto ours = [&](const std::string& keys) {
    Connector connector(bench.changes(database, start));
    connector.config.sink = rabbitmq.url();
    connector.config.rules =
        fmt::format("[[event]]\ntype = 'OrderCreated'\ntable = '{}.orders'\nfields = '*'\n{}", database, keys);
    Run run;
    run.rows_per_second = timed([&] {
      connector.launch().wait_until(
          "its messages",
          [&] {
            std::this_thread::sleep_for(100ms);  // each look takes a new connection
            return rabbitmq.depth("orders") >= kMessages;
          },
          10min);
    });
    run.peak_mib = static_cast<double>(connector.process().peak_rss_bytes()) / (1 << 20);
    connector.stop();
    return run;
  };
  const std::string plain_keys = "topic = 'order.created'\n";
  ours(plain_keys);
  const Messages sent = rabbitmq.take("orders");

  Contestant bare{"a bare publisher of the same messages"};
  Contestant plain{"aftercommit"};
  Contestant one_key{"with one key, and a routing key for each row"};
  for (int i = 0; i < bench.repeats; ++i) {
    bare.thousand_rows.add(timed([&] { rabbitmq.publish_confirmed(sent); }) / 1000);
    rabbitmq.purge("orders");
    plain.add(ours(plain_keys));
    rabbitmq.purge("orders");
    one_key.add(ours("topic = 'order.{id}'\nkey = '{currency}'\n"));
    rabbitmq.purge("orders");
  }
  const std::string table = kRatesHead + row_of(bare) + row_of(plain) + row_of(one_key);
  publish("rabbitmq", table + '\n' + kVerdictHead +
                          ratio_verdict("plain", 0.8, "the bare publisher", plain.times(bare)) +
                          ratio_verdict("with one key", 0.4, "the bare publisher", one_key.times(bare)));
}

}  // namespace benchmark

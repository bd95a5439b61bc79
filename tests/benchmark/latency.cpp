// From sending an INSERT to consuming its message, beside Debezium.

#include <future>
#include <iostream>
#include <thread>

#include "tests/benchmark/meter.h"
#include "tests/benchmark/peer.h"

namespace benchmark {
namespace {

struct Latency {
  std::string name;
  Spread slow;  // milliseconds, at 20 orders a second
  Spread fast;  // at 1,000
  double idle_percent = 0;
};

class Probe {
 public:
  Probe(const Bench& bench, const std::string& database, const std::string& topic)
      : session_(bench.mysql.session()), meter_(bench.kafka, topic) {
    session_.execute("USE " + database);
  }

  Spread measure(int64_t per_second, int64_t seconds) {
    const int64_t count = per_second * seconds;
    auto consumer = std::async(std::launch::async, [&, first = last_ + 1] {
      std::vector<Clock::time_point> arrived;
      for (int64_t id = first; id < first + count; ++id) {
        if (meter_.next().id != id) throw std::runtime_error("an order is out of place");
        arrived.push_back(Clock::now());
      }
      return arrived;
    });
    std::vector<Clock::time_point> sent;
    const auto start = Clock::now();
    for (int64_t i = 0; i < count; ++i) {
      std::this_thread::sleep_until(start + i * std::chrono::nanoseconds(1s) / per_second);
      sent.push_back(Clock::now());
      session_.execute(
          fmt::format("INSERT INTO orders VALUES ({0}, LEFT(MD5({0}), 20), CRC32({0}), 1, 2, 19.90, 'EUR', "
                      "'12 Harbour Street, Flat 3', NULL, NOW(3))",
                      ++last_));
    }
    const auto arrived = consumer.get();
    Spread milliseconds;
    for (int64_t i = 0; i < count; ++i)
      milliseconds.add(std::chrono::duration<double, std::milli>(arrived[i] - sent[i]).count());
    return milliseconds;
  }

 private:
  binlog::Session session_;
  Meter meter_;
  int64_t last_ = 0;
};

Latency measure(const std::string& name, Process& process, Probe probe) {
  probe.measure(1000, 15);  // to warm it, and the broker
  Latency latency{name};
  latency.fast = probe.measure(1000, 8);
  latency.slow = probe.measure(20, 10);
  const double cpu = process.cpu_seconds();
  const auto start = Clock::now();
  std::this_thread::sleep_for(4s);
  latency.idle_percent = 100 * (process.cpu_seconds() - cpu) / seconds_since(start);
  process.stop();
  std::cerr << fmt::format("  {}: {:.2f} and {:.2f} ms\n", name, latency.slow.median(), latency.fast.median());
  return latency;
}

Latency of_ours(Bench& bench, const std::string& delivery, const std::string& remark = "") {
  const std::string database = bench.new_database();
  Connector connector(bench.changes(database, "now"));
  connector.config.sink_keys = fmt::format("delivery = '{}'", delivery);
  const std::string topic = topic_of(connector.config, database);
  bench.renew_topic(topic);
  connector.start();
  return measure("aftercommit, " + delivery + remark, connector.process(), {bench, database, topic});
}

Latency of_peer(Bench& bench, const std::string& name, const Settings& tuning, Peer::Delivery delivery) {
  const std::string database = bench.new_database();
  Peer peer(bench, database);
  bench.renew_topic(peer.topic());
  Process& process = peer.launch(tuning, delivery);
  peer.wait_until_streaming();
  return measure("Debezium, " + name, process, {bench, database, peer.topic()});
}

}  // namespace

void measure_latency(Bench& bench) {
  using enum Peer::Delivery;
  const Latency plain = of_peer(bench, "defaults", {}, at_least_once);
  const Latency tuned_exact = of_peer(bench, "tuned, exactly-once", Peer::kForLatency, exactly_once);
  const Latency exact = of_ours(bench, "exactly-once");
  const Latency tuned = of_peer(bench, "tuned, at-least-once", Peer::kForLatency, at_least_once);
  const Latency quick = of_ours(bench, "at-least-once");
  bench.put_kafka_at(1ms);
  const Latency far_exact = of_ours(bench, "exactly-once", ", broker 1 ms away");
  const Latency far_quick = of_ours(bench, "at-least-once", ", broker 1 ms away");
  const Latency far_tuned = of_peer(bench, "tuned, at-least-once, broker 1 ms away", Peer::kForLatency, at_least_once);
  bench.put_kafka_at(0ms);

  std::string table = "| p50 / p99, ms | 20 orders/s | 1,000 orders/s | idle CPU, % of a core |\n|---|---|---|---|\n";
  const auto both = [](const Spread& ms) { return figure(ms.median()) + " / " + figure(ms.quantile(0.99)); };
  for (const Latency* each : {&exact, &quick, &plain, &tuned_exact, &tuned, &far_exact, &far_quick, &far_tuned}) {
    table +=
        fmt::format("| {} | {} | {} | {:.1f} |\n", each->name, both(each->slow), both(each->fast), each->idle_percent);
  }
  table += '\n' + kVerdictHead;
  for (const auto& [rate, part] : {std::pair("20", &Latency::slow), std::pair("1,000", &Latency::fast)}) {
    const auto ratio = [member = part](const Latency& a, const Latency& b) {
      return (a.*member).median() / (b.*member).median();
    };
    table += verdict(fmt::format("p50 at {}/s, exactly once", rate), "1/20 of default Debezium",
                     "1/" + figure(ratio(plain, exact)), ratio(plain, exact) >= 20);
    table +=
        verdict("", "below its exactly-once mode", figure(ratio(exact, tuned_exact)), ratio(exact, tuned_exact) < 1);
    table += verdict(fmt::format("p50 at {}/s, at least once", rate), "0.7 of Debezium tuned for latency",
                     figure(ratio(quick, tuned)), ratio(quick, tuned) <= 0.7);
  }
  publish("latency", table);
}

}  // namespace benchmark

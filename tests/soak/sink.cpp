#include "tests/soak/sink.h"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <thread>

#include "tests/support/port.h"
#include "tests/support/shared.h"

namespace soak {
namespace {

using namespace support;

class FileSink : public Sink {
 public:
  explicit FileSink(const std::string& disk) : path_(disk + "/messages.jsonl") {}

  std::string url() const override { return "file:" + path_; }

  void follow(const std::stop_token& stop, const Arrivals& handler) override {
    std::vector<Line> lines;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) {
      std::ifstream file(path_);
      // A restart cuts off what was not committed, and may write something else in its place.
      while (!lines.empty() && !is_next(file, lines.back())) lines.pop_back();
      if (lines.empty()) rewind(file, 0);
      Messages messages;
      std::streamoff offset = file.tellg();
      for (std::string line; std::getline(file, line) && !file.eof(); offset = file.tellg()) {
        if (!parse_into(messages, line)) break;
        lines.push_back({offset, std::hash<std::string>()(line)});
      }
      if (!messages.empty()) handler(messages);
    }
  }

  bool read_again(const Arrivals& handler) override {
    std::ifstream file(path_);
    for (std::string line; std::getline(file, line);) handler(parse_lines(line + '\n'));
    return true;
  }

 private:
  struct Line {
    std::streamoff offset;
    size_t hash;
  };

  static void rewind(std::ifstream& file, std::streamoff offset) {
    file.clear();
    file.seekg(offset);
  }

  static bool is_next(std::ifstream& file, const Line& known) {
    rewind(file, known.offset);
    std::string line;
    return std::getline(file, line) && !file.eof() && std::hash<std::string>()(line) == known.hash;
  }

  // A line is torn if the file is cut while it is read. `read_again` is strict.
  static bool parse_into(Messages& messages, const std::string& line) try {
    messages.push_back(parse_lines(line + '\n').at(0));
    return true;
  } catch (const std::exception&) {
    return false;
  }

  std::string path_;
};

class RabbitSink : public Sink {
 public:
  RabbitSink(std::string topic, bool shared)
      : queue_(std::move(topic)), broker_(shared ? shared_rabbitmq() : own_.emplace()), proxy_(broker_.port()) {
    broker_.declare_queue(queue_);
    broker_.bind(queue_, "amq.topic", queue_ + ".#");
  }

  std::string url() const override { return RabbitMq(proxy_.port()).url(); }
  Repeats repeats() const override { return Repeats::with_the_same_id; }
  std::vector<Proxy*> proxies() override { return {&proxy_}; }

  void follow(const std::stop_token& stop, const Arrivals& handler) override {
    while (!stop.stop_requested()) {
      try {
        support::follow(broker_, queue_, stop, handler);
      } catch (const std::runtime_error&) {
        std::this_thread::sleep_for(100ms);
      }
    }
  }

  void kill_broker(uint32_t /*choice*/, const std::function<void()>& /*await_flow*/) override {
    broker_.kill();
    broker_.start();
  }

 private:
  std::string queue_;
  std::optional<RabbitMq> own_;
  RabbitMq& broker_;
  Proxy proxy_;
};

class KafkaSink : public Sink {
 public:
  KafkaSink(std::string name, uint16_t port) : topic_(std::move(name)), client_(port) {}

  std::string url() const override { return client_.url(); }
  void await_topic() override {
    eventually("the topic", [&] { return client_.partitions(topic_) > 0; });
  }
  void follow(const std::stop_token& stop, const Arrivals& handler) override {
    support::follow(client_, topic_, stop, handler);
  }
  Messages read_unfollowed(const std::string& topic) override { return client_.read(topic); }

 protected:
  const std::string& topic() const { return topic_; }
  const Kafka& client() const { return client_; }

 private:
  std::string topic_;
  Kafka client_;
};

// Three nodes, each a broker and a controller. Only the connector uses the listeners behind the proxies.
class KafkaCluster : public KafkaSink {
 public:
  explicit KafkaCluster(std::string name) : KafkaSink(std::move(name), free_port()) {
    nodes_[0].port = client().port();
    for (int id = 0; id < kNodes; ++id) start(id);
    nodes_[0].process->wait_until("the cluster to form", [&] { return nodes(client()) == kNodes; }, 10min);
  }

  std::string url() const override {
    return fmt::format("kafka://127.0.0.1:{},127.0.0.1:{},127.0.0.1:{}", nodes_[0].proxy.port(), nodes_[1].proxy.port(),
                       nodes_[2].proxy.port());
  }
  std::vector<Proxy*> proxies() override { return {&nodes_[0].proxy, &nodes_[1].proxy, &nodes_[2].proxy}; }

  void kill_broker(uint32_t choice, const std::function<void()>& await_flow) override {
    std::vector<int> ids;
    eventually("all replicas to be in sync", [&] { return !(ids = leaders(client(), topic(), kNodes)).empty(); }, 5min);
    const int leader = ids[choice % ids.size()];
    nodes_.at(leader).process->kill();
    await_flow();
    start(leader);
  }

 private:
  static constexpr int kNodes = 3;

  struct Node {
    TempDir dir;
    uint16_t port = free_port();
    uint16_t controller = free_port();
    uint16_t proxied = free_port();
    Proxy proxy{proxied};
    std::optional<Process> process;
  };

  void start(int id) {
    Node& node = nodes_.at(id);
    const Strings command{
        project_file("scripts/server"),
        "kafka",
        node.dir.path(),
        std::to_string(node.port),
        std::to_string(node.controller),
        fmt::format("node.id={}", id),
        fmt::format("controller.quorum.voters=0@127.0.0.1:{},1@127.0.0.1:{},2@127.0.0.1:{}", nodes_[0].controller,
                    nodes_[1].controller, nodes_[2].controller),
        fmt::format("listeners=PLAINTEXT://127.0.0.1:{},CONTROLLER://127.0.0.1:{},PROXIED://127.0.0.1:{}", node.port,
                    node.controller, node.proxied),
        fmt::format("advertised.listeners=PLAINTEXT://127.0.0.1:{},PROXIED://127.0.0.1:{}", node.port,
                    node.proxy.port()),
        "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT",
        "num.partitions=3",
        "default.replication.factor=3",
        "min.insync.replicas=2",
        "offsets.topic.replication.factor=3",
        "transaction.state.log.replication.factor=3",
        "transaction.state.log.min.isr=2",
        "broker.session.timeout.ms=6000",
        "broker.heartbeat.interval.ms=1000",
        "initial.broker.registration.timeout.ms=600000",
        "log.cleaner.dedupe.buffer.size=4000000"};
    node.process.emplace(command, ProcessOptions{.environment = kFrugalJava});
  }

  std::array<Node, kNodes> nodes_;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const std::string& kind, const std::string& topic, const std::string& disk,
                                bool shared) {
  if (kind == "file") return std::make_unique<FileSink>(disk);
  if (kind == "rabbitmq") return std::make_unique<RabbitSink>(topic, shared);
  if (kind != "kafka") throw std::runtime_error("--sink is kafka, rabbitmq or file");
  if (shared) return std::make_unique<KafkaSink>(topic, shared_kafka().port());
  return std::make_unique<KafkaCluster>(topic);
}

}  // namespace soak

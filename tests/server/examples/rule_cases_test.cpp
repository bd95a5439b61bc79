// Runs tests/cases/rules, which the recipes quote, through `aftercommit run`.

#include <filesystem>
#include <regex>
#include <set>

#include "tests/server/common.h"

namespace {

using namespace support;

constexpr std::string_view kStart = "\n-- start\n";

std::string case_file(const std::string& name) { return project_file("tests/cases/rules/" + name); }

std::set<std::string> case_names() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(case_file(""))) names.insert(entry.path().stem());
  return names;
}

// The values of a header, each once, in the order in which they first come.
Strings distinct(const Messages& messages, const std::string& header) {
  Strings found;
  for (const Message& message : messages) {
    const auto value = message.headers.find(header);
    if (value != message.headers.end() && std::ranges::count(found, value->second) == 0) found.push_back(value->second);
  }
  return found;
}

// Numbers the ids, positions and times wherever they occur, so that the lines still tell which are equal.
Strings as_case(std::string output) {
  static const std::regex kSource(R"("source":\{"version":[^}]*("table":"[^"]*")[^}]*\},"transaction":null)");
  static const std::regex kClock(R"(,"ts_ms":\d+,"ts_us":\d+,"ts_ns":\d+)");
  const Messages messages = parse_lines(output);
  for (const auto& [header, label] : {std::pair("id", "id"), {"position", "position"}, {"committed_at", "time"}}) {
    int number = 0;
    for (const std::string& value : distinct(messages, header)) {
      const std::string quoted = '"' + value + '"';
      const std::string mark = fmt::format("\"<{} {}>\"", label, ++number);
      for (size_t at = 0; (at = output.find(quoted, at)) != std::string::npos;) output.replace(at, quoted.size(), mark);
    }
  }
  return lines_of(std::regex_replace(std::regex_replace(output, kSource, R"("source":{$1})"), kClock, ""));
}

// A case that has been run. The server must be the test's own, as the database is always `shop`.
class RuleCase {
 public:
  RuleCase(MySql& server, const std::string& name, const std::string& sink = "", const std::string& sink_keys = "")
      : connector({.source = server.url(),
                   .rules = read_file(case_file(name + ".toml")),
                   .sink = sink,
                   .sink_keys = sink_keys,
                   .name = "mall"}) {
    const std::string sql = read_file(case_file(name + ".sql"));
    const size_t start = sql.find(kStart);
    if (start == std::string::npos) throw std::runtime_error(name + ".sql has no line `-- start`");
    const auto now = [&] { return server.value("SELECT DATE_FORMAT(UTC_TIMESTAMP(6), '%Y-%m-%dT%H:%i:%s.%fZ')"); };
    const TempDir dir;
    server.sql({"DROP DATABASE IF EXISTS shop", "CREATE DATABASE shop"});
    began = now();
    for (const std::string& part : {sql.substr(0, start), sql.substr(start)}) {
      write_file(dir / "part.sql", part);
      server.run_file(dir / "part.sql", {"shop"});
      connector.catch_up();
    }
    ended = now();
  }

  Connector connector;
  std::string began;
  std::string ended;
};

void expect_true_times(const RuleCase& run, const Messages& messages) {
  const Strings times = Strings{run.began} + distinct(messages, "committed_at") + Strings{run.ended};
  EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
}

// A replay from the first position gives the events from there on again, and so does one from the last.
void expect_true_positions(RuleCase& run, const Messages& messages) {
  const auto is_not_from_log = [](const Message& message) { return !message.headers.contains("position"); };
  const Strings positions = distinct(messages, "position");
  if (positions.empty()) return;
  for (const std::string& position : std::set{positions.front(), positions.back()}) {
    Messages wanted;
    for (Message message : messages) {
      if (is_not_from_log(message) || (wanted.empty() && message.headers.at("position") != position)) continue;
      message.headers["replay"] = "true";
      wanted.push_back(message);
    }
    const Outcome outcome = run.connector.command("replay", {"--from", position, "--sink", "stdout:"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
    Messages replayed = parse_lines(outcome.out);
    std::erase_if(replayed, is_not_from_log);
    EXPECT_EQ(replayed, wanted) << "from " << position;
  }
}

void expect_case(MySql& server, const std::string& name) {
  SCOPED_TRACE(name);
  RuleCase run(server, name);
  const Strings wanted = lines_of(read_file(case_file(name + ".jsonl")));
  ASSERT_THAT(wanted, Not(IsEmpty()));
  EXPECT_THAT(as_case(read_file(run.connector.file())), testing::ElementsAreArray(wanted));
  expect_true_times(run, run.connector.messages());
  expect_true_positions(run, run.connector.messages());
}

FOR_EACH_KIND_OF_LOG(RuleCases);

TEST_P(RuleCases, GiveTheirMessagesAndReplayThem) {
  MySql server(flags());
  const auto names = case_names();
  ASSERT_THAT(names, Not(IsEmpty()));
  for (const std::string& name : names) EXPECT_NO_THROW(expect_case(server, name)) << name;
}

TEST(CloudEvents, TheJavaSdkReadsTheRecipeFromKafka) {
  MySql server(kGtids);
  const std::string prefix = unique_name("cloud") + '.';
  const std::string topic = prefix + "order.events";
  shared_kafka().create_topic(topic);
  const RuleCase run(server, "cloud_event", shared_kafka().url(), fmt::format("topic_prefix = '{}'", prefix));
  const Messages sent = shared_kafka().wait_for(topic, 2);

  // The first run on a machine may download the SDK.
  const Outcome read = Process({project_file("tests/cloudevents/run"), shared_kafka().label(), topic, "2"}).wait(4min);
  EXPECT_EQ(read.exit_code, 0) << read.log;
  const auto event = [&](size_t index, std::string_view order, std::string_view total) {
    return fmt::format(
        R"(1.0 {0} /mall/shop/orders com.example.order.created {1} {2} application/json {{"orderId":{1},"total":"{3}"}})",
        sent.at(index).headers.at("id"), order, sent.at(index).headers.at("committed_at"), total);
  };
  EXPECT_THAT(lines_of(read.out), ElementsAre(event(0, "42", "19.90"), event(1, "9007199254740993", "5.00")));
}

}  // namespace

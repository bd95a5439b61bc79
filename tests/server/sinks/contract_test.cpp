// What every sink promises, through the built program.

#include <thread>

#include "tests/server/sinks/crash_trial.h"

namespace {

using namespace support;
using enum SinkKind;

using SinkCrash = testing::TestWithParam<SinkKind>;

class SinkContract : public testing::TestWithParam<SinkKind> {
 protected:
  Shop shop{shared_gtid_mysql()};
  Outlet outlet{GetParam()};
  Connector connector{outlet.config(shop, outlet.event(shop, "Order", "orders", "fields = { id = 'id' }"))};
};

class SinkLimit : public SinkContract {
 protected:
  SinkLimit() {
    shop.sql("ALTER TABLE orders ADD note MEDIUMTEXT");
    connector.config.rules += "headers = { note = '{note}' }\n";
  }

  void place(int64_t id, bool oversized) {
    shop.sql(fmt::format("INSERT INTO orders (id, note) VALUES ({}, REPEAT('x', {}))", id,
                         oversized ? Outlet::kOversizedBytes : 1));
  }
};

const auto kAllSinks = testing::Values(kafka_exactly_once, kafka_at_least_once, rabbitmq, file);
INSTANTIATE_TEST_SUITE_P(, SinkCrash, kAllSinks, sink_name);
INSTANTIATE_TEST_SUITE_P(, SinkContract, kAllSinks, sink_name);
INSTANTIATE_TEST_SUITE_P(, SinkLimit, testing::Values(kafka_exactly_once, kafka_at_least_once, rabbitmq), sink_name);

// The trials run at once, since on Kafka each waits 6 s for the dead holder's lease.
TEST_P(SinkCrash, AtEachStepLosesNothingAndMarksWhatWasSent) {
  // A second pass has the first one's work behind it.
  std::vector<Crash> crashes{
      {"leased", 1}, {"loaded", 1}, {"gated", 2},      {"written", 2},     {"attachment-stored", 2},
      {"stored", 2}, {"marked", 2}, {"chunk-read", 2}, {"chunk-queued", 2}};
  if (GetParam() == kafka_exactly_once) crashes.push_back({"staged", 1});
  shared_mysql();
  start_shared_broker(GetParam());
  std::vector<std::jthread> trials;
  trials.reserve(crashes.size());
  for (const Crash& crash : crashes) trials.emplace_back(run_crash_trial, GetParam(), crash);
}

TEST_P(SinkContract, ASecondInstanceStandsByAndTakesOver) {
  connector.start();
  Connector standby(connector.config);
  standby.launch().wait_for_log("standing by");
  shop.place_each(1, 10);
  EXPECT_TRUE(same_sequence(keys(outlet.read(10)), numbers(1, 10)));
  EXPECT_THAT(standby.log(), Not(HasSubstr("streaming from")));
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1) << connector.log();

  shop.place_each(11, 20);
  connector.kill();
  shop.place_each(21, 30);
  standby.wait_for_log("streaming from");
  EXPECT_TRUE(same_sequence(keys(outlet.first_copies(30)), numbers(1, 30)));
}

TEST_P(SinkContract, OffsetShowAndReplayDisturbNobody) {
  connector.start();
  const size_t quiet_from = connector.log().size();
  const std::string from = shop.server().gtid_position();
  shop.place_each(1, 5);
  const Strings stretch{"--from", from, "--to", shop.server().gtid_position()};
  const Strings ids = headers(outlet.read(5), "id");
  // The next batch shows that those five are stored.
  shop.place(6);
  outlet.read(6);

  EXPECT_THAT(connector.offset(), testing::StartsWith("gtid:"));
  // A replay into the live file would need the lease.
  const bool aside = GetParam() == file;
  const Outcome replay = connector.command("replay", aside ? stretch + Strings{"--sink", "stdout:"} : stretch);
  ASSERT_EQ(replay.exit_code, 0) << replay.log;
  shop.place_each(7, 10);

  const Messages all = outlet.read(10);
  const auto is_replayed = [](const Message& message) { return message.headers.contains("replay"); };
  EXPECT_TRUE(same_sequence(keys(only(all, std::not_fn(is_replayed))), numbers(1, 10)));
  EXPECT_TRUE(same_sequence(headers(aside ? parse_lines(replay.out) : only(all, is_replayed), "id"), ids));
  const std::string log = connector.log().substr(quiet_from);
  EXPECT_THAT(log, testing::AllOf(Not(HasSubstr("streaming from")), Not(HasSubstr("standing by"))));
  connector.stop();
}

TEST_P(SinkContract, ANameThatHasRunGoesOnFromItsCheckpoint) {
  const std::string beginning = shop.server().gtid_position();
  connector.start();
  shop.place_each(1, 5);
  outlet.read(5);
  connector.stop();

  // Each successor has a new state directory. To heed `start`, the first would lose orders and the second repeat them.
  int64_t last = 5;
  for (const std::string& start : {std::string("now"), beginning}) {
    shop.place_each(last + 1, last + 5);
    last += 5;
    Connector successor(connector.config);
    successor.config.source_keys = start_at(start);
    successor.catch_up();
    EXPECT_TRUE(same_sequence(keys(outlet.read(last)), numbers(1, last))) << "with start = " << start;
  }
}

TEST_P(SinkLimit, OversizedRowsBecomeDeadLettersInTheirPlacesWithoutARestart) {
  constexpr int64_t kOrders = 250;
  connector.config.sink_keys += fmt::format("dead_letter = '{}'\n", outlet.topic());
  connector.start();
  // Two in five are oversized, side by side. Transactions have three rows, so those come first, last and in between.
  Strings expected;
  for (int64_t id = 1; id <= kOrders; ++id) {
    if (id % 3 == 1) shop.sql("BEGIN");
    const bool oversized = id % 5 == 1 || id % 5 == 2;
    place(id, oversized);
    expected.push_back(fmt::format("{} {}", oversized ? "dead letter" : "order", id));
    if (id % 3 == 0 || id == kOrders) shop.sql("COMMIT");
  }

  Strings arrived;
  for (const Message& message : outlet.read(kOrders)) {
    if (message.headers.contains("note")) {
      arrived.push_back("order " + message.key);
    } else {
      arrived.push_back("dead letter " + message.at("/key/id"));
      EXPECT_THAT(message.at("/reason"), testing::AllOf(HasSubstr(Outlet::kLimit), Not(HasSubstr("xxxx"))));
    }
  }
  EXPECT_TRUE(same_sequence(arrived, expected));
  EXPECT_EQ(occurrences(connector.log(), "streaming from"), 1);
  connector.stop();
}

TEST_P(SinkLimit, WithoutDeadLettersAllBeforeAnOversizedRowIsPublishedAndItStops) {
  connector.catch_up();
  for (int64_t id = 1; id <= 10; ++id) place(id, id == 6 || id == 9);
  for (const char* run : {"the first run", "the second run"}) {
    SCOPED_TRACE(run);
    expect_fault(connector.run(), {R"("6")", Outlet::kLimit});
    EXPECT_TRUE(same_sequence(keys(outlet.read(5)), numbers(1, 5)));
  }
}

}  // namespace

// From a running Debezium connector to aftercommit, with `import --offset`.

#include <array>
#include <nlohmann/json.hpp>

#include "tests/server/debezium/imported.h"
#include "tests/support/load.h"

namespace {

using namespace support;
using testing::HasSubstr;

// Each partition has its orders in order, all have every order once, and both programs have sent some.
void expect_each_order_once(const std::string& topic, int64_t last) {
  std::map<int32_t, int64_t> latest;
  std::vector<int64_t> ids;
  size_t ours = 0;
  for (const Message& message : shared_kafka().wait_for(topic, last)) {
    ids.push_back(nlohmann::json::parse(message.key).at("id"));
    ASSERT_LT(std::exchange(latest[message.partition], ids.back()), ids.back());
    ours += message.headers.count("id");
  }
  std::ranges::sort(ids);
  ASSERT_EQ(std::ranges::adjacent_find(ids), ids.end());
  EXPECT_EQ(std::ssize(ids), last);
  EXPECT_EQ(ids.back(), last);
  EXPECT_THAT(ours, testing::AllOf(testing::Gt(0), testing::Lt(last)));
}

class Move {
 public:
  Move(Connect& connect, MySql& server, const Settings& more = {}) : shop(server), connect_(connect) {
    settings_ = connect.source_settings(name_, server) + kBareJson + more +
                Settings{{"table.include.list", shop.orders()},
                         {"topic.creation.default.partitions", "3"},
                         {"topic.creation.default.replication.factor", "1"}};
    connect.add(name_, settings_);
  }

  const std::string& name() const { return name_; }
  std::string topic() const { return name_ + '.' + shop.orders(); }
  Imported import() const { return {connect_, settings_, {"--offset", connect_.offsets_url(name_)}}; }

  Shop shop;

 private:
  Connect& connect_;
  std::string name_ = unique_name("move");
  Settings settings_;
};

void move_under_load(Connect& connect, Move& move) {
  const std::string start = move.shop.server().file_position();
  Load load(move.shop);
  connect.wait_until_past(move.name(), start);
  EXPECT_THAT([&] { move.import(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("is not stopped")));
  connect.stop(move.name());
  load.wait_for_more(50);
  const Imported imported = move.import();
  Process run(aftercommit({"run", imported.file()}));
  run.wait_for_log("streaming from");
  load.wait_for_more(100);
  const int64_t last = load.finish();
  shared_kafka().wait_for(move.topic(), last);
  EXPECT_EQ(run.stop(), 0);
  expect_each_order_once(move.topic(), last);
}

// Small batches keep Debezium slow enough to be stopped inside the transaction.
void move_inside_a_transaction(Connect& connect, Move& move) {
  constexpr int64_t kOrders = 30'000;
  const std::string start = move.shop.server().file_position();
  move.shop.place_together(1, kOrders);
  move.shop.place(kOrders + 1);
  connect.wait_until_past(move.name(), start);
  connect.stop(move.name());
  ASSERT_LT(shared_kafka().read(move.topic()).size(), kOrders);

  const Imported imported = move.import();
  ASSERT_THAT(imported.toml, HasSubstr(",row="));
  Process killed(aftercommit({"run", imported.file()}), {.environment = {"AFTERCOMMIT_INTERRUPT=kill:written:1"}});
  killed.wait_for_log("interrupted at written");
  imported.catch_up();
  expect_each_order_once(move.topic(), kOrders + 1);
}

TEST(Debezium, HandsOverWithNoRowLostOrRepeated) {
  MySql with_gtids(kGtids + Strings{"--binlog-rows-query-log-events=ON"});
  MySql plain;
  Connect connect(shared_kafka());
  const Settings slow{{"max.batch.size", "16"}, {"max.queue.size", "32"}, {"poll.interval.ms", "20"}};
  std::array moves{Move(connect, with_gtids), Move(connect, with_gtids, slow), Move(connect, plain, slow)};
  connect.wait_until_streaming(moves.size());
  move_under_load(connect, moves[0]);
  move_inside_a_transaction(connect, moves[1]);
  move_inside_a_transaction(connect, moves[2]);
}

}  // namespace

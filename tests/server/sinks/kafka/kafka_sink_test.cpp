// The sink by itself on a real broker, for what the program cannot be steered into.

#include <gmock/gmock.h>

#include <set>

#include "sinks/driver.h"
#include "sinks/kafka/admin.h"
#include "sinks/kafka/checkpoint_records.h"
#include "sinks/kafka/producer.h"
#include "tests/sink_calls.h"
#include "tests/support/shared.h"

namespace {

using namespace sink_calls;
using namespace support;
using base::Fault;
using sinks::Content;
using sinks::State;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The parameter is whether it uses transactions.
class KafkaSink : public testing::TestWithParam<bool> {
 protected:
  std::unique_ptr<sinks::Sink> acquired() const {
    auto sink = sinks::make_sink(options);
    take_over(*sink);
    return sink;
  }

  sinks::Batch orders(int first, int last, const std::string& body = "{}") const {
    sinks::Batch batch;
    for (const auto& key : numbers(first, last))
      batch.add({key, topic, "", {Content::text, key}, {Content::json, body}});
    return batch;
  }

  // Writes to the checkpoint's topic behind the sink's back. A transaction is aborted.
  void write_state(const sinks::Payload& key, const sinks::Payload& value, bool in_transaction) const {
    sinks::Wait wait({});
    sinks::kafka::TransactionTimeout timeout;
    sinks::kafka::Producer producer(options, in_transaction ? &timeout : nullptr);
    producer.topics().learn({store}, wait);
    if (in_transaction) {
      producer.fence(wait);
      producer.begin();
    }
    producer.write_state({.topic = store, .key = key, .body = value}, wait);
    producer.flush(wait);
  }

  void expect_lost(const std::string& how) const {
    EXPECT_THAT([&] { acquired(); }, ThrowsMessage<Fault>(HasSubstr(how)));
    EXPECT_THAT([&] { sinks::make_sink(options)->peek({}); }, ThrowsMessage<Fault>(HasSubstr(how)));
  }

  const Kafka& kafka = shared_kafka();
  const std::string topic = unique_name("topic");
  sinks::Options options{
      .driver = &sinks::kKafka, .name = unique_name("sink"), .address = kafka.label(), .exactly_once = GetParam()};
  const std::string store = "aftercommit." + options.name;
};

INSTANTIATE_TEST_SUITE_P(Delivery, KafkaSink, testing::Bool(),
                         [](const auto& test) { return test.param ? "ExactlyOnce" : "AtLeastOnce"; });

TEST_P(KafkaSink, KeepsNullApartFromEmpty) {
  const std::vector<sinks::Header> headers{{"type", "Created"}, {"empty", ""}};
  sinks::Batch batch;
  batch.add({"a", topic, "", {Content::text, "1"}, {Content::text, ""}, headers});
  batch.add({"b", topic, "", {Content::text, "1"}, {}});
  commit(*acquired(), batch, checkpoint("1"));
  EXPECT_EQ(kafka.wait_for(topic, 2), (Messages{{topic, "1", {{"id", "a"}, {"type", "Created"}, {"empty", ""}}, ""},
                                                {topic, "1", {{"id", "b"}}, std::nullopt}}));
}

TEST_P(KafkaSink, AMessageToEveryPartitionKeepsItsPlaceInEachAndReachesNewOnes) {
  kafka.create_topic(topic, 2);
  const auto sink = acquired();
  // Of two partitions, the keys 1 and 2 go to 1 and 0; of three, to 0 and 2.
  const auto clear_between_orders = [&](const std::string& id) {
    sinks::Batch batch = orders(1, 2);
    batch.add({.id = id, .topic = topic, .body = {Content::text, "clear"}, .to_every_partition = true});
    batch.append(orders(1, 2));
    commit(*sink, batch, checkpoint(id));
  };
  const std::string id = "00000000-0000-8000-8000-00000000000";
  clear_between_orders(id + "1");
  kafka.grow_topic(topic, 3);
  kafka.configure_topic(topic, "cleanup.policy", "compact");
  sinks::Wait wait({});
  sinks::kafka::Client client(RD_KAFKA_PRODUCER, options, {});
  eventually("the new policy", [&] {
    auto settings = sinks::kafka::Admin(client, wait).settings_of(RD_KAFKA_RESOURCE_TOPIC, {topic});
    return settings[topic]["cleanup.policy"] == "compact";
  });
  clear_between_orders(id + "2");

  std::map<int32_t, Strings> arrived;
  std::set<std::string> ids;
  for (const Message& message : kafka.wait_for(topic, 13)) {
    arrived[message.partition].push_back(message.value == "clear" ? "clear" + message.key : message.key);
    if (message.value == "clear") ids.insert(message.headers.at("id"));
  }
  EXPECT_EQ(arrived, (std::map<int32_t, Strings>{{0, {"2", "clear", "2", "1", "clear{}", "1"}},
                                                 {1, {"1", "clear", "1", "clear{}"}},
                                                 {2, {"2", "clear{}", "2"}}}));
  EXPECT_THAT(ids, testing::AllOf(testing::SizeIs(5), testing::IsSupersetOf({id + "1", id + "2"}),
                                  testing::Each(testing::MatchesRegex("00000000-0000-8000-8000-[0-9a-f]{12}"))));
}

TEST_P(KafkaSink, KeysReachNewPartitionsWithoutARestart) {
  kafka.create_topic(topic, 1);
  options.client["topic.metadata.refresh.interval.ms"] = "200";
  const auto sink = acquired();
  commit(*sink, orders(1, 2), checkpoint("1"));
  kafka.grow_topic(topic, 3);
  // Of three partitions, the key 2 goes to the last.
  size_t sent = 2;
  eventually("a message in a new partition", [&] {
    commit(*sink, orders(2, 2), checkpoint("2"));
    return kafka.wait_for(topic, ++sent).back().partition == 2;
  });
}

TEST_P(KafkaSink, LeavesPartitionsToAPartitionerThatTheUserNames) {
  kafka.create_topic(topic, 2);
  options.client["partitioner"] = "consistent";
  commit(*acquired(), orders(1, 8), checkpoint("1"));
  // By the keys' CRC-32.
  EXPECT_EQ(keys(kafka.wait_for(topic, 8)), (Strings{"4", "5", "6", "7", "1", "2", "3", "8"}));
}

TEST_P(KafkaSink, WritesALargeAttachmentOnceAndDeletesTheOneBefore) {
  std::string tables;
  for (const auto& number : numbers(1, 400'000)) tables += number;
  auto sink = acquired();
  const State first = checkpoint("1", tables);
  commit(*sink, {}, first);
  commit(*sink, orders(1, 1), {"2", first.attachment});
  const auto stored = take_over(*sink).value();
  EXPECT_EQ(stored.head, "2");
  EXPECT_TRUE(*stored.attachment == tables);
  commit(*sink, {}, {"3", stored.attachment});
  commit(*sink, {}, checkpoint("4", ""));
  EXPECT_THAT(take_over(*sink).value(), testing::FieldsAre("4", testing::Pointee(testing::IsEmpty())));

  std::map<std::string, std::string> history;  // w for a write, d for a deletion
  for (const auto& record : kafka.read(store)) history[record.key] += record.value ? 'w' : 'd';
  EXPECT_EQ(history.extract("checkpoint").mapped(), "wwww");
  EXPECT_THAT(history, testing::AllOf(testing::SizeIs(9), testing::Each(testing::Pair(testing::_, "wd"))));
}

TEST_P(KafkaSink, AStartReadsOnlyTheEndOfALongTopic) {
  const auto sink = acquired();
  const auto attachment = checkpoint("").attachment;
  const std::string padding(200'000, 'x');
  commit(*sink, {}, {"first", attachment});
  sinks::Wait wait({});
  sinks::kafka::Producer stranger(options, nullptr);
  stranger.topics().learn({store}, wait);
  for (int i = 0; i < 3000; ++i) stranger.write_state({.topic = store, .key = {Content::text, "other"}}, wait);
  stranger.flush(wait);
  EXPECT_THAT(take_over(*sink).value(), testing::FieldsAre("first", testing::Pointee(*attachment)));
  const auto records_read = [&] {
    return sinks::kafka::CheckpointRecords::read(options, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, wait).count;
  };
  EXPECT_GT(records_read(), 3000);

  for (const auto& number : numbers(1, 8)) commit(*sink, {}, {number + padding, attachment});
  EXPECT_LE(records_read(), 512);
  EXPECT_TRUE(take_over(*sink).value().head == "8" + padding);
  EXPECT_EQ(*sinks::make_sink(options)->peek({}).value().attachment, *attachment);
}

TEST_P(KafkaSink, StagedMessagesBelongToTheNextCommit) {
  const auto sink = acquired();
  const auto stage = [&](int first, int last) {
    sinks::Batch batch = orders(first, last, std::to_string(first));
    admit(*sink, batch);
    EXPECT_TRUE(sink->stage(batch, {}, {}));
    EXPECT_TRUE(batch.empty());
    batch.append(orders(first, last, "overwritten"));
  };
  stage(1, 2);
  stage(3, 3);
  stage(4, 5);
  commit(*sink, orders(6, 6, "6"), checkpoint("6"));
  stage(7, 7);
  eventually("order 7 to be sent", [&] { return kafka.read(topic, Isolation::read_uncommitted).size() == 7; });
  EXPECT_EQ(take_over(*sink).value().head, "6");
  stage(8, 8);
  commit(*sink, {}, checkpoint("8"));

  const Strings expected = Strings{"1", "1", "3", "4", "4", "6"} + (GetParam() ? Strings{"8"} : Strings{"7", "8"});
  EXPECT_EQ(values(kafka.wait_for(topic, expected.size())), expected);
}

TEST_P(KafkaSink, PeekAndSendDisturbNobody) {
  const auto other = sinks::make_sink(options);
  EXPECT_FALSE(other->peek({}));
  EXPECT_EQ(kafka.partitions(store), 0);
  const auto holder = acquired();
  commit(*holder, orders(1, 1), checkpoint("1"));
  eventually("the checkpoint", [&] { return other->peek({}).value_or(checkpoint("")).head == "1"; });
  deliver(*other, orders(2, 2));
  commit(*holder, orders(3, 3), checkpoint("3"));
  EXPECT_EQ(keys(kafka.wait_for(topic, 3)), numbers(1, 3));
}

TEST_P(KafkaSink, AStandbyTakesOverWhenTheHolderLeaves) {
  auto holder = acquired();
  const auto standby = sinks::make_sink(options);
  const auto stored = take_over(*standby, [&](const sinks::Waiting& waiting) {
    if (!holder || !waiting.standby) return;
    EXPECT_THAT(waiting.reason, HasSubstr("another instance"));
    commit(*holder, orders(1, 1), checkpoint("1"));
    holder.reset();
  });
  EXPECT_EQ(stored.value().head, "1");
}

// One that stayed would keep the next holder waiting for its session to time out.
TEST_P(KafkaSink, AStandbyThatStopsLeavesTheGroup) {
  const auto holder = acquired();
  sinks::Wait wait({});
  sinks::kafka::Client client(RD_KAFKA_PRODUCER, options, {});
  const auto members = [&] { return sinks::kafka::Admin(client, wait).group_members(store).value().size(); };
  auto standby = sinks::make_sink(options);
  const std::stop_source stop;
  const auto stop_standby = [&](const sinks::Waiting& waiting) {
    if (waiting.standby) stop.request_stop();
  };
  EXPECT_THROW(standby->acquire(stop.get_token(), stop_standby), base::Stopped);
  EXPECT_EQ(members(), 2);
  standby.reset();
  EXPECT_EQ(members(), 1);
}

TEST_P(KafkaSink, RejectsBeforeAnythingOfTheBatchIsWritten) {
  kafka.create_topic(topic, 1, {{"cleanup.policy", "compact"}, {"max.message.bytes", "2000"}});
  const auto sink = acquired();
  const std::string large(2000, 'x');
  const std::vector<std::pair<sinks::Message, std::string>> cases{
      {{"2", "no spaces", "", {Content::text, "2"}}, R"(key "2" is for "no spaces", which is not a legal)"},
      {{"2", topic}, "has no key"},
      {{"2", topic, "", {Content::text, "2"}, {Content::text, large}},
       "2102 bytes, and its max.message.bytes is 2000"}};
  for (const auto& [message, cause] : cases) {
    sinks::Batch batch = orders(1, 1);
    batch.add(message);
    batch.append(orders(3, 3));
    expect_one_refusal(*sink, batch, 1, cause);
  }
  EXPECT_THAT(kafka.read(topic, Isolation::read_uncommitted), testing::IsEmpty());
}

TEST_P(KafkaSink, SmallMessagesPassALimitThatTheirBatchExceeds) {
  options.client = {{"compression.type", "none"}, {"queue.buffering.max.messages", "10"}};
  kafka.create_topic(topic, 1, {{"max.message.bytes", "2000"}});
  const auto sink = acquired();
  commit(*sink, orders(1, 200, std::string(300, 'x')), checkpoint("1"));
  commit(*sink, orders(201, 300, ""), checkpoint("2"));
  commit(*sink, orders(301, 301, std::string(1894, 'x')), checkpoint("3"));
  EXPECT_EQ(keys(kafka.wait_for(topic, 301)), numbers(1, 301));
}

TEST_P(KafkaSink, ACrashInTheFirstCommitIsAFreshStart) {
  acquired();
  write_state({Content::text, "attachment/0/0"}, {Content::text, "tables"}, GetParam());
  if (GetParam()) write_state({Content::text, "checkpoint"}, {Content::text, "aborted"}, true);
  EXPECT_FALSE(take_over(*sinks::make_sink(options)));
}

TEST_P(KafkaSink, ALostCheckpointIsAFault) {
  commit(*acquired(), {}, checkpoint("1"));
  write_state({Content::text, kafka.wait_for(store, 2).front().key}, {}, false);
  expect_lost("has lost a part of its checkpoint");
  write_state({Content::text, "checkpoint"}, {Content::text, "something else"}, false);
  expect_lost("holds a damaged checkpoint");
  write_state({Content::text, "checkpoint"}, {}, false);
  expect_lost("has lost the checkpoint");
  kafka.delete_topic(store);
  expect_lost("has been deleted");

  const auto restarted = sinks::make_sink(options);
  restarted->accept_loss();
  EXPECT_FALSE(take_over(*restarted));
  commit(*restarted, {}, checkpoint("2"));
  EXPECT_EQ(restarted->peek({}).value().head, "2");
}

TEST_P(KafkaSink, ATopicThatWouldExpireTheCheckpointIsAFault) {
  kafka.create_topic(store);
  expect_lost("cleanup.policy=delete");
}

}  // namespace

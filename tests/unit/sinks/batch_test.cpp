#include "sinks/batch.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/json.h"
#include "sinks/file/lines.h"

namespace sinks {
namespace {

std::string lines_of(const Batch& batch) {
  std::string text;
  write_lines(batch, [&](std::string_view piece) {
    EXPECT_TRUE(piece.ends_with('\n'));
    text += piece;
  });
  return text;
}

Batch batch_of(std::initializer_list<std::string_view> ids) {
  Batch batch;
  for (const auto id : ids) batch.add({.id = id});
  return batch;
}

TEST(Batch, KeepsEveryPartOfAMessage) {
  const std::vector<Header> given{{"type", "Created"}, {"empty", ""}};
  const std::string_view key("\0\1", 2);
  Batch batch;
  batch.add({"id", "topic", "exchange", {Content::binary, key}, {Content::text, ""}, given});
  std::vector<Header> headers;
  const Message message = batch.at(0, headers);
  EXPECT_EQ(message.id, "id");
  EXPECT_EQ(message.topic, "topic");
  EXPECT_EQ(message.exchange, "exchange");
  EXPECT_THAT(message.key, testing::FieldsAre(Content::binary, key));
  EXPECT_THAT(message.body, testing::FieldsAre(Content::text, ""));
  EXPECT_THAT(headers, testing::ElementsAre(testing::FieldsAre("type", "Created"), testing::FieldsAre("empty", "")));
}

TEST(Batch, AppendsAndTruncates) {
  Batch batch = batch_of({"a", "b", "c"});
  batch.truncate(2);
  batch.append(batch_of({"d", "e"}));
  batch.truncate(9);
  EXPECT_EQ(lines_of(batch), lines_of(batch_of({"a", "b", "d", "e"})));
  batch.clear();
  EXPECT_TRUE(batch.empty());
  EXPECT_EQ(batch.bytes(), 0);
}

TEST(Lines, NestJsonQuoteTextAndEncodeBytes) {
  const std::vector<Header> headers{{"type", "a\"b"}};
  Batch batch;
  batch.add({"1", "t", "", {Content::text, "4\n2"}, {Content::json, "{\r\n\"a\": \"x\\n\"\n}"}, headers});
  batch.add({"2", "t", "", {Content::json, R"({"id":1})"}, {}});
  batch.add({"3", "t", "", {}, {Content::binary, "\xff\xfe"}});
  EXPECT_EQ(lines_of(batch), R"({"topic":"t","key":"4\n2","headers":{"id":"1","type":"a\"b"},"value":{  "a": "x\n" }}
{"topic":"t","key":{"id":1},"headers":{"id":"2"},"value":null}
{"topic":"t","key":null,"headers":{"id":"3"},"value":"//4="}
)");
}

TEST(Lines, ALargeBatchComesWholeInPieces) {
  Batch batch;
  std::string expected;
  for (int i = 0; i < 10'000; ++i) {
    batch.add({.id = std::to_string(i)});
    expected += R"({"topic":"","key":null,"headers":{"id":")" + std::to_string(i) + "\"},\"value\":null}\n";
  }
  EXPECT_TRUE(lines_of(batch) == expected);
}

TEST(JsonString, AgreesWithAnotherWriterWhereverTheEscapeFalls) {
  std::mt19937 random(1);
  const std::vector<std::string> plain{"a", " ", "!", "#", "[", "]", "\x7f", "é", "订", "🙂"};
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto parts = random() % 40; parts > 0; --parts) {
      text += random() % 8 == 0 ? std::string(1, static_cast<char>(random() % 128)) : plain[random() % plain.size()];
    }
    std::string out;
    base::append_json_string(out, text);
    ASSERT_EQ(out, nlohmann::json(text).dump());
  }
}

TEST(Base64, AppendsTheVectorsOfRfc4648) {
  std::string out;
  for (const auto* text : {"", "f", "fo", "foo", "foobar"}) base::append_base64(out += '|', text);
  EXPECT_EQ(out, "||Zg==|Zm8=|Zm9v|Zm9vYmFy");
}

}  // namespace
}  // namespace sinks

#include "binlog/sql/literal.h"

#include <gtest/gtest.h>

#include <random>

#include "connector/state/codec.h"

namespace binlog {
namespace {

TEST(SqlLiteral, AnyTextStaysOneLiteral) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (size_t size = random() % 8; size > 0; --size) text += "'\\ a-"[random() % 5];
    ASSERT_TRUE(is_sql_literal(sql_literal(Text{text}))) << text;
    ASSERT_TRUE(is_sql_literal(sql_literal(Bytes{text}))) << text;
  }
  for (const char* text : {"", "'", "'a' OR 'b'", "'\\'", "1 OR 1", "X'", "X'0'; --'", "id"}) {
    EXPECT_FALSE(is_sql_literal(text)) << text;
  }
}

TEST(SqlLiteral, ACheckpointWithOtherSqlForAKeyIsRefused) {
  const Position position("u", GtidSet());
  const auto with_key = [&](const std::string& key) {
    connector::Checkpoint checkpoint{position, position};
    checkpoint.marks.add({"rule", {"shop", "orders"}, {"id"}, true, {{"tries", "NULL"}}, {key}});
    return checkpoint;
  };
  const auto read_back = [](const connector::Checkpoint& checkpoint) {
    const auto attachment = std::make_shared<const std::string>(encode_attachment(checkpoint, ""));
    return connector::decode_state({encode_head(checkpoint, {}), attachment}).checkpoint;
  };
  EXPECT_EQ(read_back(with_key("'a'")), with_key("'a'"));
  EXPECT_THROW(read_back(with_key("1) OR (1")), base::Fault);
}

}  // namespace
}  // namespace binlog

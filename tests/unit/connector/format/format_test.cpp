#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "base/json.h"
#include "connector/encoding/encoder.h"
#include "connector/encoding/envelope.h"
#include "connector/format/value_json.h"
#include "tests/unit/debezium_json.h"

namespace connector {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string json(const binlog::Value& value) {
  std::string out;
  append_json(out, value);
  return out;
}

std::string debezium(const binlog::Value& value, binlog::Column column = {}) {
  if (std::holds_alternative<float>(value)) column.type = binlog::ColumnType::float32;
  if (std::holds_alternative<binlog::Decimal>(value)) column = {.type = binlog::ColumnType::decimal, .scale = 2};
  std::string out;
  append_debezium(out, column, value);
  return out;
}

TEST(ValueJson, DropsSpacesOnlyBetweenTokens) {
  EXPECT_EQ(json(binlog::Json{R"({"a \\": ["b \" c", 1], "d": " "})"}), R"({"a \\":["b \" c",1],"d":" "})");
}

TEST(ValueJson, SpellsFloatsAsMySqlAndJavaDo) {
  const auto both = [](auto number) { return json(number) + ' ' + debezium(number); };
  EXPECT_EQ(both(100.0), "100.0 100.0");
  EXPECT_EQ(both(-0.0), "-0.0 -0.0");
  EXPECT_EQ(both(1e15), "1e15 1.0E15");
  EXPECT_EQ(both(1234567890123456.5), "1234567890123456.5 1.2345678901234565E15");
  EXPECT_EQ(both(1e-15), "0.000000000000001 1.0E-15");
  EXPECT_EQ(both(1.5e-16), "1.5e-16 1.5E-16");
  EXPECT_EQ(both(1.2345679e10F), "12345679000.0 1.2345679E10");
}

TEST(ValueJson, FloatsReadBackAsTheSameNumber) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const auto number = std::bit_cast<double>(random());
    if (!std::isfinite(number)) continue;
    ASSERT_EQ(std::strtod(json(number).c_str(), nullptr), number);
    ASSERT_EQ(std::strtod(debezium(number).c_str(), nullptr), number);
  }
}

TEST(ValueDebezium, WritesADecimalInTheFewestBytes) {
  const auto expected = [](int64_t number) {
    std::string bytes;
    for (;; number >>= 8) {
      bytes.insert(0, 1, static_cast<char>(number));
      if (number >= -128 && number <= 127) break;
    }
    std::string out;
    base::append_base64(out, bytes);
    return '"' + out + '"';
  };
  for (int bit = 0; bit < 63; ++bit) {
    for (const int64_t near : {-1, 0, 1}) {
      for (const int64_t number : {(int64_t{1} << bit) + near, -(int64_t{1} << bit) + near}) {
        std::string text = fmt::format("{:04}", number);
        text.insert(text.size() - 2, ".");
        ASSERT_EQ(debezium(binlog::Decimal{text}), expected(number)) << text;
      }
    }
  }
}

TEST(ValueDebezium, WritesAnImpossibleDateAsNullOrTheEpoch) {
  const binlog::Column required{.nullable = false};
  EXPECT_EQ(debezium(binlog::Date{2025, 2, 31}), "null");
  EXPECT_EQ(debezium(binlog::DateTime{{2025, 2, 31}}, required), "0");
  EXPECT_EQ(debezium(binlog::Timestamp{}, required), R"("1970-01-01T00:00:00Z")");
}

class ChangeFormat : public testing::Test {
 protected:
  std::string envelope(ChangeOp op, const binlog::Row& after, const std::vector<size_t>& shown = {0, 1}) {
    std::string out;
    const ChangeFacts facts{op, commit_, source_, 1234, 2, 1'000'000'000};
    Encoder(envelope_node(row_node(shown), "", "shop", table_.name), Encoding::json, Encoder::Part::value, {})
        .encode({Subject{after}, &facts}, "", out);
    return out;
  }

  Node row_node(const std::vector<size_t>& columns) const {
    return record_node(compile_row(table_, columns), {{}, table_}, "");
  }

  const binlog::TableDef table_{{"d\"b", "orders"}, {{.name = "a\""}, {.name = "id"}}, {1, 0}};
  const std::array<std::string_view, 2> cells_{"1", "2"};
  const binlog::Row row_{table_, cells_, binlog::Row::Origin::select};
  const binlog::Commit commit_{};
  ChangeSource source_;
};

TEST_F(ChangeFormat, WritesTheSourceOfItsLatestTransaction) {
  source_.set({.gtid = binlog::Gtid{}, .time_us = 1});
  source_.set({.start = {"binlog.000007", 4}, .time_us = 1798686135261494, .server_id = 3, .thread_id = 9});
  EXPECT_THAT(envelope(ChangeOp::create, row_),
              HasSubstr(R"("name":"shop","ts_ms":1798686135261,"snapshot":"false","db":"d\"b","sequence":null,)"
                        R"("ts_us":1798686135261494,"ts_ns":1798686135261494000,"table":"orders","server_id":3,)"
                        R"("gtid":null,"file":"binlog.000007","pos":1234,"row":2,"thread":9,"query":null},)"
                        R"("transaction":null,"op":"c","ts_ms":)"));
}

TEST_F(ChangeFormat, KeepsExcludedColumnsInTheKeyOnly) {
  source_.set({});
  const std::vector<size_t> shown{1};
  std::string key;
  Encoder(row_node(table_.key), Encoding::json, Encoder::Part::key, {}).encode({Subject{row_}}, "", key);
  EXPECT_EQ(key, R"({"id":2,"a\"":1})");
  EXPECT_THAT(envelope(ChangeOp::read, row_, shown), StartsWith(R"({"before":null,"after":{"id":2},"source":)"));
}

}  // namespace
}  // namespace connector

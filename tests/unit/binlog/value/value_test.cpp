#include <gmock/gmock.h>

#include <random>

#include "base/utf8.h"
#include "binlog/value/json_binary.h"
#include "binlog/value/json_text.h"
#include "binlog/value/rows_reader.h"
#include "binlog/value/table_map.h"
#include "connector/format/value_text.h"
#include "tests/unit/binlog/value/captured_rows.h"
#include "tests/unit/debezium_json.h"

namespace binlog {
namespace {

using captured::from_hex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> texts(const Row& row) {
  std::vector<std::string> all(row.table().columns.size());
  std::string scratch;
  for (size_t column = 0; column < all.size(); ++column)
    connector::append_text(all[column], row.value(column, scratch));
  return all;
}

std::string text_of(const Column& column, std::string_view cell, Row::Origin origin = Row::Origin::log) {
  const TableDef table{.columns = {column}};
  return texts(Row(table, {&cell, 1}, origin))[0];
}

std::string json_text(std::string_view document) {
  std::string text;
  append_json_text(text, document);
  return text;
}

// A small array whose `count` members all lie at one place.
std::string array_of(const std::string& document, char count) {
  const auto u16 = [](size_t number) { return std::string{static_cast<char>(number), static_cast<char>(number >> 8)}; };
  const size_t header = 4 + (3 * count);
  std::string array = '\x02' + u16(count) + u16(header + document.size() - 1);
  for (char member = 0; member < count; ++member) array += document[0] + u16(header);
  return array + document.substr(1);
}

TEST(TableMap, GivesNamesLabelsAndTheKeyInItsOrder) {
  const TableMap map = parse_table_map(captured::kEveryMap);
  const TableDef& table = map.table;
  EXPECT_TRUE(map.named);
  EXPECT_EQ(table.name.text(), "shop.every");
  EXPECT_EQ(parse_table_map_head(captured::kEveryMap).table_id, rows_table_id(captured::kEveryInsert));
  EXPECT_THAT(table.key, ElementsAre(table.find("L"), table.find("i")));
  EXPECT_THAT(table.columns[table.find("e").value()].labels, ElementsAre("a", "é"));
  EXPECT_EQ(table.columns[table.find("c").value()].size, 280U);
  EXPECT_TRUE(table.columns[table.find("p").value()].is_point);
  EXPECT_FALSE(table.columns[0].nullable);
  EXPECT_TRUE(table.columns[1].nullable);
}

TEST(TableMap, StopsAtAnUnknownTypeAndSaysWhereSignsAreMissing) {
  const std::string head = from_hex("0100000000000000") + std::string("\4shop\0\1t\0", 9);
  EXPECT_EQ(parse_table_map_head(head + from_hex("01f00001")).table, "t");
  EXPECT_THAT([&] { parse_table_map(head + from_hex("01f00001")); }, ThrowsMessage<base::Fault>(HasSubstr("type 240")));
  EXPECT_TRUE(parse_table_map(head + from_hex("01030001")).is_bare);
  EXPECT_FALSE(parse_table_map(captured::kEveryMap).is_bare);
}

TEST(RowsReader, DecodesEveryType) {
  const TableDef table = parse_table_map(captured::kEveryMap).table;
  RowsReader rows;
  rows.open(table, EventType::write_rows, captured::kEveryInsert);
  Row before;
  Row after;
  ASSERT_TRUE(rows.next(before, after));
  EXPECT_FALSE(before);
  EXPECT_THAT(texts(after),
              ElementsAre("-2", "18446744073709551615", "2025", "19.99", "0.0000001", "-1234.500", "513", "2025-03-04",
                          "-100:00:00.25", "2025-03-04T05:06:07.000008", "2025-03-03T23:06:07.120Z", "ok", "AQAA", "€",
                          "订单", "é", "x,z", R"({"srid":0,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA"})",
                          R"({"n": 1.50, "at": "-01:02:03.000000", "raw": "base64:type15:/w==", )"
                          R"("list": [1e15, 70000, null, "a \"b\""]})",
                          ""));
  EXPECT_TRUE(after.is_null(table.columns.size() - 1));
  EXPECT_FALSE(rows.next(before, after));
}

TEST(RowsReader, AppliesPartialJsonUpdatesAlsoAfterASeek) {
  const TableDef table = parse_table_map(captured::kDocsMap).table;
  const std::string pad = R"("pad": "xxxxxxxxxxxxxxxxxxxx")";
  RowsReader rows;
  rows.open(table, EventType::partial_update_rows, captured::kDocsPartialUpdate);
  Row before;
  Row after;
  ASSERT_TRUE(rows.next(before, after));
  EXPECT_THAT(texts(before), ElementsAre("1", R"({"a b": [1, 2], )" + pad + R"(, "gone": 1})"));
  EXPECT_THAT(texts(after), ElementsAre("1", R"({"k": "v", "a b": [1, 1, true], )" + pad + '}'));

  RowsReader other;
  other.open(table, EventType::partial_update_rows, captured::kDocsPartialUpdate);
  other.seek(rows.offset());
  ASSERT_TRUE(other.next(before, after));
  EXPECT_THAT(texts(after), ElementsAre("2", R"({"k": "v", "a b": [1, 2, true], )" + pad + '}'));
  EXPECT_FALSE(other.next(before, after));
}

TEST(RowsReader, RefusesAReducedImage) {
  const TableDef table = parse_table_map(captured::kDocsMap).table;
  EXPECT_THAT([&] { require_full_image(table, EventType::write_rows, captured::kDocsMinimalInsert); },
              ThrowsMessage<base::Fault>(HasSubstr("binlog_row_image")));
}

TEST(Row, ReadsTimesFromBeforeMySql56) {
  EXPECT_EQ(text_of({.type = ColumnType::time, .is_legacy = true}, from_hex("590a80")), "-838:59:59");
  EXPECT_EQ(text_of({.type = ColumnType::datetime, .is_legacy = true}, from_hex("7787d105f15a0000")),
            "9999-12-31T23:59:59");
  EXPECT_EQ(text_of({.type = ColumnType::timestamp, .is_legacy = true}, from_hex("ffffff7f")), "2038-01-19T03:14:07Z");
}

TEST(Row, ReadsAVector) {
  const Column vector{.type = ColumnType::vector, .size = 4};
  EXPECT_EQ(text_of(vector, from_hex("0000c03f000000c00000803e")), "[1.5,-2.0,0.25]");
  EXPECT_EQ(text_of(vector, from_hex("0000c07f"), Row::Origin::select), "[null]");
  EXPECT_THROW(text_of(vector, "12345"), Malformed);
}

TEST(Charset, AlwaysGivesUtf8) {
  std::string scratch;
  const Charset utf8 = Charset::of_collation(255);
  EXPECT_EQ(utf8.to_utf8("long enough é😀", scratch), "long enough é😀");
  for (const char* hex : {"ff", "c080", "e09f80", "eda080", "f08f8080", "f4908080", "e282"}) {
    const std::string bytes = from_hex(hex);
    EXPECT_EQ(utf8.to_utf8("é" + bytes, scratch), "é" + std::string(bytes.size(), '?'));
  }
  EXPECT_THROW(Charset::of_collation(2000), base::Fault);
}

TEST(BinaryJson, HasALimitOnNesting) {
  std::string document = from_hex("0c00");
  for (size_t depth = 0; depth < kMostJsonDepth; ++depth) document = array_of(document, 1);
  EXPECT_EQ(json_text(document), std::string(kMostJsonDepth, '[') + R"("")" + std::string(kMostJsonDepth, ']'));
  EXPECT_THAT([&] { json_text(array_of(document, 1)); }, ThrowsMessage<Malformed>(HasSubstr("128 levels")));
}

TEST(BinaryJson, RefusesMembersThatOverlap) {
  std::string document = from_hex("0c00");
  for (int depth = 0; depth < 60; ++depth) document = array_of(document, 2);
  EXPECT_THROW(json_text(document), Malformed);
}

// On the heap at its exact size, so that AddressSanitizer sees a read past its end.
std::vector<char> damaged(const std::string& bytes, std::mt19937& random) {
  std::vector<char> copy(bytes.begin(),
                         random() % 8 == 0 ? bytes.begin() + 1 + (random() % bytes.size()) : bytes.end());
  for (size_t flips = random() % 3; flips > 0; --flips) {
    const auto mask = static_cast<char>(random() % 2 == 0 ? 1U << (random() % 8) : random());
    copy[random() % copy.size()] ^= mask;
  }
  return copy;
}

void write_all(std::string_view map, EventType type, std::string_view body) {
  const TableDef table = parse_table_map(map).table;
  RowsReader rows;
  rows.open(table, type, body);
  std::string out;
  std::string scratch;
  for (Row before, after; rows.next(before, after);) {
    for (size_t column = 0; column < table.columns.size(); ++column) {
      const Value value = after.value(column, scratch);
      connector::append_text(out, value);
      connector::append_debezium(out, table.columns[column], value);
    }
  }
  EXPECT_TRUE(base::is_utf8(out));
}

TEST(RowsReader, GivesAFaultOrValidTextForDamagedBytes) {
  constexpr int kRounds = 20'000;
  std::mt19937 random(1);
  int faults = 0;
  for (int round = 0; round < kRounds; ++round) {
    const bool partial = round % 2 == 0;
    const std::string& whole_map = partial ? captured::kDocsMap : captured::kEveryMap;
    const auto map = round % 3 == 0 ? damaged(whole_map, random) : std::vector(whole_map.begin(), whole_map.end());
    const auto body = damaged(partial ? captured::kDocsPartialUpdate : captured::kEveryInsert, random);
    try {
      write_all({map.data(), map.size()}, partial ? EventType::partial_update_rows : EventType::write_rows,
                {body.data(), body.size()});
    } catch (const base::Fault&) {
      ++faults;
    }
  }
  EXPECT_GT(faults, kRounds / 10);
  EXPECT_LT(faults, kRounds);
}

}  // namespace
}  // namespace binlog

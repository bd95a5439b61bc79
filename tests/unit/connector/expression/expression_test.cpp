// What the differential test cannot show: errors, limits, types and allocations.

#include "connector/expression/expression.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using binlog::Charset;
using binlog::Column;
using binlog::ColumnType;
using testing::HasSubstr;

struct Order final : Inputs {
  Order() {
    const Charset utf8 = Charset::of_collation(255);
    const binlog::DateTime noon{{2025, 3, 4}, {.hour = 12}};
    cells = {
        {{.name = "id", .nullable = false, .size = 8}, int64_t{4242}},
        {{.name = "stock", .is_unsigned = true, .size = 4}, uint64_t{7777}},
        {{.name = "total", .type = ColumnType::decimal, .size = 10, .scale = 2}, binlog::Decimal{"1234.50"}},
        {{.name = "ratio", .type = ColumnType::float64}, 0.5},
        {{.name = "status", .type = ColumnType::enumeration, .charset = utf8}, binlog::Text{"PAID"}},
        {{.name = "phone", .type = ColumnType::var_string, .charset = utf8}, binlog::Text{"13812345678"}},
        {{.name = "old-name", .type = ColumnType::var_string, .charset = Charset::of_collation(8)},
         binlog::Text{"Zoë"}},
        {{.name = "备注", .type = ColumnType::blob, .charset = Charset::of_collation(45)},
         binlog::Text{R"({"qty":6,"a":[1]})"}},
        {{.name = "ext", .type = ColumnType::json}, binlog::Json{R"({"qty": 6, "channel": "app"})"}},
        {{.name = "created_at", .type = ColumnType::datetime}, noon},
        {{.name = "paid_at", .type = ColumnType::timestamp}, binlog::Timestamp{noon}},
        {{.name = "@id", .type = ColumnType::var_string, .charset = utf8}, binlog::Text{"abc"}},
        {{.name = "uid", .type = ColumnType::fixed_string, .size = 2}, binlog::Bytes{"\xFF\x01"}},
    };
  }

  binlog::Value value(size_t input, std::string& /*scratch*/) const override { return cells[input].second; }

  Computation compile(std::string_view text, const std::string& zone = "") const {
    const auto bind = [&](const Reference& reference) {
      if (reference.qualifier == "old") return Operand{};
      const auto found = std::ranges::find(cells, reference.name, [](const auto& cell) { return cell.first.name; });
      if (found == cells.end()) throw base::ConfigError("no such column", "name one");
      return Operand{static_cast<size_t>(found - cells.begin()), found->first};
    };
    return {Expression(text, "shop.toml:7"), bind, zone};
  }

  std::vector<std::pair<Column, binlog::Value>> cells;
};

std::string result(std::string_view text, const std::string& zone = "") {
  const Order order;
  try {
    Computation computation = order.compile(text, zone);
    const binlog::Value value = computation.evaluate(order);
    std::string shown = std::holds_alternative<binlog::Null>(value) ? "NULL" : "";
    append_text(shown, value);
    return shown;
  } catch (const base::ConfigError& error) {
    return fmt::format("{}; fix: {}", error.what(), error.fix());
  } catch (const Unsendable& error) {
    return fmt::format("unsendable: {}", error.what());
  }
}

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

const Cases kEveryday = {
    {"total > 1000 AND status IN ('paid', 'SHIPPED')", "1"},
    {"uid IN (x'0000', X'fF01')", "1"},
    {"total / 100", "12.345000"},
    {"ROUND(total * 0.07, 2)", "86.42"},
    {"total * 1000000000000000000000 / 7", "176357142857142857142857.142857"},
    {"CONCAT('o-', id, '-', @id)", "o-4242-abc"},
    {"CONCAT(LEFT(phone, 3), '****', RIGHT(phone, 4))", "138****5678"},
    {"CASE status WHEN 'NEW' THEN 1 WHEN 'PAID' THEN 2 END", "2"},
    {"ext->'$.qty' > 5 AND ext->>'$.channel' = 'app'", "1"},
    {"备注->'$'", R"({"a": [1], "qty": 6})"},
    {"UPPER(`old-name`)", "ZOË"},
    {"`old-name` LIKE 'zo_'", "1"},
    {"created_at >= '2025-01-01'", "1"},
    {"paid_at = '2025-03-04 20:00+08:00' AND paid_at = '2025-03-04T12:00:00Z'", "1"},
    {"COALESCE(old.total + 1, -1)", "-1"},
    {"old.status <=> NULL", "1"},
    {"SHA2('abc', 256)", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
};

TEST(Expression, ComputesWhatShopsWrite) {
  for (const auto& [text, wanted] : kEveryday) EXPECT_EQ(result(text), wanted) << text;
  EXPECT_EQ(result("CONCAT(paid_at)", "Asia/Shanghai"), "2025-03-04 20:00:00");
  EXPECT_EQ(result("paid_at = '2025-03-04 07:00'", "America/New_York"), "1");
}

TEST(Expression, ListsItsReferences) {
  std::vector<std::string> names;
  for (const auto& [qualifier, name] : Expression("old.a + `b``.c` * t.2fa > @id OR end = old.in", "").references()) {
    names.push_back(fmt::format("{}/{}", qualifier, name));
  }
  EXPECT_THAT(names, testing::ElementsAre("old/a", "/b`.c", "t/2fa", "/@id", "/end", "old/in"));
  EXPECT_EQ(Expression(" old.`a b` ", "").as_reference()->name, "a b");
  EXPECT_FALSE(Expression("-a", "").as_reference());
}

TEST(Expression, DescribesItsResult) {
  const Order order;
  const auto type = [&](std::string_view text) { return order.compile(text).type(); };
  EXPECT_EQ(type("status").type, ColumnType::enumeration);
  EXPECT_EQ(type("total / 100").scale, 6);
  EXPECT_TRUE(type("stock + 1").is_unsigned);
  EXPECT_FALSE(type("IFNULL(stock, 0)").nullable);
  EXPECT_TRUE(type("id / 2").nullable);
  EXPECT_EQ(type("LEFT(`old-name`, 1)").charset.name(), "latin1");
  EXPECT_EQ(type("COALESCE(paid_at, old.paid_at)").type, ColumnType::timestamp);
  EXPECT_TRUE(order.compile("IF(id, stock > 1, FALSE)").is_boolean());
  EXPECT_FALSE(order.compile("(stock > 1) + 0").is_boolean());
  EXPECT_NO_THROW(order.compile("stock").require_condition());
  EXPECT_THROW(order.compile("phone").require_condition(), base::ConfigError);
}

TEST(Expression, ErrorsNameTheLineThePlaceAndTheFix) {
  EXPECT_EQ(result("备注 = CONCT(a)"),
            "shop.toml:7: at character 6 (CONCT(a)): there is no function CONCT; fix: did you mean `CONCAT`?");
  EXPECT_EQ(result("1 + nope"), "shop.toml:7: at character 5 (nope): no such column; fix: name one");
  const Cases cases = {
      {"", "ends too soon"},
      {"total >", "at the end of \"total >\""},
      {"old-name", "- needs a space on each side; fix: write a - b; a column with - in its name goes in backticks"},
      {"total /100", "/ needs a space"},
      {"(id", "write ) here"},
      {"status = 'a", "not closed"},
      {"status == 'a'", "fix: write ="},
      {"id && id", "write AND"},
      {"phone || 'a'", "write OR, or CONCAT"},
      {"!id", "write NOT"},
      {"status = \"a\"", "single quotes"},
      {"id % 2", "+ - * /"},
      {"id = 0x1F", "hexadecimal"},
      {"uid = X'1'", "not hexadecimal"},
      {"phone = X'31'", "only with a binary column"},
      {"1 < id < 5", "join comparisons with AND"},
      {"id IS TRUE", "write IS NULL"},
      {"id NOT NULL", "IS NOT NULL"},
      {"id -- why", "comments"},
      {"created_at > DATE '2025-01-01'", "no prefix"},
      {"created_at > NOW()", "NOW is not allowed, since a replay must give the same messages"},
      {"created_at > current_timestamp", "a replay must"},
      {"RAND() < 0.1", "a replay must"},
      {"id IN (SELECT 1)", "a subquery is not allowed, since a replay"},
      {"LEFT(phone)", "write LEFT(text, length)"},
      {"CONCAT()", "wrong number of arguments"},
      {"JSON_EXTRACT(ext, '$.a')", "ext->'$.a'"},
      {"ext->'$.*'", "not a path to one value"},
      {"id->'$.a'", "cannot hold JSON"},
      {"ext->>'$.qty' > 5", "use -> and not ->>"},
      {"ext->'$.qty' IN (1, 2)", "JSON can be compared only with ="},
      {"status = 1", "text cannot be compared with a number"},
      {"id = '1'", "without quotes"},
      {"phone + 1", "this is text, where a number is needed"},
      {"phone AND id", "where a condition is needed"},
      {"IF(id, 1, 'a')", "one result is a number, and another is text"},
      {"CONCAT(ratio)", "cannot be used as text"},
      {"phone = 备注", "different collations"},
      {"`old-name` = '中'", "may not fit the character set latin1"},
      {"created_at > '2025-02-30'", "not a date"},
      {"created_at > '2025-01-01 00:00Z'", "remove the offset"},
      {"paid_at > '2025-01-01'", "add time_zone"},
      {"paid_at > created_at", "add time_zone"},
      {"SHA2(phone, 128)", "224, 256, 384 or 512"},
      {"1e999", "out of range"},
      {"'\xFF'", "not UTF-8"},
  };
  for (const auto& [text, wanted] : cases) EXPECT_THAT(result(text), HasSubstr(wanted)) << text;
  EXPECT_THAT(result("paid_at > '2025-11-02 01:30'", "America/New_York"), HasSubstr("skip or repeat this time"));
}

TEST(Expression, AnUnsendableRowKeepsItsValuesToItself) {
  EXPECT_EQ(result("id - stock"),
            "unsendable: a result is out of the range of BIGINT UNSIGNED, in id - stock (shop.toml:7)");
  EXPECT_EQ(result("status->'$.a'"),
            "unsendable: the text before -> or ->> is not JSON, in status->'$.a' (shop.toml:7)");
  EXPECT_THAT(result("phone LIKE '" + repeated("%1", 257) + "'"), HasSubstr("unsendable: a pattern of LIKE"));
}

TEST(Expression, HasLimitsOfLengthAndDepth) {
  EXPECT_EQ(result("1" + repeated(" AND 1", 2700)), "1");
  EXPECT_EQ(result("id IN (" + repeated("1,", 8000) + "4242)"), "1");
  EXPECT_EQ(result("1" + repeated(" + 1", 63)), "64");
  EXPECT_EQ(result(repeated("(", 63) + "1" + repeated(")", 63)), "1");
  EXPECT_EQ(result("1" + repeated(" ", 16383)), "1");
  EXPECT_THAT(result("1" + repeated(" ", 16384)), HasSubstr("more than 16384 bytes"));
  for (const char* part : {"1 + ", "(", "NOT ", "- ", "+", "ABS(", "CASE ", "1 IN ("}) {
    EXPECT_THAT(result(repeated(part, 2000) + "1"), HasSubstr("nested more than 64 deep")) << part;
  }
}

TEST(Expression, WritesSqlInWhichTextStaysText) {
  const Order order;
  const std::string sql = order.compile(R"(phone = 'a\\'' OR 1 -- ')").sql([](size_t) { return "`phone`"; });
  EXPECT_EQ(sql, "((`phone` = _utf8mb4 X'615C27204F522031202D2D20'))");
}

thread_local size_t allocations = 0;

TEST(Expression, AllocatesNothingOnceItsBuffersHaveGrown) {
  const Order order;
  for (const auto& [text, wanted] : kEveryday) {
    const size_t at_first = allocations;
    Computation computation = order.compile(text);
    computation.evaluate(order);
    const size_t grown = allocations;
    ASSERT_GT(grown, at_first);
    computation.evaluate(order);
    EXPECT_EQ(allocations, grown) << text;
  }
}

}  // namespace
}  // namespace connector

// A sanitizer has its own operator new, and a hook in it.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, size_t /*size*/) { ++connector::allocations; }
#else
void* operator new(size_t size) {
  ++connector::allocations;
  if (void* memory = std::malloc(std::max<size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
#endif

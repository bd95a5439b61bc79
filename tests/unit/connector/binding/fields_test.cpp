#include "connector/binding/fields.h"

#include "tests/unit/config_file.h"

namespace connector {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using enum ValueType;

const RecordField::Members& members(const RecordField& record) { return std::get<RecordField::Members>(record.source); }

auto is(const char* name, ValueType type, bool nullable) {
  return FieldsAre(name, type, nullable, testing::_, std::nullopt);
}

class TypedRecord : public testing::Test {
 protected:
  RecordField body(const std::string& settings, const std::vector<size_t>& excluded = {}) {
    config = load_text(kConfigHead + "[[event]]\ntype = 'T'\ntable = 'shop.orders'\ntopic = 't'\n" + settings);
    config.source.time_zone = "UTC";
    const RuleConfig& rule = config.rules.at(0);
    const RuleTable table({&config, std::make_shared<const Aliases>()}, rule, orders);
    return compile_fields(rule.fields.value(), {table, Place::message, excluded, &uses});
  }

  const binlog::TableDef orders{
      .name = {"shop", "orders"},
      .columns = {{.name = "id", .nullable = false, .is_unsigned = true, .size = 8},
                  {.name = "total", .type = binlog::ColumnType::decimal, .size = 10},
                  {.name = "placed_at", .type = binlog::ColumnType::datetime, .nullable = false}},
      .key = {0}};
  Config config;
  IncludeUses uses;
};

TEST_F(TypedRecord, HasTheTypesOfItsColumns) {
  EXPECT_THAT(members(body("fields = '*'", {1})),
              ElementsAre(is("id", unsigned_integer, false), is("placedAt", datetime, false)));
  EXPECT_THAT(members(compile_row(orders, std::vector<size_t>{2, 1})),
              ElementsAre(is("placed_at", datetime, false), is("total", decimal, true)));
}

TEST_F(TypedRecord, AConversionSetsTheTypeAndMakesAZeroDateNull) {
  const RecordField converted =
      body("fields = { a = 'id | text', b = { at = 'placed_at | epoch_ms' }, c = 2, d = true }");
  ASSERT_THAT(members(converted), ElementsAre(is("a", text, false), is("b", record, false), is("c", integer, false),
                                              is("d", boolean, false)));
  EXPECT_THAT(members(members(converted)[1]), ElementsAre(is("at", integer, true)));
}

TEST_F(TypedRecord, IncludesComeLastAndOnlyOneRowCanBeMissing) {
  const RecordField with_includes = body(
      "fields = { city = 'buyer.city' }\n"
      "include.buyer = { table = 'shop.buyer', match = { id = 'id' }, one = true, fields = '*' }\n"
      "include.items = { table = 'shop.item', match = { order_id = 'id' }, fields = '*' }\n");
  EXPECT_THAT(members(with_includes),
              ElementsAre(is("city", included, true), is("buyer", included, true), is("items", included, false)));
  ASSERT_EQ(uses.slots.size(), 3);
  EXPECT_EQ(uses.slots[0].column.value().name, "city");
  EXPECT_EQ(uses.slots[2].include, 1);
}

TEST_F(TypedRecord, AnIncludeCannotRepeatANameThatTheStarSends) {
  const auto star_with = [](const std::string& name) {
    return "fields = '*'\ninclude." + name + " = { table = 'shop.item', match = { order_id = 'id' }, fields = '*' }";
  };
  const auto refusal_of = [&](const char* name) { return error_of([&] { body(star_with(name)); }); };
  EXPECT_THAT(refusal_of("total"), testing::HasSubstr("the include `total` has the name of a column of shop.orders"));
  EXPECT_THAT(refusal_of("placedAt"), testing::EndsWith("rename the include, or add the column to `exclude`"));
  EXPECT_THAT(
      members(body(star_with("total"), {1})),
      ElementsAre(is("id", unsigned_integer, false), is("placedAt", datetime, false), is("total", included, false)));
}

TEST_F(TypedRecord, HasTheTypesOfItsExpressionsAndFacts) {
  EXPECT_THAT(
      members(body("fields = { a = 'id > 1', b = 'total * 2', c = 'old.id', d = '@committed_at', e = '@position', "
                   "f = '@committed_at | epoch_ms' }")),
      ElementsAre(is("a", boolean, false), is("b", decimal, true), is("c", unsigned_integer, true),
                  is("d", timestamp, false), is("e", text, true), is("f", integer, true)));
}

TEST(CamelCase, KeepsWhatIsAlreadySo) {
  for (const char* name : {"order_id", "ORDER_ID", "orderId", "OrderId", "_order__id"})
    EXPECT_EQ(camel_case(name), "orderId");
  EXPECT_EQ(camel_case("备注_2"), "备注2");
}

}  // namespace
}  // namespace connector

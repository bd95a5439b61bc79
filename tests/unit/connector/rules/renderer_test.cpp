#include "connector/rules/renderer.h"

#include <fmt/format.h>

#include <set>

#include "connector/expression/column_text.h"
#include "connector/rules/compile.h"
#include "tests/unit/connector/rules/rules_fixture.h"

namespace connector {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Rules, IdsNeverChange) {
  transaction.add(orders, Ints{1, 0, 0}, Ints{2, 0, 0});
  const std::string event = kEvent + "on = 'update'\nfields = '*'\n";
  use(event + kChanges);
  const Strings by_file = ids(render());
  EXPECT_THAT(by_file, ElementsAre("96efad7f-edf8-8c74-937a-0edbe22d87b1", "0fa1ebec-433b-84e8-b2d8-413992d45623",
                                   "45301490-eff6-8ad7-a0e4-744ac8e5c458", "40c09246-dbab-84ad-8ecb-5baa5d33142c"));
  use("topic_prefix = 'p.'\n" + kChanges + event);
  EXPECT_THAT(ids(render()), ElementsAre(by_file[1], by_file[2], by_file[3], by_file[0]));

  transaction.commit.gtid = binlog::Gtid{{*binlog::parse_uuid("3e11fa47-71ca-11e1-9e33-c80aa9429562")}, 7};
  use(event);
  EXPECT_THAT(ids(render()), ElementsAre("22ed07c3-31b4-8c0c-8b94-83514839f0bd"));
  const Strings by_gtid = ids(render());
  transaction.commit.start = {"other.000009", 4};
  EXPECT_EQ(ids(render()), by_gtid);
}

TEST_F(Rules, AScanIdentifiesAnEventByItsKeyAndAChangeByItsContent) {
  use(kEvent + "fields = '*'\nwhen = { status = [1, 2] }\n" + kChanges);
  const auto scan = [&](size_t rule, std::string_view status) { return ids(scanned(rule, status)); };
  EXPECT_THAT(scan(0, "1"), ElementsAre("100f389a-2c54-8120-82ac-84018701464a"));
  EXPECT_EQ(scan(0, "2"), scan(0, "1"));
  EXPECT_THAT(scan(0, "3"), ElementsAre());
  EXPECT_THAT(scan(1, "1"), ElementsAre("1557f0d7-d89c-8e4b-9f77-e79ba3fb01c2"));
  EXPECT_NE(scan(1, "2"), scan(1, "1"));
}

TEST_F(Rules, ANewNameIsInAnEventsIdOnlyWhereThatIsHashedFromTheRow) {
  transaction.add(orders, kNone, Ints{7, 1, 0});
  const std::string event = kEvent + "fields = '*'\n";
  use(event);
  const Strings streamed = ids(render());
  const auto scan_id = [&](const std::string& name) {
    use(event, name);
    EXPECT_EQ(ids(render()), streamed);
    return ids(scanned(0, "1")).at(0);
  };
  const std::string unnamed = scan_id("east");
  EXPECT_EQ(scan_id("west"), unnamed);

  named_ids = true;
  EXPECT_THAT(scan_id("east"), testing::Not(testing::AnyOf(unnamed, scan_id("west"))));
}

TEST_F(Rules, ALargeTransactionResumesAfterAnyPart) {
  const auto shard = int_table("orders_2");
  for (int32_t id = 0; id < 1500; ++id) transaction.add(id % 3 == 0 ? shard : orders, kNone, Ints{id, 0, 0});
  for (int32_t id = 0; id < 1500; ++id) transaction.add(id % 3 == 0 ? shard : orders, Ints{id, 0, 0}, Ints{id, 1, 0});
  use(kEvent + "fields = '*'\n" + kChanges);
  const PendingBatch whole = queued();
  const Strings all = ids(whole.output);
  ASSERT_EQ(std::set(all.begin(), all.end()).size(), 4500);
  ASSERT_EQ(whole.output.outcomes.size(), all.size());
  ASSERT_GE(whole.entries.size(), 5);
  ptrdiff_t sent = 0;
  for (const Entry& part : std::span(whole.entries).first(whole.entries.size() - 1)) {
    sent += static_cast<ptrdiff_t>(part.outcomes);
    EXPECT_EQ(ids(queued(part.extras->done).output), Strings(all.begin() + sent, all.end()));
  }
}

TEST_F(Rules, ARowThatCannotBeSentIsNamedByItsKey) {
  transaction.add(orders, kNone, Ints{42, 777, kNull});
  const auto fault = [](const Output& output, const base::Fault& why) {
    const Outcome& outcome = output.outcomes.at(0);
    std::vector<std::string_view> cells;
    return error_of<base::Fault>([&] { throw cannot_send(*outcome.rule, output.row_of(outcome, cells), why); });
  };
  use(kEvent + "fields = '*'\nid = '{user_id}'");
  const Output output = render();
  ASSERT_EQ(output.outcomes.at(0).kind, Outcome::Kind::unsendable);
  EXPECT_TRUE(output.messages.empty());
  EXPECT_THAT(fault(output, *output.outcomes[0].why),
              HasSubstr(":6: cannot send the row id=42 of shop.orders: its `id`"));
  use(kChanges);
  EXPECT_THAT(fault(render(), {"too large", "raise the limit"}),
              HasSubstr("id=42 of shop.orders: too large | raise the limit"));
}

TEST_F(Rules, ValidationNamesTheLineAndTheNearestColumn) {
  const std::string every = kEvent + "fields = '*'\n";
  EXPECT_THAT(invalid(kEvent + "fields = { a = 'userId' }"), ContainsRegex(":10: .*did you mean `user_id`"));
  EXPECT_THAT(invalid(every + "headers.a = '{stauts}'"), ContainsRegex(":11: .*did you mean `status`"));
  EXPECT_THAT(invalid(every + "exclude = ['stauts']"), ContainsRegex(":11: .*did you mean `status`"));
  EXPECT_THAT(invalid(every + "when = { status = 'paid' }"),
              HasSubstr(":11: shop.orders.status can never be \"paid\""));
  EXPECT_THAT(invalid(kChanges + "exclude = ['shop.*.stauts']"), ContainsRegex(":8: .*did you mean `status`"));
  EXPECT_THAT(invalid(kChanges + "exclude = ['shop.order.status']"), HasSubstr("did you mean `shop.orders.status`"));
  EXPECT_THAT(invalid(kChanges + "exclude = ['shop.orders.ID']"), HasSubstr("part of the key"));
  EXPECT_THAT(invalid(kChanges + kChanges), HasSubstr("already sends shop.orders"));
  orders = int_table("orders", {0}, {"id", "userId", "user_id"});
  EXPECT_THAT(invalid(every), HasSubstr("both `userId`"));
}

TEST_F(Rules, PlansOfOldDefinitionsAreDropped) {
  use(kChanges);
  const std::weak_ptr<const binlog::TableDef> first = orders;
  Renderer rules = renderer();
  for (int i = 0; i < 1000; ++i) {
    rules.forget_unused_plans();
    ASSERT_EQ(rules.plan_for(std::exchange(orders, int_table("orders"))).rules.size(), 1);
  }
  EXPECT_TRUE(first.expired());
}

TEST(Literal, IsHeldToTheColumn) {
  using enum binlog::ColumnType;
  const auto texts = [](const binlog::Column& column, const Strings& literals) {
    Strings result;
    for (const std::string& literal : literals) result.push_back(text_in_column(column, literal).value_or("never"));
    return fmt::to_string(fmt::join(result, " "));
  };
  EXPECT_EQ(texts({.size = 1}, {"-128", "127", "128", "-129", "true", "1.0", "1.5", "1e2", "-0", "", "x", "1e999"}),
            "-128 127 never never 1 1 never 100 0 never never never");
  EXPECT_EQ(texts({.is_unsigned = true, .size = 8}, {"18446744073709551615", "18446744073709551616", "-1"}),
            "18446744073709551615 never never");
  EXPECT_EQ(texts({.type = bit, .size = 1}, {"false", "1", "2"}), "0 1 never");
  EXPECT_EQ(texts({.type = year}, {"2025", "25"}), "2025 never");
  EXPECT_EQ(texts({.type = decimal, .size = 4, .scale = 2}, {"19.9", "-.5", "100", "0.001", "1e-02"}),
            "19.90 -0.50 never never 0.01");
  EXPECT_EQ(texts({.type = set, .labels = {"b", "a"}}, {"A,b", "c"}), "b,a never");
  EXPECT_EQ(texts({.type = date}, {"2025-3-4", "0000-00-00", "2025-02-30", "2025-03-04 01:00"}),
            "2025-03-04 0000-00-00 never never");
  EXPECT_EQ(texts({.type = datetime, .scale = 1}, {"2025-03-04", "2025-03-04 05:06:07.55", "2025-03-04T05:06:07Z"}),
            "2025-03-04T00:00:00.0 never never");
  EXPECT_EQ(texts({.type = timestamp}, {"2025-03-04 08:00+08:00", "2025-03-04 08:00"}), "2025-03-04T00:00:00Z never");
  EXPECT_EQ(texts({.type = time}, {"-838:59:59", "9:30", "9:60", "1:02:03.5"}), "-838:59:59 09:30:00 never never");
}

}  // namespace
}  // namespace connector

#include "binlog/wire/gtid.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "binlog/wire/position.h"

namespace binlog {
namespace {

const std::string kA = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
const std::string kB = "aaaaaaaa-0000-0000-0000-000000000001";

Gtid gtid(int64_t number) { return {{*parse_uuid(kA), ""}, number}; }

TEST(GtidSet, ReadsTheServersNotationInAnySpelling) {
  const auto set = GtidSet::parse(" " + kB + ":7,\n3E11FA47-71CA-11E1-9E33-C80AA9429562:3:1-2:9:Fix_1:1-3:5");
  EXPECT_EQ(set.value().text(), kA + ":1-3:9:fix_1:1-3:5," + kB + ":7");
  EXPECT_EQ(GtidSet::decode(set->encode()), *set);
}

TEST(GtidSet, RefusesWhatIsNotASet) {
  for (const char* tail : {"", ":", ":0", ":3-2", ":1-", ":tag", ":1x", ":9223372036854775807", ":1,x"}) {
    EXPECT_FALSE(GtidSet::parse(kA + tail)) << tail;
  }
}

TEST(GtidSet, AgreesWithASetOfNumbers) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::array<GtidSet, 2> sets;
    std::array<std::set<int64_t>, 2> models;
    for (int i = 0; i < 40; ++i) {
      const auto number = static_cast<int64_t>(1 + random() % 30);
      sets[i % 2].add(gtid(number));
      models[i % 2].insert(number);
    }
    GtidSet both = sets[0];
    both.add(sets[1]);
    const GtidSet left = sets[0].minus(sets[1]);
    for (int64_t n = 1; n <= 31; ++n) {
      ASSERT_EQ(both.contains(gtid(n)), models[0].contains(n) || models[1].contains(n));
      ASSERT_EQ(left.contains(gtid(n)), models[0].contains(n) && !models[1].contains(n));
    }
    ASSERT_TRUE(both.contains(sets[1]));
    ASSERT_EQ(sets[1].contains(sets[0]), left.empty());
    ASSERT_EQ(GtidSet::parse(both.text()), both);
    ASSERT_EQ(GtidSet::decode(left.encode()), left);
  }
}

TEST(Position, OrdersFilesByTheirNumber) {
  const Position old_file(kA, FilePosition{"binlog.999999", 900});
  const Position new_file(kA, FilePosition{"binlog.1000000", 4});
  EXPECT_TRUE(new_file.covers(old_file));
  EXPECT_FALSE(old_file.covers(new_file));
  EXPECT_FALSE(Position(kB, new_file.place()).covers(old_file));
}

}  // namespace
}  // namespace binlog

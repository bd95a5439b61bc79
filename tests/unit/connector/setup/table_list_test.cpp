#include "connector/setup/table_list.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace connector {
namespace {

using Names = std::vector<binlog::TableName>;

Names shards(std::string_view format, int first, int last, int step = 1) {
  Names names;
  for (int i = last; i >= first; i -= step) names.push_back({"s", fmt::format(fmt::runtime(format), i)});
  return names;
}

TEST(TableList, MakesARangeOnlyOfShardsWithoutAGap) {
  EXPECT_EQ(name_tables(shards("t_{}", 0, 1023)), "s.t_0 … s.t_1023");
  EXPECT_EQ(name_tables(shards("t_{:03}_log", 0, 255)), "s.t_000_log … s.t_255_log");
  EXPECT_EQ(name_tables(shards("t_{}", 9, 10)), "s.t_9 and s.t_10");
  Names most = shards("t_{}", 0, 99);
  std::erase(most, binlog::TableName{"s", "t_50"});
  most.push_back({"s", "t_7_bak"});
  EXPECT_EQ(name_tables(most), "s.t_0 … s.t_49, s.t_51 … s.t_99 and s.t_7_bak");
}

TEST(TableList, CountsWhatItCannotName) {
  EXPECT_EQ(name_tables(shards("t_{}", 0, 998, 2)), "500 tables from s.t_0 to s.t_998");
  EXPECT_EQ(name_tables(shards("{:c}", 'a', 'z')),
            "s.a, s.b, s.c, s.d, s.e, s.f, s.g, s.h, s.i, s.j, s.k, s.l and 14 more tables");
}

}  // namespace
}  // namespace connector

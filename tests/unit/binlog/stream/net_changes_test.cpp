#include "binlog/stream/net_changes.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "binlog/wire/malformed.h"
#include "tests/unit/fake_transaction.h"

namespace connector {
namespace {

using binlog::NetChanges;

// One row's life in a transaction.
struct Life {
  size_t table = 0;
  std::optional<Ints> before;
  std::optional<Ints> after;
  bool operator==(const Life&) const = default;
};

std::optional<Ints> ints(const binlog::Row& row) {
  if (!row) return std::nullopt;
  Ints values{};
  std::string scratch;
  for (size_t i = 0; i < 3; ++i) values[i] = row.is_null(i) ? kNull : std::get<int64_t>(row.value(i, scratch));
  return values;
}

std::vector<Life> net_of(NetChanges& net, const binlog::RowLog& log) {
  net.open(log, std::vector<bool>(log.tables().size(), true), {});
  binlog::ChangeCursor cursor;
  cursor.open(log);
  std::vector<Life> lives;
  while (const binlog::Change* change = cursor.next()) {
    if (const auto result = net.next(*change)) {
      lives.push_back({log.tables()[change->table].definition->key.size(), ints(result->before), ints(result->after)});
    }
  }
  return lives;
}

// Makes random changes to tables whose key is their first 0, 1 or 2 columns, and follows each row by searching.
class Model {
 public:
  explicit Model(unsigned seed) : random_(seed) {
    for (int i = 0; i < 12; ++i) {
      const Ints row = any_row();
      if (is_free(i % 3, row)) rows_[i % 3].push_back(row);
    }
  }

  void step(FakeTransaction& transaction) {
    const size_t table = random_() % 3;
    const auto kind = random_() % 3;
    std::vector<Ints>& rows = rows_[table];
    std::optional<Ints> before;
    if (kind != 0 && !rows.empty()) {
      std::swap(rows[random_() % rows.size()], rows.back());
      before = rows.back();
      rows.pop_back();
    }
    std::optional<Ints> after = any_row();
    if (kind == 2 || !is_free(table, *after)) after.reset();
    if (after) rows.push_back(*after);
    if (!before && !after) return;
    transaction.add(tables_[table], before, after);
    follow({table, before, after});
  }

  std::vector<Life> net() const {
    std::vector<Life> result = lives_;
    std::erase_if(result, [](const Life& life) { return life.before == life.after; });
    return result;
  }

 private:
  Ints any_row() {
    const auto value = [&](unsigned count) { return static_cast<int32_t>(random_() % count); };
    return {value(4), value(2), value(2) == 0 ? kNull : 0};
  }

  static bool same_key(size_t table, const Ints& a, const Ints& b) {
    return std::equal(a.begin(), a.begin() + (table == 0 ? 3 : table), b.begin());
  }

  bool is_free(size_t table, const Ints& row) const {
    return table == 0 || std::ranges::none_of(rows_[table], [&](const Ints& r) { return same_key(table, r, row); });
  }

  void follow(const Life& change) {
    const Ints from = change.before ? *change.before : *change.after;
    const auto found = std::find_if(recent_.rbegin(), recent_.rend(), [&](const auto& entry) {
      const Life& life = lives_[entry.first];
      return life.table == change.table && life.after.has_value() == change.before.has_value() &&
             same_key(change.table, entry.second, from);
    });
    size_t index = lives_.size();
    if (found == recent_.rend()) {
      lives_.push_back(change);
    } else {
      index = found->first;
      recent_.erase(std::next(found).base());
      lives_[index].after = change.after;
    }
    recent_.emplace_back(index, change.after.value_or(from));
  }

  std::mt19937 random_;
  std::array<binlog::TablePtr, 3> tables_{int_table("a", {}), int_table("b", {0}), int_table("c", {0, 1})};
  std::array<std::vector<Ints>, 3> rows_;
  std::vector<Life> lives_;
  std::vector<std::pair<size_t, Ints>> recent_;  // each life and its last row, the latest touched at the end
};

TEST(NetChanges, AgreeWithAModelOnRandomTransactions) {
  NetChanges net(testing::TempDir(), NetChanges::Deletes::undo);
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Model model(seed);
    FakeTransaction transaction;
    for (unsigned i = 0; i <= seed % 60; ++i) model.step(transaction);
    ASSERT_EQ(net_of(net, transaction.rows), model.net()) << "seed " << seed;
  }
}

TEST(NetChanges, FollowRowsThroughSpillFiles) {
  constexpr int32_t kRows = 200'000;
  const auto table = int_table("orders");
  FakeTransaction transaction;
  std::vector<Life> expected;
  for (int32_t id = 1; id <= kRows; ++id) {
    transaction.add(table, Ints{id, 0, 0}, Ints{id, 1, 0});
    if (id % 2 == 1) expected.push_back({1, Ints{id, 0, 0}, Ints{-id, 1, 0}});
  }
  for (int32_t id = kRows; id >= 1; --id) {
    transaction.add(table, Ints{id, 1, 0}, id % 2 == 1 ? Ints{-id, 1, 0} : Ints{id, 0, 0});
  }
  NetChanges net(testing::TempDir(), NetChanges::Deletes::undo);
  EXPECT_TRUE(net_of(net, transaction.rows) == expected);

  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(net.open(transaction.rows, {true}, stop.get_token()), base::Outage);
}

TEST(SpillMap, KeepsEveryKeyAsItGrows) {
  base::SpillMap map(testing::TempDir());
  const auto key = [](uint64_t number) { return base::hash_bytes(std::to_string(number)); };
  for (uint64_t i = 0; i < 150'000; ++i) map.set(key(i), i);
  map.set(key(7), 0);
  for (uint64_t i = 0; i < 150'000; ++i) ASSERT_EQ(map.find(key(i)), i == 7 ? 0 : i);
  EXPECT_EQ(map.find(key(150'000)), std::nullopt);
  map.clear();
  EXPECT_EQ(map.find(key(1)), std::nullopt);
}

}  // namespace
}  // namespace connector

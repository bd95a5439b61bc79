#include "sinks/kafka/packing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

namespace {

using sinks::kafka::CompressionGauge;
using sinks::kafka::PartitionLoad;

constexpr PartitionLoad::Limits kLimits{4'000'000, 1'048'588};

TEST(PartitionLoad, NoRunThatCouldBeOneRecordBatchPassesTheBrokersLimit) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    PartitionLoad load;
    std::deque<std::pair<size_t, double>> run;  // the longest that ends with the latest message
    size_t plain = 0;
    double compressed = 0;
    double share = 0;
    for (int i = 0; i < 50'000; ++i) {
      if (i % (1 + (seed * 100)) == 0) share = random() % 4 == 0 ? 1 : static_cast<double>(random() % 25) / 100;
      const size_t size = random() % 1000 == 0 ? random() % 1'000'000 : random() % 2000;
      if (!load.add(size, share, kLimits)) {
        (load = {}).add(size, share, kLimits);
        run.clear();
        plain = 0;
        compressed = 0;
      }
      plain += size;
      compressed += run.emplace_back(size, static_cast<double>(size) * share).second;
      for (; plain > kLimits.plain; run.pop_front()) {
        plain -= run.front().first;
        compressed -= run.front().second;
      }
      ASSERT_LE(compressed, kLimits.compressed) << "seed " << seed;
    }
  }
}

TEST(PartitionLoad, MessagesThatCompressToAFifthNeverWait) {
  PartitionLoad load;
  for (int i = 0; i < 100'000; ++i) ASSERT_TRUE(load.add(700, 0.2, kLimits));
}

TEST(CompressionGauge, FindsEachLargeRandomMessageAmongPlainOnes) {
  std::mt19937 random(1);
  sinks::Batch batch;
  for (int i = 1; i <= 5000; ++i) {
    std::string body(i % 333 == 0 ? 30'000 : 600, 'a');
    if (i % 333 == 0) std::ranges::generate(body, [&] { return static_cast<char>(random()); });
    batch.add({.body = {sinks::Content::binary, body}});
  }
  CompressionGauge gauge;
  double total = 0;
  for (size_t first = 0; first < batch.size();) {
    const auto [end, share] = gauge.slice_from(batch, first);
    total += share * static_cast<double>(batch.stored(first, end).size());
    first = end;
  }
  EXPECT_GE(total, 15 * 30'000);
  EXPECT_LT(total, 15 * 36'000);
}

}  // namespace

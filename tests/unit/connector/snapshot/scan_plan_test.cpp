#include "connector/snapshot/scan_plan.h"

#include <gmock/gmock.h>

#include "connector/state/checkpoint.h"

namespace connector {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::vector<binlog::TableName> kTables{{"shop", "c"}, {"shop", "a"}, {"shop", "b"}};

ScanPlan plan(const std::string& identity, const std::string& pattern, std::vector<ScanRecord> stored) {
  Config config;
  config.rules.push_back({.identity = identity, .tables = {{{"shop", pattern}}}, .snapshot = ""});
  return {config, std::move(stored), kTables, false};
}

std::vector<std::string> pending(const ScanPlan& plan) {
  std::vector<std::string> tables;
  for (const auto& task : plan.tasks()) tables.push_back(task.table.table);
  return tables;
}

std::vector<ScanRecord> finished(ScanPlan plan) {
  while (!plan.tasks().empty()) plan.finish_task();
  return plan.records();
}

TEST(ScanPlan, GoesOnFromItsCursorThroughACheckpoint) {
  ScanPlan first = plan("changes", "*", {});
  first.finish_task();
  first.cursor() = {{"id"}, {std::string("\xff\0", 2)}, {"z"}};
  const binlog::Position position("u", binlog::GtidSet());
  const Checkpoint checkpoint{position, position, {{"t", {{{"shop", "a"}, 7}}}}, first.records()};
  ASSERT_EQ(Checkpoint::decode(checkpoint.encode()), checkpoint);

  ScanPlan second = plan("changes", "*", checkpoint.scans);
  EXPECT_THAT(pending(second), ElementsAre("b", "c"));
  EXPECT_EQ(second.cursor(), first.cursor());
}

TEST(ScanPlan, ScansOnlyWhatAWiderPatternAdds) {
  EXPECT_THAT(pending(plan("changes", "*", finished(plan("changes", "b", {})))), ElementsAre("a", "c"));
}

TEST(ScanPlan, ScansATableThatComesBackOnlyForChanges) {
  const auto after_absence = [](const std::string& identity) {
    return pending(plan(identity, "a", finished(plan(identity, "b", finished(plan(identity, "a", {}))))));
  };
  EXPECT_THAT(after_absence("changes"), ElementsAre("a"));
  EXPECT_THAT(after_absence("event A a"), IsEmpty());
}

}  // namespace
}  // namespace connector

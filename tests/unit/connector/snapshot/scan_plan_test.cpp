#include "connector/snapshot/scan_plan.h"

#include <gmock/gmock.h>

#include "connector/state/codec.h"

namespace connector {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::vector<binlog::TableName> kTables{{"shop", "a"}, {"shop", "b"}, {"shop", "c"}};
const binlog::ScanCursor kCursor{{{{"id"}}, {std::string("\xff\0", 2)}}, {"z"}};

std::vector<std::string> pending(const ScanPlan& plan) {
  std::vector<std::string> tables;
  for (const auto& task : plan.certain_tasks()) tables.push_back(task.table.table);
  return tables;
}

void finish(ScanPlan& plan) {
  while (const auto task = plan.next_task()) plan.finish(*task);
}

// The starts of one name, each from the checkpoint that the one before has left.
class ScanPlans : public testing::Test {
 protected:
  ScanPlan& start(const std::string& identity, const std::string& pattern) {
    if (plan_) {
      stored.scans = plan_->records();
      stored.pattern_scans.clear();
    }
    const auto attachment = std::make_shared<const std::string>(encode_attachment(stored, ""));
    EXPECT_TRUE(decode_state({encode_head(stored, {}), attachment}).checkpoint == stored);
    const auto kind = identity == "changes" ? RuleConfig::Kind::changes : RuleConfig::Kind::event;
    config_.rules = {{.kind = kind, .identity = identity, .tables = {{{"shop", pattern}}}, .snapshot = ""}};
    const Identities identities(config_, stored, false);
    stored.rules = identities.records();
    return plan_.emplace(config_, identities, stored, tables, false);
  }

  std::vector<std::string> after_absence(const std::string& identity) {
    finish(start(identity, "a"));
    finish(start(identity, "b"));
    return pending(start(identity, "a"));
  }

  std::vector<binlog::TableName> tables = kTables;
  Checkpoint stored{{"u", binlog::GtidSet()}, {"u", binlog::GtidSet()}};

 private:
  Config config_;
  std::optional<ScanPlan> plan_;
};

TEST_F(ScanPlans, GoOnFromTheCursorThroughACheckpoint) {
  ScanPlan& first = start("changes", "*");
  first.finish(first.next_task().value());
  first.advance(first.next_task().value(), kCursor);

  const ScanPlan& second = start("changes", "*");
  EXPECT_THAT(pending(second), ElementsAre("b", "c"));
  EXPECT_EQ(second.cursor(0, {"shop", "b"}), kCursor);
}

TEST_F(ScanPlans, GoOnFromTheCursorOfFormatOne) {
  stored.pattern_scans = {{"changes", "", {{{"shop", "*"}}}, false, {"shop", "b"}, kCursor}};
  const ScanPlan& plan = start("changes", "*");
  EXPECT_THAT(pending(plan), ElementsAre("b", "c"));
  EXPECT_EQ(plan.cursor(0, {"shop", "b"}), kCursor);
}

TEST_F(ScanPlans, ScanOnlyWhatAWiderPatternAdds) {
  finish(start("changes", "b"));
  EXPECT_THAT(pending(start("changes", "*")), ElementsAre("a", "c"));
}

TEST_F(ScanPlans, ScanATableThatComesBackOnlyForChanges) {
  EXPECT_THAT(after_absence("changes"), ElementsAre("a"));
  EXPECT_THAT(after_absence("event A a"), IsEmpty());
}

TEST_F(ScanPlans, ScanANewTableUnlessTheLogCreatesIt) {
  finish(start("changes", "*"));
  tables.insert(tables.end(), {{"shop", "created"}, {"shop", "granted"}});
  ScanPlan& plan = start("changes", "*");
  binlog::Transaction creation(testing::TempDir());
  creation.effect.successions = {{.to = binlog::TableName{"shop", "created"}}};
  std::vector<ScanUpdate> updates;
  plan.follow(creation, turnovers_of(creation.effect), stored.published, updates);
  const ScanPlan::Task task = plan.next_task().value();
  EXPECT_EQ(task.table.table, "granted");
  plan.finish(task);
  EXPECT_FALSE(plan.next_task());
}

}  // namespace
}  // namespace connector

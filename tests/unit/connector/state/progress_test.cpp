#include "connector/state/progress.h"

#include <gtest/gtest.h>

#include "base/assert.h"

namespace connector {
namespace {

using base::BrokenInvariant;

const binlog::TableName kCountedTable{"shop", "orders"};

// Transaction N lies between the places N - 1 and N.
binlog::Position place(uint64_t number) { return {"u", binlog::FilePosition{"binlog.000001", 100 * (number + 1)}}; }
binlog::Commit commit(uint64_t number) {
  return {.start = place(number - 1).place(), .end_offset = place(number).place().offset};
}

Progress reading(std::vector<ScanRecord> scans = {}) {
  Progress progress(place(0));
  progress.adopt({}, std::move(scans), {});
  progress.start_reading("u");
  return progress;
}

void pass(Progress& progress, uint64_t number, std::shared_ptr<const binlog::Position> oldest_prepare = nullptr) {
  progress.pass_transaction(commit(number), std::move(oldest_prepare), Progress::Impact::none);
  progress.advance();
}

void expect_stored(Progress& progress, uint64_t published, uint64_t resume) {
  const Progress restarted(progress.seal());
  EXPECT_FALSE(progress.is_unsealed());
  EXPECT_TRUE(restarted.checkpoint() == progress.checkpoint());
  EXPECT_EQ(restarted.checkpoint().published.text(), place(published).text());
  EXPECT_EQ(restarted.checkpoint().resume.text(), place(resume).text());
}

TEST(Progress, CountsPartsUntilTheirTransactionEnds) {
  Progress progress = reading();
  progress.pass_part(commit(1), {{kCountedTable, 5}});
  progress.advance();
  expect_stored(progress, 0, 0);
  EXPECT_EQ(progress.checkpoint().partial.at(commit(1).name()).at(kCountedTable), 5);
  pass(progress, 1);
  EXPECT_TRUE(progress.is_unsealed());
  expect_stored(progress, 1, 1);
  EXPECT_TRUE(progress.checkpoint().partial.empty());
}

TEST(Progress, AnOpenBranchHoldsResumeAndReadingAgainMovesNothingBack) {
  Progress progress = reading();
  const auto prepare = std::make_shared<const binlog::Position>(place(1));
  pass(progress, 1);
  for (const uint64_t number : {2, 3}) pass(progress, number, prepare);
  expect_stored(progress, 3, 1);

  Progress restarted(progress.seal());
  EXPECT_EQ(restarted.start_reading("u"), place(1));
  pass(restarted, 2, prepare);
  expect_stored(restarted, 3, 1);
  pass(restarted, 3, prepare);
  pass(restarted, 4);
  expect_stored(restarted, 4, 4);
}

TEST(Progress, AnEventsSnapshotHoldsResumeAndItsCursorLeavesTheAttachmentAlone) {
  Progress progress = reading({{.rule = "event T t", .tables = {{kCountedTable, {}}}, .epochs = {{place(0)}}}});
  const auto attachment = progress.seal().attachment;
  progress.update_scan({0, kCountedTable, TableProgress{false, {{{{"id"}}, {"7"}}, {"9"}}}});
  EXPECT_TRUE(progress.has_unsealed_work());
  pass(progress, 1);
  expect_stored(progress, 1, 0);
  EXPECT_EQ(progress.seal().attachment, attachment);

  progress.update_scan({0, kCountedTable, TableProgress{.done = true}, true});
  progress.advance();
  expect_stored(progress, 1, 1);
}

TEST(Progress, SkipsATransactionAndMovesBack) {
  Progress stream = reading();
  stream.pass_part(commit(1), {{kCountedTable, 5}});
  Progress progress(stream.seal());
  EXPECT_TRUE(progress.skip(commit(1), "u"));
  EXPECT_FALSE(progress.skip(commit(2), "u"));
  expect_stored(progress, 2, 0);
  EXPECT_EQ(progress.checkpoint().skipped,
            (PartialCounts{{commit(1).name(), {{kCountedTable, 5}}}, {commit(2).name(), {}}}));
  progress.move_to(place(1));
  expect_stored(progress, 1, 1);
  EXPECT_TRUE(progress.checkpoint().skipped.empty());
}

binlog::GtidSet gtids(const std::string& numbers) {
  return binlog::GtidSet::parse("aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:" + numbers).value();
}

TEST(Progress, KnowsWhichTransactionsAnotherServerMayLack) {
  using enum Progress::Impact;
  Progress progress({"u", gtids("1")});
  progress.start_reading("u");
  int64_t number = 1;
  for (const Progress::Impact impact : {none, messages, none, tables, none}) {
    binlog::Commit next = commit(++number);
    next.gtid = gtids(std::to_string(number)).any_last();
    progress.pass_transaction(next, nullptr, impact);
  }
  progress.advance();
  EXPECT_EQ(progress.checkpoint().log.silent, gtids("4-6"));
  EXPECT_EQ(progress.checkpoint().log.last_sent.value().gtid.value().number, 3);

  Progress failed_over(progress.seal());
  EXPECT_THROW(failed_over.fit({.dropped = gtids("3-6")}), BrokenInvariant);
  failed_over.fit({.dropped = gtids("5-6")});
  EXPECT_EQ(*failed_over.checkpoint().published.gtids(), gtids("1-4"));
  EXPECT_FALSE(failed_over.checkpoint().log.last);

  Progress edited(progress.seal());
  edited.adopt_tables({7}, {}, {});
  EXPECT_TRUE(edited.checkpoint().log.silent.empty());
  progress.pass_selection();
  EXPECT_EQ(progress.checkpoint().log.silent, gtids("6"));
}

TEST(Progress, StoresItsRecordsOfTablesAndOfTheOperator) {
  Progress progress(place(0));
  const binlog::TableName sales{"shop", "sales"};
  const binlog::ForeignKey key{"k", kCountedTable, {"a"}, sales, {"id"}, binlog::ForeignKey::Action::set_null};
  const Aliases aliases{
      {{{"shop", "o*"}, {sales}}}, {{"phone", {{sales, "mobile"}}}}, {{{sales, {{"a", "b"}, {"c", "d"}}}}}};
  progress.adopt_tables({UINT64_MAX}, {{kCountedTable}, {{sales, kCountedTable}}, {key}, aliases},
                        {{"X'61',X'',1", {sales}}});
  progress.skip(commit(1), "u");
  progress.note_move({base::Instant(std::chrono::seconds(5)), place(0).text(), place(1).text(), commit(1).name()});
  progress.note_fault({{}, "the first", "a fix", true});
  progress.note_fault({{}, "a later one", "a fix"});
  expect_stored(progress, 1, 0);
  EXPECT_EQ(progress.checkpoint().last_fault.value().cause, "the first");
  progress.move_to(place(2));
  EXPECT_FALSE(progress.checkpoint().last_fault.value().holds);
}

TEST(Progress, RefusesCallsOutOfTurn) {
  Progress unread(place(1));
  EXPECT_THROW(unread.advance(), BrokenInvariant);
  EXPECT_THROW(unread.pass_transaction(commit(2), nullptr, {}), BrokenInvariant);
  EXPECT_THROW(unread.skip(commit(1), "u"), BrokenInvariant);
  EXPECT_THROW(unread.start_reading("another server"), BrokenInvariant);
  EXPECT_THROW(reading().move_to(place(0)), BrokenInvariant);
  EXPECT_THROW(reading().skip(commit(1), "u"), BrokenInvariant);
  EXPECT_THROW(reading().start_reading("u"), BrokenInvariant);
}

TEST(Progress, RefusesToGoBackOrToLoseWork) {
  Progress progress = reading({{.tables = {{kCountedTable, {.done = true}}}}});
  pass(progress, 1);
  EXPECT_THROW(progress.pass_transaction(commit(1), nullptr, {}), BrokenInvariant);
  EXPECT_THROW(progress.pass_part(commit(1), {}), BrokenInvariant);
  progress.pass_part(commit(2), {{kCountedTable, 5}});
  EXPECT_THROW(progress.pass_part(commit(2), {{kCountedTable, 4}}), BrokenInvariant);
  EXPECT_THROW(progress.update_scan({0, kCountedTable, TableProgress()}), BrokenInvariant);
  EXPECT_THROW(pass(progress, 2, std::make_shared<const binlog::Position>(place(0))), BrokenInvariant);

  Marks marks;
  marks.add({.table = kCountedTable, .key_columns = {"id"}, .keys = {"7"}});
  progress.set_marks(marks);
  EXPECT_THROW(Progress(progress.seal()).adopt({}, {}, {}), BrokenInvariant);
}

}  // namespace
}  // namespace connector

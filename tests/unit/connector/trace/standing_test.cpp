#include "connector/trace/standing.h"

#include <gtest/gtest.h>

#include "connector/state/progress.h"

namespace connector {
namespace {

const binlog::TableName kTable{"d", "t"};

binlog::Position at(uint64_t offset) { return {"uuid", binlog::FilePosition{"binlog.000001", offset}}; }

binlog::Commit commit_at(uint64_t offset) {
  return {.start = at(offset).place(), .end_offset = offset + 10, .time_us = static_cast<int64_t>(offset)};
}

// The first letter of the fate of the transactions at 10, 20 and so on.
std::string fates(const Progress& progress) {
  std::string letters;
  for (uint64_t offset = 10; offset <= 60; offset += 10) {
    const Fate fate = standing_of({commit_at(offset), kTable}, {}, progress.checkpoint()).fate;
    letters += fate == Fate::pending ? '.' : name_of(fate)[0];
  }
  return letters;
}

TEST(Standing, FollowsTheOffsetBackAndForth) {
  Progress progress(at(20));
  const auto run_to = [&](uint64_t offset) {
    progress.adopt_tables({0}, {}, {});
    progress.start_reading("uuid");
    progress.pass_to(at(offset).place());
    progress.advance();
    progress = Progress(progress.seal());
  };
  const auto set = [&](uint64_t offset) {
    const std::string from = progress.checkpoint().published.text();
    progress.move_to(at(offset));
    progress.note_move({{}, from, at(offset).text()});
  };
  run_to(30);
  EXPECT_EQ(fates(progress), "bp....");
  set(50);
  run_to(60);
  EXPECT_EQ(fates(progress), "bpssp.");
  set(40);
  EXPECT_EQ(fates(progress), "bps...");
  set(60);
  EXPECT_EQ(fates(progress), "bpssp.");
  set(10);
  run_to(70);
  EXPECT_EQ(fates(progress), "pppppp");
  progress.forget_starts();
  EXPECT_EQ(fates(progress), "uuuuuu");
}

TEST(Standing, DoubtsWhatIsOlderThanAForgottenRefusal) {
  Progress progress(at(4));
  for (uint64_t offset = 100; offset <= 300; ++offset)
    progress.note_dead_letter(
        {commit_at(offset).time(), commit_at(offset).name(), kTable, 0, "rule", "", offset == 150});
  const DeadLetters letters = Progress(progress.seal()).checkpoint().dead_letters;
  const auto fate = [&](uint64_t offset, uint64_t ordinal) {
    return standing_at_sink({commit_at(offset), kTable, ordinal}, "rule", letters).fate;
  };
  EXPECT_EQ(fate(150, 0), Fate::unknown);
  EXPECT_EQ(fate(151, 1), Fate::published);
  EXPECT_EQ(fate(250, 0), Fate::dead_letter);
  EXPECT_EQ(fate(250, 1), Fate::published);
}

}  // namespace
}  // namespace connector

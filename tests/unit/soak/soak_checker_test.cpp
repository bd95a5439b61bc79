#include <gmock/gmock.h>

#include "tests/soak/checker.h"

namespace {

using namespace soak;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Repeats kAtLeastOnce = Repeats::with_the_same_id;

const Delivery kFirst{{1, 1, 10}, "a"};
const Delivery kSecond{{1, 2, 11}, "b"};
const Delivery kOther{{2, 1, 11}, "c"};

const Change kScanned{'r', {{20, 1, 0}, "r20"}};
const Change kUpdated{'u', {{20, 2, 21}, "u20"}};
const Change kUntouched{'r', {{21, 1, 0}, "r21"}};
const Change kCreated{'c', {{22, 1, 22}, "c22"}};
const Change kRemoved{'d', {{22, 1, 22}, "d22"}};

const Announcement kStayed{1, 100, "g1"};
const Announcement kMoved{2, 200, "g2"};

// A run that broke no promise. Each test plants one fault in it.
class SoakChecker : public testing::Test {
 protected:
  std::vector<std::string> violations(Repeats repeats = Repeats::forbidden) const {
    return check(truth, received, repeats).violations;
  }

  Truth truth{.sendable = {kFirst.write, kSecond.write, kOther.write},
              .unsendable = {{9, 0, 19}},
              .ledger_writes = {kUpdated.row.write, kCreated.row.write},
              .ledger = {kUpdated.row.write, kUntouched.row.write},
              .guests = {{1, {{100}}}, {2, {{50, 200}}}, {3, {{300}, true}}},
              .orders = {{2, {{1, 3}, {4, 2}}}},
              .customers = {{4, 1, 0}, {4, 2, 5}, {4, 3, 12}, {5, 2, 6}},
              .marks = {{1, {1, 1}}, {2, {kDeleted, kDeleted}}, {9, {kUnmarked, kUnmarked}}},
              .due = {2}};
  Received received{.events = {kFirst, kSecond, kOther},
                    .dead_letters = {{{9}, "d"}},
                    .changes = {kScanned, kUpdated, kUntouched, kCreated, kRemoved},
                    .announcements = {kStayed, kMoved},
                    .inclusions = {{2, {1, 3}, {4, 2, 5}}},
                    .resends = {{2, 0, "c"}, {2, 1, "c"}}};
};

TEST_F(SoakChecker, PassesARunThatBrokeNoPromise) { EXPECT_THAT(violations(), IsEmpty()); }

TEST_F(SoakChecker, LetsKeysOvertakeEachOther) {
  received.events = {kOther, kFirst, kSecond};
  EXPECT_THAT(violations(), IsEmpty());
}

TEST_F(SoakChecker, CatchesALoss) {
  received.events = {kSecond, kOther};
  EXPECT_THAT(violations(), ElementsAre("lost: key 1, version 1, token 10"));
}

TEST_F(SoakChecker, AllowsARepeatOnlyAtLeastOnceAndWithItsId) {
  received.events.push_back(kFirst);
  EXPECT_THAT(violations(), ElementsAre("repeated: key 1, version 1, token 10"));
  EXPECT_THAT(violations(kAtLeastOnce), IsEmpty());
  received.events.back().id = "z";
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("repeated with another id: key 1, version 1, token 10"));
}

TEST_F(SoakChecker, CatchesAnIdThatWouldHideAMessage) {
  received.events[1].id = "a";
  EXPECT_THAT(violations(), ElementsAre("has another message's id: key 1, version 2, token 11"));
}

TEST_F(SoakChecker, CatchesAReordering) {
  received.events = {kSecond, kFirst, kOther};
  EXPECT_THAT(violations(), ElementsAre("out of order: key 1, version 1, token 10"));
}

TEST_F(SoakChecker, CatchesARolledBackWrite) {
  received.events.push_back({{1, 2, 9}, "z"});
  EXPECT_THAT(violations(), ElementsAre("never committed: key 1, version 2, token 9"));
}

TEST_F(SoakChecker, CatchesARowThatTheScanMissed) {
  received.changes = {kScanned, kUpdated, kCreated, kRemoved};
  EXPECT_THAT(violations(), ElementsAre("rebuilt table lacks a row: key 21, version 1, token 0"));
}

TEST_F(SoakChecker, CatchesAScanThatOverwritesANewerChange) {
  received.changes = {kUpdated, kScanned, kUntouched, kCreated, kRemoved};
  EXPECT_THAT(violations(), ElementsAre("scanned after a newer change: key 20, version 1, token 0",
                                        "rebuilt table has a stale row: key 20, version 1, token 0"));
}

TEST_F(SoakChecker, CatchesAScanThatBringsADeletedRowBack) {
  received.changes.push_back({'r', {kCreated.row.write, "r22"}});
  EXPECT_THAT(violations(), ElementsAre("scanned after a newer change: key 22, version 1, token 22",
                                        "rebuilt table has a deleted row: key 22, version 1, token 22"));
}

TEST_F(SoakChecker, CatchesALostDelete) {
  received.changes.pop_back();
  EXPECT_THAT(violations(), ElementsAre("rebuilt table has a deleted row: key 22, version 1, token 22"));
}

TEST_F(SoakChecker, CatchesALostChangeThatALaterOneHides) {
  received.changes = {kScanned, kUpdated, kUntouched, kRemoved};
  EXPECT_THAT(violations(), ElementsAre("change lost: key 22, version 1, token 22"));
}

TEST_F(SoakChecker, AllowsRepeatedChangesOnlyAtLeastOnceAndWithTheirIds) {
  received.changes.insert(received.changes.end(), {kScanned, kCreated, kRemoved});
  EXPECT_THAT(violations(),
              ElementsAre("change repeated: key 20, version 1, token 0", "change repeated: key 22, version 1, token 22",
                          "change repeated: key 22, version 1, token 22"));
  EXPECT_THAT(violations(kAtLeastOnce), IsEmpty());
  received.changes.back().row.id = "z";
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("change repeated with another id: key 22, version 1, token 22"));
}

TEST_F(SoakChecker, CatchesARowThatIsScannedAgainAfterAChange) {
  received.changes.push_back({'r', {kUpdated.row.write, "z"}});
  EXPECT_THAT(violations(), ElementsAre("change repeated: key 20, version 2, token 21"));
}

TEST_F(SoakChecker, TakesOneScanOfARowForEachBackfill) {
  truth.backfills[0] = 2;
  received.changes.push_back({'r', {kUpdated.row.write, "y"}});
  EXPECT_THAT(violations(), IsEmpty());
  received.changes.push_back({'r', {kUpdated.row.write, "z"}});
  EXPECT_THAT(violations(), ElementsAre("change repeated: key 20, version 2, token 21"));
}

TEST_F(SoakChecker, TakesAScanWithNewIdsAfterASwapButNoOtherClearing) {
  const Change again{'r', {kUpdated.row.write, "again20"}};
  received.changes.insert(received.changes.end(),
                          {{'t', {{}, "t1"}}, {'t', {{}, "t2"}}, again, {'r', {kUntouched.row.write, "again21"}}});
  EXPECT_THAT(violations(), ElementsAre("cleared for nothing: table 0, partition 0"));
  truth.replacements[0] = 1;
  EXPECT_THAT(violations(), IsEmpty());
  received.changes.back() = kUntouched;
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("rebuilt table lacks a row: key 21, version 1, token 0"));
}

TEST_F(SoakChecker, CatchesAPartitionThatASwapLeavesUncleared) {
  truth.replacements[0] = 1;
  truth.ledger = {};
  received.changes[2].partition = 1;
  received.changes.push_back({'t', {{}, "t"}});
  EXPECT_THAT(violations(), ElementsAre("rebuilt table has a deleted row: key 21, version 1, token 0"));
  received.changes.push_back({'t', {{}, "t"}, 0, 1});
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("rebuilt table has a deleted row: key 21, version 1, token 0"));
  received.changes.back().row.id = "another";
  EXPECT_THAT(violations(), IsEmpty());
}

TEST_F(SoakChecker, TakesEitherKeyOfAMovedRowAndADeletedRowOrNot) {
  received.announcements = {kStayed, {2, 50, "g2"}, {3, 300, "g3"}};
  EXPECT_THAT(violations(), IsEmpty());
}

TEST_F(SoakChecker, CatchesRowsThatAreNeverAnnounced) {
  received.announcements.clear();
  EXPECT_THAT(violations(), ElementsAre("never announced: guest 1, with the keys 100",
                                        "moved and never announced: guest 2, with the keys 50 and 200"));
}

TEST_F(SoakChecker, CatchesARowThatIsAnnouncedUnderBothKeys) {
  received.announcements.push_back({2, 50, "z"});
  EXPECT_THAT(violations(), ElementsAre("moved and announced twice: guest 2, with the keys 50 and 200"));
  EXPECT_THAT(violations(kAtLeastOnce), IsEmpty());
}

TEST_F(SoakChecker, AllowsARowThatStayedToBeAnnouncedAgainOnlyAtLeastOnceAndWithItsId) {
  received.announcements.push_back(kStayed);
  EXPECT_THAT(violations(), ElementsAre("announced twice: guest 1, with the keys 100"));
  EXPECT_THAT(violations(kAtLeastOnce), IsEmpty());
  received.announcements.back().id = "z";
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("announced twice: guest 1, with the keys 100"));
}

TEST_F(SoakChecker, CatchesAnAnnouncementOfWhatNeverWasOrWithAnothersId) {
  received.announcements.insert(received.announcements.end(), {{4, 400, "y"}, {3, 301, "z"}, {3, 300, "g1"}});
  EXPECT_THAT(violations(),
              ElementsAre("announced but never committed: key 400", "announced but never committed: key 301",
                          "announced with another row's id: guest 3, with the keys 300"));
}

TEST_F(SoakChecker, CatchesWrongLines) {
  for (const std::multiset<int64_t>& lines : {std::multiset<int64_t>{1}, {1, 2, 3}, {1, 3, 3}}) {
    received.inclusions[0].lines = lines;
    EXPECT_THAT(violations(), ElementsAre("includes the wrong lines: key 2"));
  }
}

TEST_F(SoakChecker, TakesALaterCustomerButNoOlderUncommittedOrOtherOne) {
  received.inclusions[0].customer = {4, 3, 12};
  EXPECT_THAT(violations(), IsEmpty());
  for (const Write& customer : {Write{4, 1, 0}, Write{4, 3, 11}, Write{5, 2, 6}}) {
    received.inclusions[0].customer = customer;
    EXPECT_THAT(violations(), ElementsAre("includes the wrong customer: key 2"));
  }
}

TEST_F(SoakChecker, CatchesWrongMissingAndUnearnedMarks) {
  truth.marks[1].found = kDeleted;
  truth.marks[2].found = kUnmarked;
  truth.marks[9].found = kDeleted;
  EXPECT_THAT(violations(), ElementsAre("has another rule's mark: key 1, state -1 in place of 1",
                                        "never marked: key 2, state 0 in place of -1",
                                        "marked though unsendable: key 9, state -1 in place of 0"));
}

TEST_F(SoakChecker, CatchesAMarkBeforeItsMessage) {
  EXPECT_THAT(check_marks_follow({1}, {1, 2}), IsEmpty());
  EXPECT_THAT(check_marks_follow({1, 3}, {1, 2}), ElementsAre("marked before its message: key 3"));
}

TEST_F(SoakChecker, CatchesAResendOfARowThatIsNotDueOrNoLongerDue) {
  received.resends.insert(received.resends.end(), {{1, 0, "a"}, {2, kResendLimit, "c"}});
  EXPECT_THAT(violations(), ElementsAre("resent though not due: key 1", "resent though not due: key 2"));
}

TEST_F(SoakChecker, CatchesAResendWithAnotherIdAndAMissingOne) {
  received.resends = {{2, 0, "z"}};
  EXPECT_THAT(violations(), ElementsAre("resent with another id: key 2", "resent too seldom: key 2"));
}

TEST_F(SoakChecker, CatchesADeadLetterForTheWrongRow) {
  received.dead_letters = {{{2}, "d"}};
  EXPECT_THAT(violations(), ElementsAre("dead letter for a valid row: key 2", "no dead letter: key 9"));
}

TEST_F(SoakChecker, AllowsASecondDeadLetterOnlyAtLeastOnceAndWithItsId) {
  received.dead_letters.push_back({{9}, "d"});
  EXPECT_THAT(violations(), ElementsAre("dead letter repeated: key 9"));
  EXPECT_THAT(violations(kAtLeastOnce), IsEmpty());
  received.dead_letters.back().id = "z";
  EXPECT_THAT(violations(kAtLeastOnce), ElementsAre("dead letter repeated: key 9"));
}

TEST_F(SoakChecker, CatchesAFeatureThatWasNeverExercised) {
  EXPECT_THAT(check_coverage({{"marks", 1}, {"resends", 0}}), ElementsAre("never exercised: resends"));
}

}  // namespace

#include <gmock/gmock.h>

#include "tests/soak/checker.h"

namespace {

using namespace soak;
using testing::ElementsAre;
using testing::IsEmpty;

const Delivery kFirst{{1, 1, 10}, "a"};
const Delivery kSecond{{1, 2, 11}, "b"};
const Delivery kOther{{2, 1, 11}, "c"};

std::vector<std::string> violations(const std::vector<Delivery>& delivered, Repeats repeats = Repeats::forbidden) {
  return check({kFirst.write, kSecond.write, kOther.write}, delivered, repeats).violations;
}

TEST(SoakChecker, LetsKeysOvertakeEachOther) { EXPECT_THAT(violations({kOther, kFirst, kSecond}), IsEmpty()); }

TEST(SoakChecker, CatchesALoss) {
  EXPECT_THAT(violations({kSecond, kOther}), ElementsAre("lost: key 1, version 1, token 10"));
}

TEST(SoakChecker, CatchesARepeat) {
  EXPECT_THAT(violations({kFirst, kSecond, kOther, kFirst}), ElementsAre("repeated: key 1, version 1, token 10"));
}

TEST(SoakChecker, AllowsARepeatOnlyWithItsId) {
  EXPECT_THAT(violations({kFirst, kSecond, kOther, kFirst}, Repeats::with_the_same_id), IsEmpty());
  EXPECT_THAT(violations({kFirst, kSecond, kOther, {kFirst.write, "z"}}, Repeats::with_the_same_id),
              ElementsAre("repeated with another id: key 1, version 1, token 10"));
}

TEST(SoakChecker, CatchesAnIdThatWouldHideAMessage) {
  EXPECT_THAT(violations({kFirst, kSecond, {kOther.write, "a"}}),
              ElementsAre("has another message's id: key 2, version 1, token 11"));
}

TEST(SoakChecker, CatchesAReordering) {
  EXPECT_THAT(violations({kSecond, kFirst, kOther}), ElementsAre("out of order: key 1, version 1, token 10"));
}

TEST(SoakChecker, CatchesARolledBackWrite) {
  EXPECT_THAT(violations({kFirst, {{1, 2, 9}, "z"}, kSecond, kOther}),
              ElementsAre("never committed: key 1, version 2, token 9"));
}

}  // namespace

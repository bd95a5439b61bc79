#include "base/write.h"

#include <gtest/gtest.h>

#include <numeric>
#include <string>

namespace {

TEST(Write, CopiesTextOfEachSizeAndNothingBesideIt) {
  for (size_t size = 0; size < 100; ++size) {
    std::string text(size, '\0');
    std::iota(text.begin(), text.end(), '!');
    std::string room(size + 2, ' ');
    EXPECT_EQ(base::write(&room[1], text), &room[1 + size]);
    EXPECT_EQ(room, ' ' + text + ' ');
  }
}

}  // namespace

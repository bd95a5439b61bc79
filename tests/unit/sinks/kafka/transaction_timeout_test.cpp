#include "sinks/kafka/transaction_timeout.h"

#include <gtest/gtest.h>

namespace {

using namespace std::chrono_literals;

class KafkaTransactionTimeout : public testing::Test {
 protected:
  void transact(std::chrono::seconds time, bool committed) {
    timeout.note(now, now + time, committed);
    now += time;
  }
  void time_out() { transact(timeout.value(), false); }

  sinks::kafka::TransactionTimeout timeout;
  sinks::kafka::TransactionTimeout::Time now;
};

TEST_F(KafkaTransactionTimeout, OutagesLeaveItShort) {
  time_out();
  for (int i = 0; i < 5; ++i) transact(1s, false);
  now += 5min;
  time_out();
  EXPECT_EQ(timeout.value(), 10s);
  EXPECT_FALSE(timeout.shorten(now + 5min));
}

TEST_F(KafkaTransactionTimeout, GrowsWhileTransactionsTimeOutThoughSmallOnesPass) {
  for (const auto expected : {10s, 60s, 240s, 900s, 900s}) {
    time_out();
    transact(0s, true);
    EXPECT_EQ(timeout.value(), expected);
  }
}

TEST_F(KafkaTransactionTimeout, ShortensAMinuteAfterTheLastSlowOneAndGrowsAtOnceIfThatWasWrong) {
  time_out();
  time_out();
  now += 50s;
  transact(20s, true);
  EXPECT_FALSE(timeout.shorten(now += 59s));
  EXPECT_TRUE(timeout.shorten(now += 1s));
  EXPECT_EQ(timeout.value(), 10s);
  time_out();
  EXPECT_EQ(timeout.value(), 60s);
}

}  // namespace

#include "connector/backfill/request.h"

#include <gmock/gmock.h>

#include "connector/backfill/intake.h"
#include "connector/state/progress.h"
#include "tests/unit/config_file.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

TEST(Backfills, NoRequestRunsTwiceThoughTheSinkKeepsThemAllAndTheCheckpointFew) {
  const Config config =
      load_text("name = 'n'\nsource.url = 'mysql://u@h'\nsink.url = 'stdout:'\n[[changes]]\ntables = 'd.t'");
  const std::vector<binlog::TableName> tables{{"d", "t"}};
  Progress progress(binlog::Position("uuid", binlog::FilePosition{"binlog.000001", 4}));
  const std::string addressee = addressee_of(progress.checkpoint());
  std::vector<std::string> notes{"", "{}", "[1]", Request{{"stranger", base::Instant(1h)}, false, "another"}.encode()};
  for (int number = 1; number <= 120; ++number) {
    Request request{{std::to_string(number), base::Instant(1s * number), "changes", {"d", "t"}}, false, addressee};
    for (const auto state : {Backfill::State::running, Backfill::State::cancelled}) {
      request.cancels = state == Backfill::State::cancelled;
      notes.push_back(request.encode());
      const Checkpoint& checkpoint = progress.checkpoint();
      const BackfillNews news{news_among(notes, addressee, checkpoint.backfills)};
      ASSERT_EQ(news.requests.size(), 1);
      progress.adopt_backfills(take_in(news, checkpoint, config, Identities(config, checkpoint, false), tables, false));
      progress = Progress(progress.seal());
      request.backfill.state = state;
      ASSERT_EQ(progress.checkpoint().backfills.list.back(), request.backfill);
      request.backfill.state = Backfill::State::running;
    }
  }
  EXPECT_EQ(progress.checkpoint().backfills.list.size(), 101);
}

TEST(Backfills, EachTableIsJudgedByItsOwnChangesRule) {
  const std::string on_deletes = "[[changes]]\ntables = 'd.gone'\non = 'delete'\n";
  const std::string on_all = "[[changes]]\ntables = 'd.t'\n";
  const std::vector<binlog::TableName> tables{{"d", "gone"}, {"d", "t"}};
  for (const std::string& rules : {on_deletes + on_all, on_all + on_deletes}) {
    const Config config = load_text(kConfigHead + rules);
    const auto failure_of = [&](const char* table) {
      Checkpoint checkpoint;
      checkpoint.backfills.list.push_back({"1", base::Instant(1s), "changes", {"d", table}});
      return take_in({}, checkpoint, config, Identities(config, checkpoint, false), tables, false).list.at(0).reason;
    };
    EXPECT_EQ(failure_of("t"), "") << rules;
    EXPECT_EQ(failure_of("gone"), "its rule for d.gone needs a change to go by") << rules;
    EXPECT_EQ(failure_of("*"), "its rule for d.gone needs a change to go by") << rules;
    EXPECT_EQ(failure_of("other"), "its rule has no table d.other") << rules;
  }
}

}  // namespace
}  // namespace connector

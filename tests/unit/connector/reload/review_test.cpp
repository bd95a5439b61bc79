#include "connector/reload/review.h"

#include "base/error.h"
#include "tests/unit/config_file.h"

namespace connector {
namespace {

TEST(ReviewReload, SaysWhichKeysOfTheSinkCanChange) {
  const auto with = [](const char* keys) { return load_text(kConfigHead + keys + "\n[[changes]]\ntables = 'd.t'"); };
  const Config running = with("");
  EXPECT_EQ(with("topic_prefix = 'p'\ndead_letter = 'dead'\nregistry = 'http://registry:8081'").sink_digest,
            running.sink_digest);
  EXPECT_EQ(error_of<base::Fault>([&] { review_reload(running, with("delivery = 'at-least-once'"), {}); }),
            "a reload cannot change the sink, but for `topic_prefix`, `dead_letter` and `registry` | put that back, or "
            "restart");
}

}  // namespace
}  // namespace connector

#include "connector/cli/log.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

namespace connector {
namespace {

TEST(LogFailure, NamesTheConfigInTheCauseAndInTheFix) {
  const auto logger = spdlog::default_logger();
  const auto logged = [](LogFormat format) {
    start_log(format, "a.toml");
    testing::internal::CaptureStderr();
    log_failure("run `aftercommit offset CONFIG set now`", "or `aftercommit offset CONFIG skip`");
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(logged(LogFormat::text),
            "error: run `aftercommit offset a.toml set now`\n  fix: or `aftercommit offset a.toml skip`\n");
  EXPECT_THAT(
      logged(LogFormat::json),
      testing::HasSubstr(R"("run `aftercommit offset a.toml set now`","fix":"or `aftercommit offset a.toml skip`"})"));
  start_log(LogFormat::text, "");
  spdlog::set_default_logger(logger);
}

}  // namespace
}  // namespace connector

#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/connector.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace support {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A suite whose tests run twice: with MySQL's defaults, and with GTIDs and FULL metadata.
class EachKindOfLog : public testing::TestWithParam<bool> {
 protected:
  static bool gtids() { return GetParam(); }
  static Strings flags() { return gtids() ? kGtids + kFullMetadata : Strings{}; }
  static MySql& shared() { return gtids() ? shared_gtid_mysql() : shared_mysql(); }
  static std::string end_of_log(MySql& server) { return gtids() ? server.gtid_position() : server.file_position(); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_EACH_KIND_OF_LOG(Suite) \
  using Suite = EachKindOfLog;      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Bool(), [](const auto& run) { return run.param ? "Gtids" : "Defaults"; })
// NOLINTEND(bugprone-macro-parentheses)

// Flags for a server whose commits stall, logged and not yet readable, while rpl_semi_sync_source_enabled is ON.
inline const Strings kSemiSync{"--plugin-load-add=semisync_source.so", "--rpl-semi-sync-source-timeout=120000",
                               "--rpl-semi-sync-source-wait-point=AFTER_SYNC"};

// A further key for a rule on Shop's orders.
inline const std::string kMarkSent = "mark_sent = { from = { status = 'new' }, set = { status = 'sent' } }\n";

// OrderCreated from the shop's own server to a file.
inline Config orders_to_file(const Shop& shop, std::string source_keys = "") {
  return {.source = shop.server().url(), .rules = shop.order_created(), .source_keys = std::move(source_keys)};
}

inline std::string start_at(std::string_view position) { return fmt::format("start = \"{}\"\n", position); }

inline std::string read_by(std::string_view url) { return fmt::format("readers = [\"{}\"]\n", url); }

inline Strings lines_of(const std::string& text) {
  Strings lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

// The program ended with a cause and a fix, which between them mention all of `words`, and showed no password.
inline void expect_error(const Outcome& outcome, int exit_code, const Strings& words) {
  EXPECT_EQ(outcome.exit_code, exit_code) << outcome.log;
  const size_t start = outcome.log.find("error: ");
  ASSERT_NE(start, std::string::npos) << outcome.log;
  const std::string error = outcome.log.substr(start);
  EXPECT_THAT(error, HasSubstr("\n  fix: "));
  for (const auto& word : words) EXPECT_THAT(error, HasSubstr(word));
  EXPECT_THAT(outcome.log, Not(HasSubstr(kPassword)));
}

inline void expect_fault(const Outcome& outcome, const Strings& words) { expect_error(outcome, 1, words); }

}  // namespace support

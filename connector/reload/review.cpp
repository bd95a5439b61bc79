#include "connector/reload/review.h"

#include <fmt/format.h>

#include "connector/setup/check.h"

namespace connector {

void review_reload(const Config& running, const Config& next, const std::stop_token& stop) {
  const auto require_same = [&](bool is_same, std::string_view what) {
    if (!is_same) throw base::Fault(fmt::format("a reload cannot change {}", what), "put that back, or restart");
  };
  require_same(next.name == running.name, "`name`");
  require_same(next.state_dir == running.state_dir, "`state_dir`");
  require_same(next.sink_digest == running.sink_digest && next.sink.label() == running.sink.label(),
               "the sink, but for `topic_prefix`, `dead_letter` and `registry`");

  std::optional<Finding> problem;
  check_config(next, Forecasts::without, stop, [&](const Finding& finding) {
    if (!problem && finding.level >= Finding::Level::hold) problem = finding;
  });
  if (problem) throw base::Fault(problem->text, problem->fix);
}

}  // namespace connector

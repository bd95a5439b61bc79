#include <spdlog/spdlog.h>

#include "connector/cli/commands.h"
#include "connector/cli/log.h"
#include "connector/cli/progress_bar.h"
#include "connector/cli/stored_state.h"
#include "connector/trace/trace.h"

namespace connector {

void trace(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const std::string from = arguments.from.empty() ? "earliest" : arguments.from;
  const TraceQuestion question{parse_table_argument(arguments.table), arguments.key.value(),
                               parse_point(from, "--from"), arguments.schema};
  const auto stored = peek_state(config.sink, shutdown.wind_down);
  Status status;
  bool has_lines = false;
  {
    const ProgressBar bar(status);
    trace_row(config, question, stored, status, shutdown.wind_down, [&](const TraceLine& line) {
      has_lines = true;
      show_status_line("");
      fmt::print("{}", arguments.json ? as_json(line) : as_text(line));
      std::fflush(stdout);
    });
  }
  if (!has_lines)
    spdlog::info("the log has no change of that row since {}; a snapshot or a resend may have sent it", from);
}

}  // namespace connector

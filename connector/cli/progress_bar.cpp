#include "connector/cli/progress_bar.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/scheduler.h"
#include "connector/cli/log.h"

namespace connector {
namespace {

std::string draw(const StatusReport::Task& task) {
  constexpr uint64_t kWidth = 25;
  if (task.label.empty()) return "";
  // The total is a guess, so the bar is never full while the task goes on.
  const uint64_t percent = std::min<uint64_t>(100 * task.done / std::max<uint64_t>(task.total, 1), 99);
  return fmt::format("[{:<{}}] {:2}%  {:.44}", std::string(percent * kWidth / 100, '#'), kWidth, percent, task.label);
}

}  // namespace

ProgressBar::ProgressBar(const Status& status) {
  if (!log_is_on_terminal()) return;
  thread_ = std::jthread([&status](const std::stop_token& stop) {
    while (base::system_scheduler().pause(stop, std::chrono::milliseconds(100)))
      show_status_line(draw(status.report().task));
    show_status_line("");
  });
}

}  // namespace connector

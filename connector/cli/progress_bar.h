#pragma once

#include <thread>

#include "connector/monitor/status.h"

namespace connector {

// While it lives, shows the status's task if the log is on a terminal. It borrows `status`, and has its own thread.
class ProgressBar {
 public:
  explicit ProgressBar(const Status& status);

 private:
  std::jthread thread_;
};

}  // namespace connector

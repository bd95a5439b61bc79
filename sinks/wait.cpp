#include "sinks/wait.h"

#include <thread>

namespace sinks {

using namespace std::chrono_literals;

void Wait::tick(const std::string& reason) {
  const auto now = Clock::now();
  if (stop_.stop_requested()) {
    if (!stopped_) stopped_ = now;
    if (now - *stopped_ >= 300ms) throw base::Stopped("gave up waiting for " + reason);
  } else if (observer_ && now - reported_ >= 1s) {
    reported_ = now;
    observer_({reason, standby_});
  }
}

void Wait::pause(const std::string& reason) {
  tick(reason);
  std::this_thread::sleep_for(std::chrono::milliseconds(kSliceMs));
}

}  // namespace sinks

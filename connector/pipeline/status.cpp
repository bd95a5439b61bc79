#include "connector/pipeline/status.h"

#include <spdlog/spdlog.h>

namespace connector {

using namespace std::chrono_literals;

void Status::set_task(Task task) {
  const std::scoped_lock lock(mutex_);
  task_ = std::move(task);
}

Status::Task Status::task() const {
  const std::scoped_lock lock(mutex_);
  return task_;
}

void Status::waiting(const std::string& reason) { report("waiting for " + reason); }

void Status::standing_by(const std::string& reason) { report("standing by: " + reason); }

void Status::flowing() {
  const std::scoped_lock lock(mutex_);
  line_.clear();
}

void Status::report(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  if (line_.empty()) since_ = now;
  line_ = line;
  // The start of a line says what is awaited; the rest changes with each batch.
  const std::string subject = line.substr(0, line.find(": "));
  if (subject == logged_subject_ && now - logged_ < 10s) return;
  logged_subject_ = subject;
  logged_ = now;
  spdlog::warn("{}{}", line, now - since_ < 5s ? "" : fmt::format(" ({} s so far)", (now - since_) / 1s));
}

}  // namespace connector

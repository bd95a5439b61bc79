#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "connector/pipeline/pipeline.h"

namespace connector {

// Runs one Pipeline after another under one lease, each with the latest config. If a new config faults before it has
// streamed, the former config runs again. It borrows `committer`, `scheduler` and `status`.
class Supervisor {
 public:
  // The result borrows the config.
  using Servers = std::function<Connect(const Config&)>;

  Supervisor(std::shared_ptr<const Config> config, Job job, Servers servers, Committer& committer,
             base::Scheduler& scheduler, Status& status, base::Shutdown shutdown);

  // As Pipeline::run.
  bool run();

  // Any thread may call these.

  // `config` must have passed `review_reload`.
  void reload(std::shared_ptr<const Config> config);
  // Logs why a config is not taken, and shows that until the next reload.
  void refuse(const base::Fault& why);

 private:
  void relieve(const std::stop_token& stop, const std::stop_source& wind_down, const std::stop_source& abort);

  std::shared_ptr<const Config> config_;
  Job job_;
  const Servers servers_;
  Committer& committer_;
  base::Scheduler& scheduler_;
  Status& status_;
  const base::Shutdown shutdown_;

  std::mutex mutex_;
  std::unique_ptr<base::Condition> offered_;
  std::shared_ptr<const Config> next_;
};

}  // namespace connector

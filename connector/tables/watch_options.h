#pragma once

#include <spdlog/spdlog.h>

#include <functional>

#include "base/error.h"
#include "connector/config/config.h"

namespace connector {

// What the parts of a TableWatch share. It borrows `config`.
struct WatchOptions {
  // Only a run promises that consumers learn all that happens to their tables.
  enum class Purpose { run, replay, tail };

  const Config& config;
  bool fold_case = false;
  Purpose purpose = Purpose::run;
  std::function<void(const base::Fault&)> report;  // for `check`, which hears of every stop and makes none

  // Stops a run, and warns of the cause in any other job.
  template <typename Error>
  void refuse(const Error& error) const {
    if (report) return report(error);
    if (purpose == Purpose::run) throw Error(error);
    spdlog::warn("{}", error.what());
  }
};

}  // namespace connector

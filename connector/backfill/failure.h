#pragma once

#include <exception>
#include <string>
#include <utility>

#include "base/error.h"

namespace connector {

// A fault in a backfill's scan. It ends the attempt, and the next attempt goes on without the backfill.
struct BackfillFailed : std::exception {
  BackfillFailed(std::string backfill, base::Fault fault) : id(std::move(backfill)), why(std::move(fault)) {}
  const char* what() const noexcept override { return why.what(); }

  std::string id;
  base::Fault why;
};

}  // namespace connector

#pragma once

#include <optional>
#include <string>

#include "sinks/batch.h"

namespace connector {

// Which messages a replay sends.
struct ReplayFilter {
  std::optional<std::string> type;
  // As a person would type it: 42 also finds {"id":42}, and the bytes of an int64.
  std::optional<std::string> key;

  bool passes(const sinks::Message& message) const;
};

}  // namespace connector

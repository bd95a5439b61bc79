#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace sinks {

// Looks for messages that a broker has kept. It changes nothing. One thread at a time. Calls throw Fault or Outage, and
// return within a second of a stop request.
class Finder {
 public:
  struct Found {
    int32_t partition = 0;
    int64_t offset = 0;
    base::Instant sent;
  };

  virtual ~Finder() = default;

  // Some committed message with this id, among those that were sent since then.
  virtual std::optional<Found> find(const std::string& topic, std::string_view id, base::Instant since,
                                    const std::stop_token& stop) = 0;
};

}  // namespace sinks

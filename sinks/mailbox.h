#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace sinks {

// Small notes for the holder of a name's lease, which a sink keeps beside the state without looking inside. It has
// connections of its own, and needs no lease. One thread at a time. Calls throw Fault or Outage, after which it is of
// no more use, and return within a second of a stop request.
class Mailbox {
 public:
  using IsSpent = std::function<bool(std::string_view note)>;

  virtual ~Mailbox() = default;

  // The note is durable on return.
  virtual void post(std::string_view note, const std::stop_token& stop) = 0;
  // In no certain order. It changes nothing, and is cheap enough to call every second.
  virtual std::vector<std::string> read(const std::stop_token& stop) = 0;
  // Saves later reads the trouble of these notes. They may still come again.
  virtual void discard(const IsSpent& /*is_spent*/, const std::stop_token& /*stop*/) {}
};

}  // namespace sinks

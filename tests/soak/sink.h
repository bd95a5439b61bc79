#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/soak/checker.h"
#include "tests/support/consumers.h"
#include "tests/support/proxy.h"

namespace soak {

// Where the connector sends its messages. `follow` has a thread of its own, and all else is for the main one.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual std::string url() const = 0;
  virtual Repeats repeats() const { return Repeats::forbidden; }
  // Returns once `follow` has something to attach to.
  virtual void await_topic() {}
  virtual void follow(const std::stop_token& stop, const support::Arrivals& handler) = 0;
  // Hands over all that a later reader would find, and returns false if that is just what `follow` saw.
  virtual bool read_again(const support::Arrivals& /*handler*/) { return false; }
  // All of a topic that `follow` does not hand over.
  virtual support::Messages read_unfollowed(const std::string& /*topic*/) { return {}; }

  // Those that the connector's connections pass.
  virtual std::vector<support::Proxy*> proxies() { return {}; }
  // Kills a broker and starts it again. `await_flow` is called in between, if messages should flow without it.
  virtual void kill_broker(uint32_t /*choice*/, const std::function<void()>& /*await_flow*/) {}
};

// With `shared`, it uses the tests' shared broker, which must not be killed.
std::unique_ptr<Sink> make_sink(const std::string& kind, const std::string& topic, const std::string& disk,
                                bool shared);

}  // namespace soak

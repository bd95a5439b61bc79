#pragma once

#include <list>
#include <stop_token>

#include "base/error.h"
#include "base/shutdown.h"
#include "tests/simulation/fibers.h"

namespace simulation {

// One life of the connector, as the fakes see it. Every call into a fake passes a `step` before it takes effect and
// another after, and each step is a place to be slow, to fail or to die. It borrows `fibers` and `dice`.
class Process {
 public:
  Process(Fibers& fibers, Dice& dice) : fibers_(fibers), dice_(dice) {}

  base::Shutdown shutdown() const { return {wind_down_.get_token(), abort_.get_token()}; }
  void wind_down() { wind_down_.request_stop(); }
  void abort() { abort_.request_stop(); }
  // From now on no call takes effect, and the threads only unwind.
  void kill() {
    dead_ = true;
    wind_down();
    abort();
  }
  bool is_dead() const { return dead_; }

  // Throws Outage.
  void step(const std::stop_token& stop = {}) {
    fibers_.sleep(dice_.one_in(40) ? 1ms * dice_.below(120) : 100us * dice_.below(4));
    if (steps_to_live == 1) kill();
    if (steps_to_live > 0) --steps_to_live;
    if (dead_ || stop.stop_requested()) throw base::Stopped();
    if (outage_one_in > 0 && dice_.one_in(outage_one_in)) fail("a server that has dropped the connection");
  }

  [[noreturn]] void fail(const char* what) {
    ++outages_;
    throw base::Outage(what);
  }
  int outages() const { return outages_; }

  // Blocks, as a silent server does, for as long as `frozen` is set.
  void hang_while(const bool& frozen, const std::stop_token& stop) {
    if (!frozen) return;
    const auto hanging = hanging_since_.insert(hanging_since_.end(), fibers_.now());
    while (frozen && !dead_ && fibers_.pause(stop, 250ms)) continue;
    hanging_since_.erase(hanging);
  }
  std::chrono::nanoseconds longest_hang() const {
    return hanging_since_.empty() ? 0ns : fibers_.now() - hanging_since_.front();
  }

  int steps_to_live = 0;  // 0 for no end
  int outage_one_in = 0;  // steps; 0 for none

 private:
  Fibers& fibers_;
  Dice& dice_;
  std::stop_source wind_down_;
  std::stop_source abort_;
  bool dead_ = false;
  int outages_ = 0;
  std::list<base::Time> hanging_since_;
};

}  // namespace simulation

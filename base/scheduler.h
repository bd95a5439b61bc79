#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/clock.h"

namespace base {

// A condition variable whose waits a stop request ends.
class Condition {
 public:
  virtual ~Condition() = default;

  // Releases `lock` until `ready` holds, the deadline passes or there is a stop. Returns `ready()`.
  virtual bool wait_until(std::unique_lock<std::mutex>& lock, const std::stop_token& stop, Time deadline,
                          const std::function<bool()>& ready) = 0;
  virtual void notify_all() = 0;

  // Throws Stopped if the stop comes first.
  void wait(std::unique_lock<std::mutex>& lock, const std::stop_token& stop, const std::function<bool()>& ready);
};

// Destroying a Thread waits for its work to end.
class Thread {
 public:
  virtual ~Thread() = default;
};

// The pipeline's only way to start a thread, to wait and to tell the time, so that a simulation can take over all
// three. Its users never block while they hold a mutex, except in a Condition. Any thread may call it.
class Scheduler : public Clock {
 public:
  // `work` must not throw.
  virtual std::unique_ptr<Thread> spawn(std::function<void()> work) = 0;
  virtual std::unique_ptr<Condition> make_condition() = 0;

  // Returns false if the stop came first.
  bool pause(const std::stop_token& stop, std::chrono::nanoseconds duration);
};

// Real threads and the machine's clocks.
Scheduler& system_scheduler();

// A thread that is asked to stop, and waited for, when the Worker is destroyed.
class Worker {
 public:
  // `work` must not throw.
  Worker(Scheduler& scheduler, const std::function<void(const std::stop_token&)>& work)
      : thread_(scheduler.spawn([work, stop = stop_.get_token()] { work(stop); })) {}
  ~Worker() { stop_.request_stop(); }

 private:
  std::stop_source stop_;
  std::unique_ptr<Thread> thread_;
};

}  // namespace base

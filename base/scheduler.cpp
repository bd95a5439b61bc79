#include "base/scheduler.h"

#include <condition_variable>
#include <thread>

#include "base/error.h"

namespace base {
namespace {

class SystemCondition final : public Condition {
 public:
  bool wait_until(std::unique_lock<std::mutex>& lock, const std::stop_token& stop, Time deadline,
                  const std::function<bool()>& ready) override {
    return deadline == Time::max() ? condition_.wait(lock, stop, ready)
                                   : condition_.wait_until(lock, stop, deadline, ready);
  }
  void notify_all() override { condition_.notify_all(); }

 private:
  std::condition_variable_any condition_;
};

class SystemThread final : public Thread {
 public:
  explicit SystemThread(std::function<void()> work) : thread_(std::move(work)) {}

 private:
  std::jthread thread_;
};

class SystemScheduler final : public Scheduler {
 public:
  Time now() const override { return std::chrono::steady_clock::now(); }
  Instant wall() const override {
    return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  }
  std::unique_ptr<Thread> spawn(std::function<void()> work) override {
    return std::make_unique<SystemThread>(std::move(work));
  }
  std::unique_ptr<Condition> make_condition() override { return std::make_unique<SystemCondition>(); }
};

}  // namespace

void Condition::wait(std::unique_lock<std::mutex>& lock, const std::stop_token& stop,
                     const std::function<bool()>& ready) {
  if (!wait_until(lock, stop, Time::max(), ready)) throw Stopped();
}

bool Scheduler::pause(const std::stop_token& stop, std::chrono::nanoseconds duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  make_condition()->wait_until(lock, stop, now() + duration, [] { return false; });
  return !stop.stop_requested();
}

Scheduler& system_scheduler() {
  static SystemScheduler scheduler;
  return scheduler;
}

}  // namespace base

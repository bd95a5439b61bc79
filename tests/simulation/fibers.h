#pragma once

#include <ucontext.h>

#include <list>
#include <random>
#include <stdexcept>
#include <vector>

#include "base/scheduler.h"

namespace simulation {

using namespace std::chrono_literals;

// A promise is broken.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

// The only source of chance. Its results are the same with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int below(size_t bound) { return static_cast<int>(engine_() % bound); }
  bool one_in(size_t times) { return below(times) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

// Runs all threads on the calling one, each until it blocks, in an order that the dice choose. The clock moves only
// when all are blocked. It borrows `dice`.
class Fibers final : public base::Scheduler {
 public:
  explicit Fibers(Dice& dice) : dice_(dice) {}

  // Returns when `work` and all that it has spawned have ended. Throws what `work` throws, and Violation for a
  // deadlock.
  void run(const std::function<void()>& work);

  base::Time now() const override { return now_; }
  base::Instant wall() const override;
  std::unique_ptr<base::Thread> spawn(std::function<void()> work) override;
  std::unique_ptr<base::Condition> make_condition() override;

  // Lets the others run, even for no time at all.
  void sleep(std::chrono::nanoseconds duration) { block(nullptr, {}, now_ + duration); }

 private:
  class FiberCondition;
  class FiberThread;

  struct Fiber {
    std::function<void()> work;
    std::vector<char> stack;
    ucontext_t context{};
    // The C++ runtime keeps these for each thread: the exceptions that are caught, and how many are in flight.
    std::array<char, 2 * sizeof(void*)> exceptions{};
    bool ended = false;
    // What it is blocked on.
    const void* awaited = nullptr;
    std::stop_token stop;
    base::Time deadline;
  };

  static void enter();
  // Until `wake(awaited)`, a stop or the deadline.
  void block(const void* awaited, const std::stop_token& stop, base::Time deadline);
  void wake(const void* awaited);
  Fiber* next_to_run();

  Dice& dice_;
  base::Time now_ = base::Time(1h);
  std::list<Fiber> fibers_;
  Fiber* running_ = nullptr;
  ucontext_t home_{};
};

}  // namespace simulation

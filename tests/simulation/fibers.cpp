#include "tests/simulation/fibers.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstring>

namespace simulation {
namespace {

constexpr size_t kStackBytes = size_t{256} << 10;
// No run comes near this, so one that does is spinning.
constexpr uint64_t kMostSwitches = 2'000'000;

Fibers* entered = nullptr;
std::vector<std::vector<char>> spare_stacks;

}  // namespace

class Fibers::FiberCondition final : public base::Condition {
 public:
  explicit FiberCondition(Fibers& fibers) : fibers_(fibers) {}

  bool wait_until(std::unique_lock<std::mutex>& lock, const std::stop_token& stop, base::Time deadline,
                  const std::function<bool()>& ready) override {
    while (!ready() && !stop.stop_requested() && fibers_.now_ < deadline) {
      lock.unlock();
      fibers_.block(this, stop, deadline);
      lock.lock();
    }
    return ready();
  }
  void notify_all() override { fibers_.wake(this); }

 private:
  Fibers& fibers_;
};

class Fibers::FiberThread final : public base::Thread {
 public:
  FiberThread(Fibers& fibers, std::list<Fiber>::iterator fiber) : fibers_(fibers), fiber_(fiber) {}
  ~FiberThread() override {
    while (!fiber_->ended) fibers_.block(&*fiber_, {}, base::Time::max());
    spare_stacks.push_back(std::move(fiber_->stack));
    fibers_.fibers_.erase(fiber_);
  }

 private:
  Fibers& fibers_;
  std::list<Fiber>::iterator fiber_;
};

void Fibers::run(const std::function<void()>& work) {
  entered = this;
  std::exception_ptr failure;
  std::unique_ptr<base::Thread> first = spawn([&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  for (uint64_t switches = 0; !fibers_.front().ended; ++switches) {
    running_ = next_to_run();
    if (running_ == nullptr || switches == kMostSwitches) {
      std::ignore = first.release();  // its stack can never be unwound
      throw Violation(running_ == nullptr ? "all threads wait for each other" : "the threads spin");
    }
    Fiber& fiber = *running_;
    void* const exceptions = abi::__cxa_get_globals();
    std::memcpy(exceptions, fiber.exceptions.data(), fiber.exceptions.size());
    swapcontext(&home_, &fiber.context);
    std::memcpy(fiber.exceptions.data(), exceptions, fiber.exceptions.size());
    std::memset(exceptions, 0, fiber.exceptions.size());
  }
  if (failure) std::rethrow_exception(failure);
}

base::Instant Fibers::wall() const {
  return base::Instant(std::chrono::years(55)) + std::chrono::floor<std::chrono::microseconds>(now_.time_since_epoch());
}

std::unique_ptr<base::Thread> Fibers::spawn(std::function<void()> work) {
  if (spare_stacks.empty()) spare_stacks.emplace_back(kStackBytes);
  const auto fiber = fibers_.insert(fibers_.end(), {std::move(work), std::move(spare_stacks.back())});
  spare_stacks.pop_back();
  getcontext(&fiber->context);
  fiber->context.uc_stack = {fiber->stack.data(), 0, fiber->stack.size()};
  fiber->context.uc_link = &home_;
  makecontext(&fiber->context, enter, 0);
  return std::make_unique<FiberThread>(*this, fiber);
}

std::unique_ptr<base::Condition> Fibers::make_condition() { return std::make_unique<FiberCondition>(*this); }

void Fibers::enter() {
  Fiber& fiber = *entered->running_;
  fiber.work();
  fiber.ended = true;
  entered->wake(&fiber);
}

void Fibers::block(const void* awaited, const std::stop_token& stop, base::Time deadline) {
  running_->awaited = awaited;
  running_->stop = stop;
  running_->deadline = deadline;
  swapcontext(&running_->context, &home_);
}

void Fibers::wake(const void* awaited) {
  for (Fiber& fiber : fibers_) {
    if (fiber.awaited == awaited) fiber.deadline = now_;
  }
}

Fibers::Fiber* Fibers::next_to_run() {
  const auto due_at = [&](const Fiber& fiber) {
    return fiber.ended ? base::Time::max() : fiber.stop.stop_requested() ? now_ : std::max(fiber.deadline, now_);
  };
  const base::Time earliest = due_at(*std::ranges::min_element(fibers_, {}, due_at));
  if (earliest == base::Time::max()) return nullptr;
  now_ = earliest;
  int chosen = dice_.below(std::ranges::count(fibers_, now_, due_at));
  return &*std::ranges::find_if(fibers_, [&](const Fiber& fiber) { return due_at(fiber) == now_ && chosen-- == 0; });
}

}  // namespace simulation

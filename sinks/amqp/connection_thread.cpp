#include "sinks/amqp/connection_thread.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "base/abandon.h"

namespace sinks::amqp {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kSlice{Wait::kSliceMs};

// Nothing interrupts a name lookup or a login, so after a stop their thread is left to end by itself.
std::unique_ptr<Connection> connect(const Options& options, Wait& wait) {
  std::packaged_task task([options] { return std::make_unique<Connection>(options.renewed()); });
  auto connection = task.get_future();
  std::thread login(std::move(task));
  try {
    while (connection.wait_for(kSlice) != std::future_status::ready) {
      wait.tick(fmt::format("a connection to RabbitMQ at {}", options.address));
    }
  } catch (...) {
    base::abandon(login);
    throw;
  }
  login.join();
  return connection.get();
}

}  // namespace

ConnectionThread::ConnectionThread(const Options& options, Wait& wait)
    : connection_(connect(options, wait)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

ConnectionThread::~ConnectionThread() {
  try {
    const std::stop_source stopped;
    stopped.request_stop();
    Wait briefly(stopped.get_token());
    if (alive_) run([this] { connection_->close(); }, briefly);
  } catch (const std::exception& error) {
    spdlog::debug("leaving RabbitMQ: {}", error.what());
  }
  connection_->cut();
}

void ConnectionThread::run(const std::function<void()>& job, Wait& wait) {
  std::future<void> done;
  {
    const std::lock_guard lock(mutex_);
    job_ = std::packaged_task<void()>([&] { attempt(job); });
    done = job_.get_future();
  }
  posted_.notify_one();
  try {
    while (done.wait_for(kSlice) != std::future_status::ready) {
      const Waiting waiting = connection_->waiting_for();
      wait.set_standby(waiting.standby);
      wait.tick(waiting.reason);
    }
  } catch (...) {
    alive_ = false;
    connection_->cut();
    done.wait();
    throw;
  }
  done.get();
}

void ConnectionThread::attempt(const std::function<void()>& job) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    connection_->set_waiting_for("");
    job();
  } catch (...) {
    failure_ = std::current_exception();
    alive_ = false;
    connection_->cut();
    throw;
  }
}

void ConnectionThread::serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const bool posted = posted_.wait_for(lock, stop, 2 * kSlice, [this] { return job_.valid(); });
    std::packaged_task<void()> job = std::move(job_);
    lock.unlock();
    // The next job throws a failure of this one. With no time to wait, the library would overlook missed heartbeats.
    if (!posted) job = std::packaged_task<void()>([this] { attempt([this] { connection_->receive(1ms); }); });
    job();
  }
}

}  // namespace sinks::amqp

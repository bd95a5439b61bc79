#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "sinks/amqp/connection.h"
#include "sinks/wait.h"

namespace sinks::amqp {

// A connection and the only thread that uses it. rabbitmq-c writes without a deadline and sends heartbeats only while
// it is being called, so the caller stays outside, free to report and to stop. For one calling thread at a time.
class ConnectionThread {
 public:
  ConnectionThread(const Options& options, Wait& wait);
  ConnectionThread(const ConnectionThread&) = delete;
  ConnectionThread& operator=(const ConnectionThread&) = delete;
  ~ConnectionThread();

  // To be used only inside a job.
  Connection& connection() { return *connection_; }

  // Runs the job on the connection's thread, and throws what it throws. The job has ended when this call does.
  void run(const std::function<void()>& job, Wait& wait);
  // False once the connection has failed, or a job has in a way that leaves it in doubt.
  bool alive() const { return alive_; }

 private:
  void serve(const std::stop_token& stop);
  void attempt(const std::function<void()>& job);

  std::unique_ptr<Connection> connection_;
  std::atomic<bool> alive_ = true;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::packaged_task<void()> job_;
  std::jthread thread_;
};

}  // namespace sinks::amqp

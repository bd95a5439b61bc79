#include "connector/cli/signals.h"

#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <thread>

namespace connector {
namespace {

sigset_t hangup() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

void hold_hangups() {
  const sigset_t signals = hangup();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool wait_for_hangup(const std::stop_token& stop) {
  const sigset_t signals = hangup();
  const std::stop_callback wake(stop, [waiter = pthread_self()] { pthread_kill(waiter, SIGHUP); });
  int signal = 0;
  sigwait(&signals, &signal);
  return !stop.stop_requested();
}

base::Shutdown shutdown_on_signals() {
  using namespace std::chrono_literals;
  // A closed pipe and a file past its size limit are errors to report, not reasons to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source wind_down;
  const std::stop_source abort;
  std::thread([=] {
    int signal = 0;
    sigwait(&signals, &signal);
    wind_down.request_stop();
    std::this_thread::sleep_for(2s);
    abort.request_stop();
    std::this_thread::sleep_for(2s);
    // Safe, since the stored state is consistent at every moment.
    spdlog::error("the exit is forced, since the shutdown has not ended within 4 s");
    std::_Exit(EXIT_FAILURE);
  }).detach();
  return {wind_down.get_token(), abort.get_token()};
}

}  // namespace connector

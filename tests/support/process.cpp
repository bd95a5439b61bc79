#include "tests/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

namespace support {
namespace {

constexpr size_t kLogTailBytes = 4000;

void redirect(int descriptor, const std::string& path, int flags) {
  if (dup2(open(path.c_str(), flags, 0600), descriptor) < 0) _exit(126);
}

pid_t spawn(Strings command, const std::string& input, const std::string& output, const std::string& log) {
  std::vector<char*> arguments;
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid > 0) return pid;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);  // libmysqlclient ignores it in this process
  redirect(STDIN_FILENO, input, O_RDONLY);
  redirect(STDOUT_FILENO, output, O_WRONLY | O_CREAT);
  redirect(STDERR_FILENO, log, O_WRONLY | O_CREAT);
  closefrom(STDERR_FILENO + 1);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

}  // namespace

Process::Process(const Strings& command, const ProcessOptions& options)
    : label_(fmt::format("{}", fmt::join(command, " "))),
      pid_(spawn(Strings{"env"} + options.environment + command, options.input,
                 options.output.empty() ? dir_ / "out" : options.output, dir_ / "log")) {}

Process::~Process() {
  if (running()) {
    ::kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0)
    std::cerr << "--- " << label_ << '\n' << log_tail();
}

bool Process::running() {
  int status = 0;
  rusage usage{};
  if (!exit_code_ && wait4(pid_, &status, WNOHANG, &usage) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    final_rss_bytes_ = static_cast<size_t>(usage.ru_maxrss) * 1024;
  }
  return !exit_code_;
}

bool Process::frozen() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid_;
}

void Process::wait_until(std::string_view what, const std::function<bool()>& condition,
                         std::chrono::milliseconds limit) {
  bool met = false;
  within(limit, [&] {
    const bool ended = !running();
    met = condition();
    return met || ended;
  });
  if (!met) fail(what);
}

void Process::wait_for_log(std::string_view text, size_t times) {
  wait_until(fmt::format("'{}' in its log", text), [&] { return occurrences(log(), text) >= times; });
}

Outcome Process::wait(std::chrono::milliseconds limit) {
  if (!within(limit, [&] { return !running(); })) fail("it to end");
  return {*exit_code_, out(), log()};
}

void Process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

void Process::kill() {
  signal(SIGKILL);
  wait();
}

int Process::stop(std::chrono::milliseconds limit) {
  signal(SIGTERM);
  return wait(limit).exit_code;
}

size_t Process::peak_rss_bytes() {
  const std::string status = running() ? read_file(fmt::format("/proc/{}/status", pid_)) : "";
  constexpr std::string_view kField = "VmHWM:";
  if (const size_t at = status.find(kField); at != std::string::npos) {
    return std::stoul(status.substr(at + kField.size())) * 1024;
  }
  wait();
  return final_rss_bytes_;
}

double Process::cpu_seconds() const {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0) fail("its CPU time");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void Process::fail(std::string_view what) const {
  const std::string how = exit_code_ ? fmt::format("exited with {}", *exit_code_) : "timed out";
  throw std::runtime_error(fmt::format("`{}` {} while the test waited for {}\n{}", label_, how, what, log_tail()));
}

std::string Process::log_tail() const {
  const std::string text = log();
  return text.substr(text.size() - std::min(text.size(), kLogTailBytes));
}

std::string run_tool(const Strings& command, const ProcessOptions& options) {
  Outcome outcome = Process(command, options).wait(10min);
  if (outcome.exit_code != 0) throw std::runtime_error(fmt::format("`{}`: {}", fmt::join(command, " "), outcome.log));
  return std::move(outcome.out);
}

Strings operator+(Strings left, const Strings& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size())) ++count;
  return count;
}

}  // namespace support

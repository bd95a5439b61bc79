#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/wait.h"

namespace support {

using Strings = std::vector<std::string>;

struct ProcessOptions {
  Strings environment;  // NAME=VALUE, on top of ours
  std::string input = "/dev/null";
  std::string output;  // a path for standard output, in place of capturing it
};

// What a process left behind. A signal gives the code 128 + its number.
struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string log;
};

// A child process. It is killed with this object, and by the kernel when the thread that started it ends.
// A wait that fails throws, with the log in its message; a failed test prints the log too.
class Process {
 public:
  explicit Process(const Strings& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Standard output and standard error so far.
  std::string out() const { return read_file(dir_ / "out"); }
  std::string log() const { return read_file(dir_ / "log"); }

  bool running();
  // Whether SIGSTOP has taken hold of all its threads.
  bool frozen() const;
  // Like eventually(), but gives up at once if the process has ended.
  void wait_until(std::string_view what, const std::function<bool()>& condition,
                  std::chrono::milliseconds limit = kPatience);
  void wait_for_log(std::string_view text, size_t times = 1);
  Outcome wait(std::chrono::milliseconds limit = kPatience);

  void signal(int number);
  // SIGKILL, and waits for the end.
  void kill();
  // SIGTERM, and returns the exit code.
  int stop(std::chrono::milliseconds limit = kPatience);

  // Ask while it runs: once it has ended, the kernel's figure is at least the test's own size at the fork.
  size_t peak_rss_bytes();
  // Of all its threads so far. It must be running.
  double cpu_seconds() const;

 private:
  [[noreturn]] void fail(std::string_view what) const;
  std::string log_tail() const;

  TempDir dir_;
  std::string label_;
  pid_t pid_;
  std::optional<int> exit_code_;
  size_t final_rss_bytes_ = 0;
};

// Runs a command to its end, and throws unless it succeeds. Returns its standard output.
std::string run_tool(const Strings& command, const ProcessOptions& options = {});

Strings operator+(Strings left, const Strings& right);

// How often `part` occurs in `text`.
size_t occurrences(std::string_view text, std::string_view part);

}  // namespace support

#pragma once

#include <optional>
#include <string>

#include "tests/support/message.h"
#include "tests/support/process.h"

namespace support {

// The command line that runs the built program.
Strings aftercommit(const Strings& arguments);

// The parts of a config file.
struct Config {
  std::string source;       // a URL
  std::string rules;        // TOML
  std::string source_keys;  // more lines of [source]
  std::string sink;         // a URL; if empty, a file that Connector::messages() reads
  std::string sink_keys;    // more lines of [sink]
  std::string name = unique_name("test");
};

// Where AFTERCOMMIT_INTERRUPT can strike.
enum class Step {
  gated,         // a batch may be sent
  written,       // its messages are with the sink, and its checkpoint is not
  staged,        // it has joined an open Kafka transaction
  stored,        // a batch with messages is stored, with its checkpoint
  marked,        // sent rows are marked
  chunk_read,    // a snapshot has read a chunk, and runs no query; the first has 64 rows, and the second 512
  chunk_queued,  // that chunk waits to be published
};

// The built program with a config file and a state directory. It may be started and ended many times, and the
// config may be changed in between.
class Connector {
 public:
  explicit Connector(Config initial) : config(std::move(initial)) {}

  // Begins `run`, and returns at once.
  Process& launch(const Strings& flags = {}, const ProcessOptions& options = {});
  // Begins `run`, and waits until it says that it is streaming.
  void start(const Strings& flags = {});
  // The same, once its snapshots are over. A scan that is still running may read what the test writes next.
  void start_scanned();
  // `run` to its end: for --to, and for what must stop it.
  Outcome run(const Strings& flags = {}) { return launch(flags).wait(); }
  // Publishes all that is in the log, and throws unless it then exits with 0.
  void catch_up();
  // `run`, until it kills itself as it passes `step` for the `nth` time. Throws if it ends in another way.
  void kill_at(Step step, int nth = 1);
  // The same, but all its threads stand still there until thaw().
  void freeze_at(Step step, int nth = 1);
  void thaw() { process().signal(SIGCONT); }
  // Any other command to its end: command("offset", {"show"}).
  Outcome command(const std::string& verb, const Strings& arguments = {});
  // The stored `published` position.
  std::string offset();

  // The latest `run`.
  Process& process() { return process_.value(); }
  std::string log() { return process().log(); }
  void wait_for_log(std::string_view text, size_t times = 1) { process().wait_for_log(text, times); }
  void kill() { process().kill(); }
  // SIGTERM. Throws unless it exits with 0 within the 5 s that the program promises, and without force.
  void stop();

  // The default sink's file, and what it holds.
  std::string file() const { return dir_ / "messages.jsonl"; }
  Messages messages() const { return parse_lines(read_file(file())); }
  // Waits until the file has at least `count` messages.
  Messages wait_for(size_t count);
  // The same, without the cost of parsing them.
  void wait_for_lines(size_t count);

  // Writes the config file, and returns its path.
  std::string write_config() const;

  Config config;

 private:
  void interrupt(std::string_view how, Step step, int nth);

  TempDir dir_;
  std::optional<Process> process_;
};

}  // namespace support

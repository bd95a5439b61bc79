#include "tests/support/connector.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace support {
namespace {

// libmysqlclient parses the system's certificates for each connection, which would be a third of the tests' processor
// time. No test's server has a certificate from there.
ProcessOptions without_system_certificates(ProcessOptions options = {}) {
  options.environment.insert(options.environment.begin(), "SSL_CERT_FILE=/dev/null");
  return options;
}

void require_success(const Outcome& outcome) {
  if (outcome.exit_code == 0) return;
  throw std::runtime_error(fmt::format("aftercommit exited with {}\n{}", outcome.exit_code, outcome.log));
}

}  // namespace

Strings aftercommit(const Strings& arguments) {
  // `scripts/test threads` puts an instrumented build in its place.
  const char* other = std::getenv("AFTERCOMMIT_PROGRAM");
  return Strings{other != nullptr ? other : AFTERCOMMIT_PROGRAM} + arguments;
}

Process& Connector::launch(const Strings& flags, const ProcessOptions& options) {
  return process_.emplace(aftercommit({"run", write_config()}) + flags, without_system_certificates(options));
}

void Connector::start(const Strings& flags) { launch(flags).wait_for_log("streaming from"); }

void Connector::start_scanned() {
  catch_up();
  start();
}

void Connector::catch_up() { require_success(run({"--to", "now"})); }

void Connector::kill_at(Step step, int nth) {
  interrupt("kill", step, nth);
  const Outcome outcome = process().wait();
  if (outcome.exit_code == 128 + SIGKILL) return;
  throw std::runtime_error(fmt::format("aftercommit was to be killed, and exited with {}", outcome.exit_code));
}

void Connector::freeze_at(Step step, int nth) {
  interrupt("stop", step, nth);
  process().wait_until("it to stand still", [&] { return process().frozen(); });
}

void Connector::interrupt(std::string_view how, Step step, int nth) {
  constexpr std::array kNames{"gated", "written", "staged", "stored", "marked", "chunk-read", "chunk-queued"};
  const char* name = kNames.at(static_cast<size_t>(step));
  launch({}, {.environment = {fmt::format("AFTERCOMMIT_INTERRUPT={}:{}:{}", how, name, nth)}});
  wait_for_log(fmt::format("interrupted at {}", name));
}

Outcome Connector::command(const std::string& verb, const Strings& arguments) {
  return Process(aftercommit({verb, write_config()}) + arguments, without_system_certificates()).wait();
}

std::string Connector::offset() {
  const Outcome outcome = command("offset", {"show"});
  require_success(outcome);
  return outcome.out.substr(0, outcome.out.find('\n'));
}

void Connector::stop() {
  process().signal(SIGTERM);
  const Outcome outcome = process().wait(5s);
  if (occurrences(outcome.log, "forced") > 0) throw std::runtime_error("the shutdown was forced\n" + outcome.log);
  require_success(outcome);
}

Messages Connector::wait_for(size_t count) {
  wait_for_lines(count);
  return messages();
}

void Connector::wait_for_lines(size_t count) {
  process().wait_until(fmt::format("{} messages", count),
                       [&] { return occurrences(read_file(file()), "\n") >= count; });
}

std::string Connector::write_config() const {
  std::string path = dir_ / "config.toml";
  write_file(path, fmt::format(R"(name = "{}"
state_dir = "{}"

[source]
url = "{}"
{}

[sink]
url = "{}"
{}

{}
)",
                               config.name, dir_ / "state", config.source, config.source_keys,
                               config.sink.empty() ? "file:" + file() : config.sink, config.sink_keys, config.rules));
  return path;
}

}  // namespace support

#include "tests/support/connector.h"

#include <fmt/core.h>

#include <cstdlib>

namespace support {
namespace {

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
  return process_.emplace(aftercommit({"run", write_config()}) + flags, options);
}

void Connector::start(const Strings& flags) { launch(flags).wait_for_log("streaming from"); }

void Connector::catch_up() { require_success(run({"--to", "now"})); }

Outcome Connector::command(const std::string& verb, const Strings& arguments) {
  return Process(aftercommit({verb, write_config()}) + arguments).wait();
}

std::string Connector::offset() {
  const Outcome outcome = command("offset", {"show"});
  require_success(outcome);
  return outcome.out.substr(0, outcome.out.find('\n'));
}

void Connector::stop() {
  process().signal(SIGTERM);
  require_success(process().wait(5s));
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

#include "connector/cli/log.h"

#include <fmt/chrono.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <atomic>

#include "base/json.h"
#include "base/printable.h"
#include "connector/config/config.h"

namespace connector {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

LogFormat chosen_format = LogFormat::text;
std::filesystem::path config_file;
std::atomic<bool> has_status_line = false;

std::string time_text(std::chrono::system_clock::time_point time) {
  using namespace std::chrono_literals;
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(time), time.time_since_epoch() / 1ms % 1000);
}

// An object that still lacks its closing brace.
std::string json_entry(std::chrono::system_clock::time_point time, std::string_view level, std::string_view message) {
  std::string entry = fmt::format(R"({{"time":"{}","level":"{}","message":)", time_text(time), level);
  base::append_json_string(entry, message);
  return entry;
}

class Formatter : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string level = fmt::to_string(spdlog::level::to_string_view(entry.level));
    const std::string message = naming_config({entry.payload.data(), entry.payload.size()}, config_file);
    if (has_status_line) out.append(kClearLine);
    out.append(chosen_format == LogFormat::json
                   ? json_entry(entry.time, level, message) + "}\n"
                   : fmt::format("{} {:7} {}\n", time_text(entry.time), level, base::printable(message)));
  }
  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(); }
};

}  // namespace

void start_log(LogFormat format, const std::string& config) {
  config_file = config;
  chosen_format = format;
  auto logger = std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(std::make_unique<Formatter>());
  spdlog::set_default_logger(std::move(logger));
}

bool log_is_on_terminal() { return chosen_format == LogFormat::text && isatty(STDERR_FILENO) != 0; }

void show_status_line(std::string_view text) {
  if (has_status_line.exchange(!text.empty()) || !text.empty())
    fmt::print(stderr, "{}{}", kClearLine, base::printable(text));
}

void log_failure(std::string_view what, std::string_view advice) {
  const std::string cause = naming_config(std::string(what), config_file);
  const std::string fix = naming_config(std::string(advice), config_file);
  if (chosen_format == LogFormat::text) {
    fmt::print(stderr, "error: {}\n  fix: {}\n", base::printable(cause), base::printable(fix));
    return;
  }
  std::string entry = json_entry(std::chrono::system_clock::now(), "error", cause) + R"(,"fix":)";
  base::append_json_string(entry, fix);
  fmt::print(stderr, "{}}}\n", entry);
}

void say(std::string_view line) {
  fmt::print("{}\n", base::printable(line));
  std::fflush(stdout);
}

}  // namespace connector

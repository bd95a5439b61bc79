#pragma once

#include <string>
#include <string_view>

namespace connector {

enum class LogFormat { text, json };

// Sends spdlog's default logger to standard error, one line an entry whatever it holds.
// Unless empty, `config` takes the place of CONFIG in the commands that the log advises.
void start_log(LogFormat format, const std::string& config);

bool log_is_on_terminal();
// Keeps a line at the foot of the terminal, in place of the last one; an empty text removes it.
void show_status_line(std::string_view text);

// The last words of a command that failed.
void log_failure(std::string_view what, std::string_view advice);

// A line of a command's answer, on standard output at once.
void say(std::string_view line);

}  // namespace connector

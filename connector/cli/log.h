#pragma once

#include <string_view>

namespace connector {

enum class LogFormat { text, json };

// Sends spdlog's default logger to standard error, one line an entry whatever it holds.
void start_log(LogFormat format);

bool log_is_on_terminal();
// Keeps a line at the foot of the terminal, in place of the last one; an empty text removes it.
void show_status_line(std::string_view text);

// The last words of a command that failed.
void log_failure(std::string_view cause, std::string_view fix);

}  // namespace connector

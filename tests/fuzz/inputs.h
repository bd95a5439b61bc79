#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "binlog/value/row.h"
#include "binlog/wire/log_parser.h"

// How the fuzzers' inputs are laid out. All of these throw Fault for bytes that they cannot read.
namespace fuzz {

// Two byte strings as one: the length of the first in two bytes, then both.
std::string join(std::string_view first, std::string_view second);
std::pair<std::string_view, std::string_view> split(std::string_view input);

// `log` is events one after another, as in a file. The handler also gets the outer event that the entry came from.
void each_entry(std::string_view log, const std::function<void(const binlog::LogEntry&, std::string_view)>& handler);

// `input` joins the body of a table map with a rows event's type and body.
void each_cell(std::string_view input, const std::function<void(const binlog::Row&, size_t column)>& handler);

}  // namespace fuzz

#pragma once

#include <functional>
#include <string_view>

#include "sinks/batch.h"

namespace sinks {

// How every line begins.
constexpr std::string_view kLineStart = R"({"topic":)";

// Renders one JSON object a line, and hands the text to `write` in pieces that each end with a line.
void write_lines(const Batch& batch, const std::function<void(std::string_view)>& write);

}  // namespace sinks

#pragma once

#include <chrono>
#include <functional>
#include <string_view>

namespace support {

using namespace std::chrono_literals;

// Long enough for a loaded machine. Only a failing test waits for all of it.
inline constexpr std::chrono::milliseconds kPatience = 60s;

// Polls `condition`, and says whether it came true in time.
bool within(std::chrono::milliseconds limit, const std::function<bool()>& condition);

// The same, but fails the test by throwing. `what` completes "timed out waiting for ...".
void eventually(std::string_view what, const std::function<bool()>& condition,
                std::chrono::milliseconds limit = kPatience);

}  // namespace support

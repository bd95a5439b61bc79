#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/letter_case.h"

namespace base {

// Small tools for what people type.

std::string_view trim(std::string_view text);
// Keeps empty pieces. They borrow from `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// The name that `typed` is most likely a misspelling of; empty if none is near.
std::string nearest(std::string_view typed, std::span<const std::string> names);
// The fix for a wrong name: the nearest of `names`, or else a list of them.
std::string suggest(std::string_view typed, std::span<const std::string> names);

// The index of `typed` among `choices`, whatever its letter case and with - for _.
// Throws ConfigError, which starts with `subject` and does not repeat `typed`.
size_t choose(std::string_view typed, const std::vector<std::string>& choices, std::string_view subject);

// Empty unless there are two hexadecimal digits for each byte.
std::optional<std::string> from_hex(std::string_view digits);

// Small tools for what people read.

// "1 row", "2 rows".
std::string counted(size_t count, std::string_view noun);
// "a, b and c".
std::string listed(const std::vector<std::string>& items, std::string_view conjunction);
// One argument of a command that a shell is to read.
std::string shell_word(std::string_view text);

}  // namespace base

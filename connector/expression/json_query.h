#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/json_path.h"

// Reads JSON text as the server prints it. Other text is safe to pass, and gives no meaningful result.
namespace connector::expr {

// Its keys are quoted, as they are in a document.
using JsonPath = std::vector<binlog::JsonStep>;

// Empty unless it is a path without wildcards and ranges.
std::optional<JsonPath> read_json_path(std::string_view text);
std::string json_path_text(const JsonPath& path);

// A part of `document`; empty if the path leads nowhere.
std::string_view find_json(std::string_view document, const JsonPath& path);

// A string's text, or any other value as it is. May overwrite `scratch` and borrow from it.
std::string_view unquote_json(std::string_view value, std::string& scratch);

// In the order in which the server sorts values of different types.
enum class JsonRank : uint8_t { null, number, string, object, array, boolean };
JsonRank json_rank(std::string_view value);

// Negative, zero or positive.
int compare_json_numbers(std::string_view a, std::string_view b);
// 1 equals 1.0.
bool equal_json(std::string_view a, std::string_view b);

}  // namespace connector::expr

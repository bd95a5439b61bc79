#pragma once

#include <string>
#include <string_view>

namespace binlog {

// Applies the diffs of a partial update (sql-common/json_diff.cc) to a binary JSON document, and overwrites `out` with
// the new one. Throws Malformed if they do not fit it.
void apply_json_diffs(std::string_view document, std::string_view diffs, std::string& out);

}  // namespace binlog

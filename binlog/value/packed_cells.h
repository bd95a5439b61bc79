#pragma once

#include <string>
#include <string_view>

#include "binlog/value/table.h"

namespace binlog {

// Whether the log has a column's values in another form than a plain column of its type: compressed, or as the bytes
// of a UUID or an address.
inline bool is_packed(const Column& column) { return column.is_compressed || column.declared.is_logged_as_bytes(); }

// The cell as SELECT gives it. The result may borrow `scratch`. Throws Malformed.
std::string_view unpack_cell(const Column& column, std::string_view cell, std::string& scratch);

}  // namespace binlog

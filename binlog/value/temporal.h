#pragma once

#include <cstdint>
#include <string_view>

#include "binlog/value/table.h"
#include "binlog/value/value.h"

namespace binlog {

// Dates and times as MySQL stores them (mysys/my_time.cc). All throw Malformed for a part that is out of range.

inline size_t fraction_size(const Column& column) { return (column.scale + 1U) / 2; }

// Cells of a row event.
Date decode_date(std::string_view cell);
Time decode_time(const Column& column, std::string_view cell);
DateTime decode_datetime(const Column& column, std::string_view cell);
Timestamp decode_timestamp(const Column& column, std::string_view cell);

// The 64-bit forms in a JSON document, which always show six digits of fraction.
Time unpack_time(int64_t packed);
DateTime unpack_datetime(int64_t packed);

// The server's text: 2025-03-04, -838:59:59.120, and both with a space between.
Date parse_date(std::string_view text);
Time parse_time(std::string_view text);
DateTime parse_datetime(std::string_view text);
// Seconds since 1970: 1741064767.120
Timestamp parse_timestamp(std::string_view text);

}  // namespace binlog

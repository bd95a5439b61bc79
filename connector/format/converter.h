#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>

#include "binlog/value/table.h"
#include "binlog/value/value.h"
#include "connector/config/column_config.h"

namespace connector {

// One conversion, compiled for one column.
class Converter {
 public:
  // `time_zone` is source.time_zone. Throws ConfigError if the conversion does not suit the column, or needs the zone.
  Converter(const ColumnName& name, const binlog::Column& column, const std::string& time_zone);

  // NULL stays NULL, and a zero date becomes it. Empty if the value cannot be converted.
  // The result may borrow from `value` or from `scratch`.
  std::optional<binlog::Value> apply(const binlog::Value& value, std::string& scratch) const;

 private:
  binlog::Value convert_time(const binlog::Value& value, std::string& scratch) const;

  Conversion::Kind kind_;
  std::string pattern_;
  cctz::time_zone column_zone_;  // what the column's own digits mean
  cctz::time_zone shown_zone_;
};

// Whether the text is one JSON value, in UTF-8.
bool is_json(std::string_view text);

}  // namespace connector

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binlog/schema/table_filter.h"
#include "connector/config/rule_config.h"
#include "connector/config/setting.h"

namespace connector {

// How a config names tables, columns and topics. These throw ConfigError.

// The parts of a.b.c. Backticks around a part let it hold dots.
std::vector<std::string> split_name(std::string_view text);
binlog::TablePattern parse_table(std::string_view text, std::string_view subject);

// `text` is the setting's key, its value or a part of that; `setting` gives errors their line.
ColumnName parse_column(std::string_view text, const Setting& setting);
// A column or an expression, which "| conversion" may follow.
ColumnName parse_converted_column(std::string_view text, const Setting& setting);
std::vector<Condition> parse_conditions(const Setting& table);
// Reads the key `match` of a TOML table.
std::vector<ColumnPair> parse_match(const Setting& table);
// {{ and }} are literal braces.
Template parse_template(const Setting& setting);

void require_topic_characters(std::string_view text, const Setting& setting);

}  // namespace connector

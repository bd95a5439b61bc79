#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "base/error.h"
#include "binlog/schema/stored_number.h"
#include "binlog/schema/table_filter.h"

// What codec.cpp and record_codec.cpp share. Reading throws Fault or json::exception.
namespace connector::stored {

using nlohmann::json;

[[noreturn]] inline void damaged(std::string_view detail) {
  throw base::Fault(fmt::format("the stored checkpoint is damaged: {}", detail),
                    "choose a new `name`, and set `start` to where publishing should go on");
}

template <class T>
T read_number(const json& in) {
  const std::optional<T> number = binlog::stored_number<T>(in);
  if (!number) damaged("a number is out of its range");
  return *number;
}

inline const json::array_t& items(const json& list) { return list.get_ref<const json::array_t&>(); }

json write_all(const auto& values, const auto& write) {
  json list = json::array();
  for (const auto& value : values) list.push_back(write(value));
  return list;
}

template <typename T>
std::vector<T> read_all(const json& list, T (*read)(const json&)) {
  std::vector<T> values;
  for (const json& item : items(list)) values.push_back(read(item));
  return values;
}

inline binlog::TableName read_table(const json& in) { return {in.at("database"), in.at("table")}; }

inline json write_pattern(const binlog::TablePattern& pattern) {
  if (pattern.regexes) return {{"database", pattern.regexes->database.text()}, {"regex", pattern.regexes->name.text()}};
  return json::array({pattern.database, pattern.table});
}
inline binlog::TablePattern read_pattern(const json& in) {
  if (in.is_object()) return binlog::TablePattern::of_regexes(in.at("database"), in.at("regex"), "a stored pattern");
  return {in.at(0), in.at(1)};
}

}  // namespace connector::stored

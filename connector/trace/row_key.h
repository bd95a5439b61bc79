#pragma once

#include <map>
#include <string>
#include <vector>

#include "binlog/value/row.h"

namespace connector {

// The key of one row, as a person types it: 42, or 42:7 for two columns, or {"id":42} as a dead letter has it. Bytes
// may be a UUID, 0x and hexadecimal, base64 or text. One thread.
class RowKey {
 public:
  explicit RowKey(std::string typed) : typed_(std::move(typed)) {}

  // Throws ConfigError if no row of the table can have this key.
  void require_fit(const binlog::TableDef& table) const { forms_for(table); }
  // `table` is the row's. False for a missing row, and for a definition that the key does not fit.
  bool matches(const binlog::TablePtr& table, const binlog::Row& row);

 private:
  // For each column of the key, what the typed value may stand for.
  using Forms = std::vector<std::vector<std::string>>;

  std::vector<std::string> values_for(const binlog::TableDef& table) const;
  Forms forms_for(const binlog::TableDef& table) const;

  const std::string typed_;
  std::map<binlog::TablePtr, Forms> forms_;
  std::string text_;
  std::string sort_key_;
  std::string scratch_;
};

}  // namespace connector

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "connector/format/record.h"

namespace connector {

// The text of each IncludeSlot for one message; empty for NULL, and where there is no row.
using IncludedTexts = std::span<const std::optional<std::string>>;

// Fixed text with holes for the values of one table's rows: a template, or the JSON encoding of a record.
// Those that make one throw ConfigError for a missing column.
class CompiledTemplate {
 public:
  static CompiledTemplate of_template(const Template& text, const Scope& scope, std::string_view prefix = {});
  // The key's values, with colons between.
  static CompiledTemplate of_key(const binlog::TableDef& table);
  // One value, as text.
  static CompiledTemplate of_text(const RecordField& field);
  static CompiledTemplate of_json(const RecordField& field);

  // Whether it has bytes that are not text.
  bool is_binary() const { return binary_; }

  // The view borrows from the template or from `out`. Outside JSON there is no text if one of the values is NULL.
  // Throws Unsendable for a value that cannot be converted.
  std::optional<std::string_view> fill(const binlog::Row& row, IncludedTexts included, std::string& out,
                                       std::string& scratch) const;

 private:
  struct Hole {
    RecordField::Column column;
    std::optional<size_t> slot;  // in place of the column
    std::string then;
  };

  std::string& end() { return holes_.empty() ? start_ : holes_.back().then; }
  void add(const RecordField& field);
  // These return false, and append nothing, for NULL.
  bool append(std::string& out, const binlog::Value& value) const;
  bool fill_specially(const Hole& hole, const binlog::Row& row, IncludedTexts included, std::string& out,
                      std::string& scratch) const;

  bool json_ = false;
  bool binary_ = false;
  std::string start_;
  std::vector<Hole> holes_;
};

}  // namespace connector

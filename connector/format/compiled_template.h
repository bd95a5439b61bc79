#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "connector/config/rule_config.h"
#include "connector/format/record.h"

namespace connector {

// Fixed text with holes for the values of one table's rows: a template, or the JSON encoding of a record.
class CompiledTemplate {
 public:
  // `values` are those of the template's columns.
  static CompiledTemplate of_template(const Template& text, std::span<const RecordField> values,
                                      std::string_view prefix = {});
  // The key's values, with colons between.
  static CompiledTemplate of_key(const binlog::TableDef& table);
  // One value, as text.
  static CompiledTemplate of_text(const RecordField& field);
  static CompiledTemplate of_json(const RecordField& field);

  // Whether it has bytes that are not text.
  bool is_binary() const { return binary_; }

  // The view borrows from the template or from `out`. Outside JSON there is no text if one of the values is NULL.
  // Throws Unsendable for a value that cannot be converted or computed.
  std::optional<std::string_view> fill(const Subject& subject, std::string& out, std::string& scratch) const;

 private:
  struct Hole {
    RecordField::Column column;
    // Either takes the place of the column.
    std::optional<size_t> slot;
    std::shared_ptr<Computed> computed;
    std::string then;
  };

  std::string& end() { return holes_.empty() ? start_ : holes_.back().then; }
  void add(const RecordField& field);
  // These return false, and append nothing, for NULL.
  bool append(std::string& out, const binlog::Value& value) const;
  bool fill_specially(const Hole& hole, const Subject& subject, std::string& out, std::string& scratch) const;

  bool json_ = false;
  bool binary_ = false;
  std::string start_;
  std::vector<Hole> holes_;
};

}  // namespace connector

#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "connector/config/rule_config.h"
#include "connector/format/converter.h"

namespace connector {

class CompiledInclude;

// What the names in a template or a body can stand for. It borrows all of it, and a CompiledTemplate borrows the
// inclusions.
struct Scope {
  const binlog::TableDef& table;
  const std::string& time_zone;
  std::span<const size_t> excluded;  // from "*"
  std::deque<CompiledInclude>* inclusions = nullptr;
};

// Fixed text with holes for the columns of one table: a template, or a body.
// Those that make one throw ConfigError for a missing column.
class CompiledTemplate {
 public:
  static CompiledTemplate of_template(const Template& text, const Scope& scope, std::string_view prefix = {});
  // The key's values, with colons between.
  static CompiledTemplate of_key(const binlog::TableDef& table);
  // One column, as JSON or as text.
  static CompiledTemplate of_column(const ColumnName& column, bool json, const Scope& scope);
  // A JSON object; the inclusions that have fields are its last members.
  static CompiledTemplate of_fields(const Field& fields, const Scope& scope);

  // Whether it has bytes that are not text.
  bool is_binary() const { return binary_; }

  // The view borrows from the stencil or from `out`. A template has no text if one of its columns is NULL.
  // Throws RowFault for a value that cannot be converted.
  std::optional<std::string_view> fill(const binlog::Row& row, std::string& out, std::string& scratch) const;

 private:
  struct Hole {
    size_t column = 0;
    std::optional<Converter> converter;
    const std::optional<std::string>* included = nullptr;  // ready text, in place of a column
    std::string then;
  };

  std::string& end() { return holes_.empty() ? start_ : holes_.back().then; }
  void add_column(const ColumnName& column, const Scope& scope);
  void add_field(const Field& field, const Scope& scope);
  void add_member_name(std::string_view name);
  // These return false, and append nothing, for NULL.
  bool append(std::string& out, const binlog::Value& value) const;
  bool fill_specially(const Hole& hole, const binlog::Row& row, std::string& out, std::string& scratch) const;

  bool json_ = false;
  bool binary_ = false;
  std::string start_;
  std::vector<Hole> holes_;
};

// order_id and ORDER_ID are orderId. A name that is in camelCase already stays as it is.
std::string camel_case(std::string_view name);

}  // namespace connector

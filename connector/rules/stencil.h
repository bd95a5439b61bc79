#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "connector/config/rule_config.h"

namespace connector {

// Fixed text with holes for the columns of one table: a template, or a body.
// Those that make one throw ConfigError for a missing column.
class Stencil {
 public:
  static Stencil of_template(const Template& text, const binlog::TableDef& table, std::string_view prefix = {});
  // The key's values, with colons between.
  static Stencil of_key(const binlog::TableDef& table);
  // A JSON object. "*" leaves out `excluded`.
  static Stencil of_fields(const Field& fields, const binlog::TableDef& table, std::span<const size_t> excluded);

  // The view borrows from the stencil or from `out`. A template has no text if one of its columns is NULL.
  std::optional<std::string_view> fill(const binlog::Row& row, std::string& out, std::string& scratch) const;

 private:
  struct Hole {
    size_t column = 0;
    std::string then;
  };

  std::string& end() { return holes_.empty() ? start_ : holes_.back().then; }
  void add_field(const Field& field, const binlog::TableDef& table, std::span<const size_t> excluded);

  bool json_ = false;
  std::string start_;
  std::vector<Hole> holes_;
};

// order_id and ORDER_ID are orderId. A name that is in camelCase already stays as it is.
std::string camel_case(std::string_view name);

}  // namespace connector

#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "connector/config/rule_config.h"
#include "connector/format/converter.h"

// What a rule's message is made of for one table, whatever its encoding: names, types, nullability, and where each
// value comes from. All that compile a record throw ConfigError for a missing column.
namespace connector {

enum class ValueType : uint8_t {
  boolean,
  integer,
  unsigned_integer,
  float32,
  float64,
  decimal,
  text,
  bytes,
  json,
  date,
  time,
  datetime,
  timestamp,
  geometry,
  vector,
  record,
  included,  // it has the type of the included table's own record, which is compiled when that table is met
};

// A value that an `include` supplies for each message.
struct IncludeSlot {
  size_t include = 0;                // an index into RuleConfig::includes
  std::optional<ColumnName> column;  // of its one row; without it, the `fields` of all its rows
  bool as_json = true;               // or as the text of a template
};

struct RecordField {
  struct Column {
    size_t index = 0;
    std::optional<Converter> converter;
  };
  struct Constant {
    std::string text;  // a number or a boolean is as JSON spells it
  };
  struct Included {
    size_t slot = 0;  // an index into Scope::slots
  };
  using Members = std::vector<RecordField>;

  std::string name;
  ValueType type = ValueType::record;
  bool nullable = false;
  std::variant<Members, Column, Constant, Included> source;
};

// What the names in a template or a body can stand for. It borrows all of it; a compiled field borrows nothing.
struct Scope {
  const binlog::TableDef& table;
  const std::string& time_zone;
  std::span<const size_t> excluded;  // from "*"
  std::span<const Include> includes;
  std::vector<IncludeSlot>* slots = nullptr;  // gains each one that is used; needed only with `includes`
};

// `as_json` is false inside a template.
RecordField compile_column(const ColumnName& column, bool as_json, const Scope& scope);
// A body: a record whose last members are the includes that have fields.
RecordField compile_fields(const Field& fields, const Scope& scope);
// Some columns under their own names, as a change has them.
RecordField compile_row(const binlog::TableDef& table, std::span<const size_t> columns);

// order_id and ORDER_ID are orderId. A name that is in camelCase already stays as it is.
std::string camel_case(std::string_view name);

}  // namespace connector

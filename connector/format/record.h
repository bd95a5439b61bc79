#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "connector/format/converter.h"
#include "connector/format/subject.h"

// What a rule's message is made of for one table, whatever its encoding: names, types, nullability, and where each
// value comes from.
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

struct RecordField {
  struct Column {
    size_t index = 0;
    std::optional<Converter> converter;
  };
  struct Constant {
    std::string text;  // a number or a boolean is as JSON spells it
  };
  struct Included {
    size_t slot = 0;  // an index into Subject::included_texts
  };
  using Computation = std::shared_ptr<Computed>;
  using Members = std::vector<RecordField>;

  std::string name;
  ValueType type = ValueType::record;
  bool nullable = false;
  std::variant<Members, Column, Constant, Included, Computation> source;
  std::optional<std::pair<std::string, std::string>> parameter;  // what a schema says of its mask
};

ValueType type_of(const binlog::Column& column, Conversion::Kind conversion = Conversion::Kind::none);

// Some columns under their own names, as a change has them.
RecordField compile_row(const binlog::TableDef& table, std::span<const size_t> columns);

}  // namespace connector

#include "connector/format/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

ValueType type_of(const binlog::Column& column) {
  using enum binlog::ColumnType;
  switch (column.type) {
    case integer:
      return column.is_unsigned ? ValueType::unsigned_integer : ValueType::integer;
    case bit:
    case year:
      return ValueType::unsigned_integer;
    case float32:
      return ValueType::float32;
    case float64:
      return ValueType::float64;
    case decimal:
      return ValueType::decimal;
    case date:
      return ValueType::date;
    case time:
      return ValueType::time;
    case datetime:
      return ValueType::datetime;
    case timestamp:
      return ValueType::timestamp;
    case fixed_string:
    case var_string:
    case blob:
      return column.charset.is_binary() ? ValueType::bytes : ValueType::text;
    case enumeration:
    case set:
      return ValueType::text;
    case json:
      return ValueType::json;
    case geometry:
      return ValueType::geometry;
    case vector:
      return ValueType::vector;
  }
  __builtin_unreachable();
}

ValueType converted_type(Conversion::Kind conversion, const binlog::Column& column) {
  using enum Conversion::Kind;
  switch (conversion) {
    case none:
      return type_of(column);
    case instant:
      return ValueType::timestamp;
    case local:
      return ValueType::datetime;
    case epoch_ms:
      return ValueType::integer;
    case number:
      return ValueType::decimal;
    case boolean:
      return ValueType::boolean;
    case json:
      return ValueType::json;
    case int32:
    case int64:
      return ValueType::bytes;
    case text:
    case uuid:
    case pattern:
      return ValueType::text;
  }
  __builtin_unreachable();
}

ValueType literal_type(std::string_view json) {
  if (json == "true" || json == "false") return ValueType::boolean;
  return json.find_first_of(".eE") == std::string_view::npos ? ValueType::integer : ValueType::float64;
}

RecordField included(IncludeSlot slot, bool nullable, const Scope& scope) {
  scope.slots->push_back(std::move(slot));
  return {"", ValueType::included, nullable, RecordField::Included{scope.slots->size() - 1}};
}

// `task.order_sn` names a column of the include `task`, unless the table has a column of that very name.
std::optional<RecordField> included_column(const ColumnName& column, bool as_json, const Scope& scope) {
  for (size_t index = 0; index < scope.includes.size() && !scope.table.find(column.name); ++index) {
    const Include& include = scope.includes[index];
    if (!column.name.starts_with(include.name + '.')) continue;
    if (!include.one) {
      throw base::ConfigError(fmt::format("{}: `{}` names a column of a list of rows", column.origin, column.name),
                              "add one = true to that include");
    }
    const ColumnName theirs{column.name.substr(include.name.size() + 1), column.origin, column.conversion};
    return included({index, theirs, as_json}, true, scope);
  }
  return std::nullopt;
}

RecordField::Members every_column(const std::string& origin, const Scope& scope) {
  RecordField::Members members;
  std::set<std::string> names;
  for (size_t index = 0; index < scope.table.columns.size(); ++index) {
    if (std::ranges::count(scope.excluded, index) > 0) continue;
    const binlog::Column& column = scope.table.columns[index];
    members.push_back({camel_case(column.name), type_of(column), column.nullable, RecordField::Column{index}});
    if (names.insert(members.back().name).second) continue;
    throw base::ConfigError(fmt::format("{}: two columns of {} are both `{}` in camelCase", origin,
                                        scope.table.name.text(), members.back().name),
                            fmt::format("add exclude = [\"{}\"], or list the fields", column.name));
  }
  return members;
}

RecordField compile_field(const Field& field, const Scope& scope) {
  switch (field.kind) {
    case Field::Kind::column:
      return compile_column(field.column, true, scope);
    case Field::Kind::text:
      return {.type = ValueType::text, .source = RecordField::Constant{field.constant}};
    case Field::Kind::literal:
      return {.type = literal_type(field.constant), .source = RecordField::Constant{field.constant}};
    case Field::Kind::every_column:
      return {.source = every_column(field.column.origin, scope)};
    case Field::Kind::object:
      break;
  }
  RecordField::Members members;
  for (const Field& member : field.members) members.emplace_back(compile_field(member, scope)).name = member.name;
  return {.source = std::move(members)};
}

}  // namespace

RecordField compile_column(const ColumnName& column, bool as_json, const Scope& scope) {
  if (auto field = included_column(column, as_json, scope)) return std::move(*field);
  RecordField::Column source{find_column(scope.table, column)};
  const binlog::Column& definition = scope.table.columns[source.index];
  const Conversion::Kind conversion = column.conversion.kind;
  if (conversion != Conversion::Kind::none) source.converter.emplace(column, definition, scope.time_zone);
  using enum binlog::ColumnType;
  const bool zero_becomes_null = source.converter && definition.is_any({date, datetime, timestamp});
  return {"", converted_type(conversion, definition), definition.nullable || zero_becomes_null, std::move(source)};
}

RecordField compile_fields(const Field& fields, const Scope& scope) {
  RecordField record = compile_field(fields, scope);
  for (size_t index = 0; index < scope.includes.size(); ++index) {
    const Include& include = scope.includes[index];
    if (!include.fields) continue;
    std::get<RecordField::Members>(record.source).emplace_back(included({index}, include.one, scope)).name =
        include.name;
  }
  return record;
}

RecordField compile_row(const binlog::TableDef& table, std::span<const size_t> columns) {
  RecordField::Members members;
  for (const size_t index : columns) {
    const binlog::Column& column = table.columns[index];
    members.push_back({column.name, type_of(column), column.nullable, RecordField::Column{index}});
  }
  return {.source = std::move(members)};
}

std::string camel_case(std::string_view name) {
  std::string result;
  for (const std::string_view piece : base::split(name, '_')) {
    if (piece.empty()) continue;
    std::string word = std::ranges::any_of(piece, is_lower) ? std::string(piece) : base::lower_case(piece);
    if (result.empty() ? is_upper(word[0]) : is_lower(word[0])) word[0] ^= 'a' ^ 'A';
    result += word;
  }
  return result.empty() ? std::string(name) : result;
}

}  // namespace connector

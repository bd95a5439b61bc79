#include "connector/encoding/record_nodes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "connector/encoding/java.h"

namespace connector {
namespace {

// A converted value, described as a column.
binlog::Column column_of_type(const RecordField& field) {
  using enum binlog::ColumnType;
  binlog::Column column{.name = field.name, .type = blob, .nullable = field.nullable};
  if (field.type != ValueType::bytes) column.charset = *binlog::Charset::named("utf8mb4");
  if (field.type == ValueType::integer || field.type == ValueType::boolean) column.type = integer;
  if (field.type == ValueType::decimal) column.type = float64;
  if (field.type == ValueType::json) column.type = json;
  if (field.type == ValueType::timestamp) column.type = timestamp;
  if (field.type == ValueType::datetime) column.type = datetime;
  if (column.type == datetime) column.scale = 6;
  return column;
}

ColumnCoder coder_of(const RecordField& field, const NodeScope& scope) {
  const auto* source = std::get_if<RecordField::Column>(&field.source);
  const binlog::Column* column = source == nullptr    ? std::get<RecordField::Computation>(field.source)->column()
                                 : !source->converter ? &scope.table.columns[source->index]
                                                      : nullptr;
  if (column == nullptr) return {column_of_type(field), scope.config, field.type == ValueType::boolean};
  using enum binlog::Declaration::Spelling;
  const auto names_it = [&](const ColumnRegex& each) {
    return each.regex.matches(scope.table.name.text() + '.' + column->name);
  };
  const bool is_flag = column->declared.spelling == tinyint1 || column->declared.spelling == boolean;
  binlog::Column named = *column;
  if (named.name.empty()) named.name = field.name;
  return {named, scope.config, is_flag && std::ranges::any_of(scope.config.booleans, names_it)};
}

std::vector<Node> parts_of_type(const ConnectType& type) {
  using enum ConnectType::Kind;
  if (type.kind == array) return {typed_node("", float32, false)};
  if (type.kind != structure) return {};
  if (!type.name.ends_with("Point")) return {typed_node("wkb", bytes, false), typed_node("srid", int32, true)};
  return {typed_node("x", float64, false), typed_node("y", float64, false), typed_node("wkb", bytes, true),
          typed_node("srid", int32, true)};
}

Node constant_node(const RecordField& field, const std::string& text) {
  using enum ConnectType::Kind;
  if (field.type == ValueType::boolean) return typed_node("", boolean, false, OwnedDatum(text == "true"));
  if (field.type == ValueType::integer) return typed_node("", int64, false, OwnedDatum(int64_t{std::stoll(text)}));
  if (field.type == ValueType::float64) return typed_node("", float64, false, OwnedDatum(std::stod(text)));
  return typed_node("", string, false, OwnedDatum(binlog::Text{text}));
}

Node struct_node(const RecordField::Members& members, const NodeScope& scope, const std::string& schema_name) {
  Node node = typed_node("", ConnectType::Kind::structure, false, Node::Children());
  node.type.name = adjusted_name(schema_name, scope.config.schema_names, true);
  std::set<std::string> names;
  for (const RecordField& member : members) {
    Node& child = node.children.emplace_back(record_node(member, scope, schema_name + '.' + member.name));
    child.name = adjusted_name(member.name, scope.config.field_names, false);
    if (names.insert(child.name).second) continue;
    throw base::ConfigError(fmt::format("two fields of {} are both called `{}`", scope.table.name.text(), child.name),
                            R"(write field_names = "avro-unicode")");
  }
  return node;
}

}  // namespace

Node typed_node(std::string name, ConnectType::Kind kind, bool optional, decltype(Node::source) source) {
  return {std::move(name), {kind, optional}, std::move(source)};
}

Node record_node(const RecordField& field, const NodeScope& scope, const std::string& schema_name) {
  if (const auto* members = std::get_if<RecordField::Members>(&field.source))
    return struct_node(*members, scope, schema_name);
  if (const auto* constant = std::get_if<RecordField::Constant>(&field.source))
    return constant_node(field, constant->text);
  if (const auto* included = std::get_if<RecordField::Included>(&field.source))
    return scope.included(included->slot, schema_name);

  Node node;
  if (const auto* column = std::get_if<RecordField::Column>(&field.source)) {
    node.source = *column;
  } else {
    node.source = std::get<RecordField::Computation>(field.source);
  }
  if (!scope.config.debezium) return node;
  node.type = node.coder.emplace(coder_of(field, scope)).type();
  if (field.parameter) node.type.parameters.push_back(*field.parameter);
  node.children = parts_of_type(node.type);
  return node;
}

Node included_node(Node record, size_t include, bool is_one, bool is_optional) {
  Node node = typed_node("", ConnectType::Kind::array, false, Node::Children());
  if (is_one) {
    node = std::move(record);
    node.type.optional |= is_optional;
  } else {
    node.children.push_back(std::move(record));
  }
  node.rows = Node::Rows::included;
  node.include = include;
  return node;
}

}  // namespace connector

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/binding/bound_expression.h"
#include "connector/format/compiled_template.h"

// From a rule's fields and templates to the record of one table. All of these throw ConfigError.
namespace connector {

// A value that an `include` supplies for each message.
struct IncludeSlot {
  size_t include = 0;                // an index into RuleConfig::includes
  std::optional<ColumnName> column;  // of its one row; without it, the `fields` of all its rows
  bool as_json = true;               // or as the text of a template
};

// What the compiled parts of a message need of its includes.
struct IncludeUses {
  std::vector<IncludeSlot> slots;
  std::vector<std::shared_ptr<BoundExpression>> expressions;  // each has to be bound to the includes that it names
};

// What the names in a template or a body can stand for. A compiled field borrows as `table` does.
struct Scope {
  RuleTable table;
  Place place = Place::row;
  std::span<const size_t> excluded;  // the columns that "*" leaves out
  IncludeUses* uses = nullptr;       // collects the uses of includes; needed from Place::type on

  Scope at(Place other) const { return {table, other, excluded, uses}; }
};

// A name is first a column, then an include, and only then an expression. `as_json` is false inside a template.
RecordField compile_value(const ColumnName& value, bool as_json, const Scope& scope);
// A body. Its last members are the includes that have fields, and that no field names.
RecordField compile_fields(const Field& fields, const Scope& scope);
CompiledTemplate compile_template(const Template& text, const Scope& scope, std::string_view prefix = {});
// What a [[changes]] sends of a row, after all that lists, excludes, replaces or masks its columns.
RecordField compile_shown_row(const RuleTable& table);

// order_id and ORDER_ID are orderId. A name that is in camelCase already stays as it is.
std::string camel_case(std::string_view name);

}  // namespace connector

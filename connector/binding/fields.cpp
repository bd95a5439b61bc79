#include "connector/binding/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "binlog/client/session.h"
#include "connector/binding/mask.h"

namespace connector {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

ValueType literal_type(std::string_view json) {
  if (json == "true" || json == "false") return ValueType::boolean;
  return json.find_first_of(".eE") == std::string_view::npos ? ValueType::integer : ValueType::float64;
}

bool may_be_null(const binlog::Column& column, const Conversion& conversion) {
  using enum binlog::ColumnType;
  const bool zero_becomes_null =
      conversion.kind != Conversion::Kind::none && column.is_any({date, datetime, timestamp});
  return column.nullable || zero_becomes_null;
}

RecordField computed(const ColumnName& value, const Scope& scope, std::optional<BoundExpression::Masked> masked = {}) {
  ColumnName written = value;
  if (!value.may_be_expression) written.name = binlog::quote_name(value.name);
  auto expression = std::make_shared<BoundExpression>(written, scope.table, scope.place, std::move(masked));
  if (scope.uses != nullptr) scope.uses->expressions.push_back(expression);
  const bool is_boolean = expression->is_boolean() && value.conversion.kind == Conversion::Kind::none;
  return {"", is_boolean ? ValueType::boolean : type_of(expression->type(), value.conversion.kind),
          may_be_null(expression->type(), value.conversion), RecordField::Computation(expression)};
}

RecordField included(IncludeSlot slot, bool nullable, const Scope& scope) {
  scope.uses->slots.push_back(std::move(slot));
  return {"", ValueType::included, nullable, RecordField::Included{scope.uses->slots.size() - 1}};
}

// Whether the text can only be a column's name, and not an expression that starts with one.
bool is_name(const ColumnName& value, std::string_view text) {
  try {
    return !value.may_be_expression || Expression(value.name, value.origin).as_reference().has_value();
  } catch (const base::ConfigError&) {
    return text.find_first_of("('") == std::string_view::npos;  // as in `task.sub total`
  }
}

// `items` names all of an include, and `task.order_sn` a column of the include `task`.
std::optional<RecordField> included_value(const ColumnName& value, bool as_json, const Scope& scope) {
  const std::vector<Include>& includes = scope.table.rule().includes;
  for (size_t index = 0; index < includes.size() && scope.place >= Place::type; ++index) {
    const Include& include = includes[index];
    if (value.name == include.name && include.fields && as_json && value.conversion.kind == Conversion::Kind::none)
      return included({index}, include.one && !include.required, scope);
    if (!value.name.starts_with(include.name + '.')) continue;
    const ColumnName theirs{value.name.substr(include.name.size() + 1), value.origin, value.conversion,
                            value.may_be_expression};
    if (!is_name(value, theirs.name)) continue;
    if (include.one) return included({index, theirs, as_json}, true, scope);
    throw base::ConfigError(fmt::format("{}: `{}` names a column of a list of rows", value.origin, value.name),
                            "add one = true to that include");
  }
  return std::nullopt;
}

RecordField::Members every_column(const Field& field, const Scope& scope) {
  const binlog::TableDef& table = scope.table.definition();
  RecordField::Members members;
  std::set<std::string> names;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (std::ranges::count(scope.excluded, index) > 0) continue;
    const binlog::Column& column = table.columns[index];
    members.push_back({field.own_names ? column.name : camel_case(column.name), type_of(column), column.nullable,
                       RecordField::Column{index}});
    if (names.insert(members.back().name).second) continue;
    throw base::ConfigError(
        fmt::format("{}: two columns of {} are both `{}` in camelCase", field.column.origin, table.name.text(),
                    members.back().name),
        fmt::format(R"(add exclude = ["{}"], write "* | own_names", or list the fields)", column.name));
  }
  return members;
}

RecordField compile_field(const Field& field, const Scope& scope) {
  switch (field.kind) {
    case Field::Kind::column:
      return compile_value(field.column, true, scope);
    case Field::Kind::text:
      return {.type = ValueType::text, .source = RecordField::Constant{field.constant}};
    case Field::Kind::literal:
      return {.type = literal_type(field.constant), .source = RecordField::Constant{field.constant}};
    case Field::Kind::every_column:
      return {.source = every_column(field, scope)};
    case Field::Kind::object:
      break;
  }
  RecordField::Members members;
  for (const Field& member : field.members) members.emplace_back(compile_field(member, scope)).name = member.name;
  return {.source = std::move(members)};
}

// The columns that `columns` lets through. The lists that name the table add up; a list that has followed the table
// through a rename narrows the result.
std::vector<size_t> listed_columns(const RuleTable& table) {
  const auto& [config, aliases, fold_case, known] = table.naming();
  const binlog::TableDef& definition = table.definition();
  std::optional<std::set<size_t>> own;
  std::vector<std::set<size_t>> limits;
  for (const ColumnList& list : table.rule().column_lists) {
    if (!aliases->matches(list.table, definition.name, fold_case)) continue;
    std::set<size_t>& listed = !list.table.matches(definition.name, fold_case) ? limits.emplace_back()
                               : own                                           ? *own
                                                                               : own.emplace();
    for (const ColumnName& column : list.columns) {
      if (const auto index = table.try_find(column)) listed.insert(*index);
    }
  }
  if (own) limits.push_back(std::move(*own));
  std::vector<size_t> columns;
  for (size_t index = 0; index < definition.columns.size(); ++index) {
    if (std::ranges::all_of(limits, [&](const auto& listed) { return listed.contains(index); }))
      columns.push_back(index);
  }
  return columns;
}

}  // namespace

RecordField compile_value(const ColumnName& value, bool as_json, const Scope& scope) {
  const std::optional<size_t> index = scope.table.try_find(value);
  if (!index) {
    if (auto field = included_value(value, as_json, scope)) return std::move(*field);
    if (value.may_be_expression) return computed(value, scope);
  }
  RecordField::Column source{index ? *index : scope.table.find(value)};
  const binlog::Column& column = scope.table.definition().columns[source.index];
  const Conversion::Kind conversion = value.conversion.kind;
  if (conversion != Conversion::Kind::none) source.converter.emplace(value, column, scope.table.time_zone());
  return {"", type_of(column, conversion), may_be_null(column, value.conversion), std::move(source)};
}

RecordField compile_fields(const Field& fields, const Scope& scope) {
  RecordField record = compile_field(fields, scope);
  auto& members = std::get<RecordField::Members>(record.source);
  const std::vector<Include>& includes = scope.table.rule().includes;
  for (size_t index = 0; index < includes.size() && scope.place >= Place::type; ++index) {
    const Include& include = includes[index];
    const auto places_it = [&](const IncludeSlot& slot) { return slot.include == index && !slot.column; };
    if (!include.fields || std::ranges::any_of(scope.uses->slots, places_it)) continue;
    if (std::ranges::count(members, include.name, &RecordField::name) > 0) {
      throw base::ConfigError(fmt::format("{}: the include `{}` has the name of a column of {}", include.origin,
                                          include.name, scope.table.definition().name.text()),
                              fields.kind == Field::Kind::every_column
                                  ? "rename the include, or add the column to `exclude`"
                                  : "rename the include");
    }
    members.emplace_back(included({index}, include.one && !include.required, scope)).name = include.name;
  }
  return record;
}

CompiledTemplate compile_template(const Template& text, const Scope& scope, std::string_view prefix) {
  std::vector<RecordField> values;
  values.reserve(text.columns.size());
  for (const ColumnName& value : text.columns) values.push_back(compile_value(value, false, scope));
  return CompiledTemplate::of_template(text, values, prefix);
}

RecordField compile_shown_row(const RuleTable& table) {
  std::vector<size_t> shown = listed_columns(table);
  const Transforms& transforms = table.rule().transforms;
  const binlog::TableDef definition = table.declared();
  std::erase_if(shown, [&](size_t column) {
    // Only its present name lets a column in, and any of its names keeps it out.
    const std::string name = definition.name.text() + '.' + definition.columns[column].name;
    const auto lets_in = [&](const ColumnRegex& each) { return each.regex.matches(name); };
    return table.matches(transforms.excluded_columns, column) ||
           (!transforms.included_columns.empty() && std::ranges::none_of(transforms.included_columns, lets_in));
  });
  std::map<size_t, const ExcludedColumn*> masks;
  for (const ExcludedColumn& excluded : table.rule().excluded) {
    for (const size_t column : table.hidden_by(excluded)) {
      excluded.replacement ? void(masks.emplace(column, &excluded)) : void(std::erase(shown, column));
    }
  }
  RecordField record = compile_row(table.definition(), shown);
  for (RecordField& member : std::get<RecordField::Members>(record.source)) {
    const size_t index = std::get<RecordField::Column>(member.source).index;
    const auto mask = masks.find(index);
    if (mask == masks.end()) {
      const auto covers =
          std::ranges::find_if(transforms.masks, [&](const Mask& each) { return table.matches(each.columns, index); });
      if (covers != transforms.masks.end())
        apply_mask(*covers, definition, index, table.rule().encoding.quirks, member);
      continue;
    }
    const auto& [pattern, column, replacement] = *mask->second;
    RecordField masked = replacement->kind == Field::Kind::column
                             ? computed(replacement->column, {table}, BoundExpression::Masked{column.name, mask->first})
                             : compile_field(*replacement, {table});
    masked.name = member.name;
    member = std::move(masked);
  }
  return record;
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

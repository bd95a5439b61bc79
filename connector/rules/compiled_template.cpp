#include "connector/rules/compiled_template.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "connector/expression/columns.h"
#include "connector/format/value_json.h"
#include "connector/format/value_text.h"
#include "connector/include/compiled_include.h"
#include "connector/rules/row_fault.h"

namespace connector {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

Field spell_out(const Field& every_column, const binlog::TableDef& table, std::span<const size_t> excluded) {
  Field object;
  std::set<std::string> names;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (std::ranges::count(excluded, index) > 0) continue;
    const ColumnName column{table.columns[index].name, every_column.column.origin};
    object.members.push_back({.kind = Field::Kind::column, .name = camel_case(column.name), .column = column});
    if (!names.insert(object.members.back().name).second) {
      throw base::ConfigError(fmt::format("{}: two columns of {} are both `{}` in camelCase", column.origin,
                                          table.name.text(), object.members.back().name),
                              fmt::format("add exclude = [\"{}\"], or list the fields", column.name));
    }
  }
  return object;
}

// The inclusion that `task` names in `task.order_sn`.
CompiledInclude* find_lender(const ColumnName& column, const Scope& scope) {
  if (scope.inclusions == nullptr) return nullptr;
  for (CompiledInclude& inclusion : *scope.inclusions) {
    if (!column.name.starts_with(inclusion.config().name + '.')) continue;
    if (inclusion.config().one) return &inclusion;
    throw base::ConfigError(fmt::format("{}: `{}` names a column of a list of rows", column.origin, column.name),
                            "add one = true to that include");
  }
  return nullptr;
}

}  // namespace

CompiledTemplate CompiledTemplate::of_template(const Template& text, const Scope& scope, std::string_view prefix) {
  CompiledTemplate stencil;
  stencil.start_ = std::string(prefix) + text.literals.front();
  for (size_t i = 0; i < text.columns.size(); ++i) {
    stencil.add_column(text.columns[i], scope);
    stencil.end() = text.literals[i + 1];
  }
  return stencil;
}

CompiledTemplate CompiledTemplate::of_key(const binlog::TableDef& table) {
  CompiledTemplate stencil;
  for (const size_t column : table.key) {
    if (!stencil.holes_.empty()) stencil.end() += ':';
    stencil.holes_.push_back({column});
  }
  return stencil;
}

CompiledTemplate CompiledTemplate::of_column(const ColumnName& column, bool json, const Scope& scope) {
  CompiledTemplate stencil;
  stencil.json_ = json;
  stencil.add_column(column, scope);
  return stencil;
}

CompiledTemplate CompiledTemplate::of_fields(const Field& fields, const Scope& scope) {
  CompiledTemplate stencil;
  stencil.json_ = true;
  stencil.add_field(fields, scope);
  if (scope.inclusions == nullptr) return stencil;
  stencil.end().pop_back();
  for (const CompiledInclude& inclusion : *scope.inclusions) {
    if (!inclusion.config().fields) continue;
    stencil.add_member_name(inclusion.config().name);
    stencil.holes_.push_back({.included = &inclusion.member()});
  }
  stencil.end() += '}';
  return stencil;
}

std::optional<std::string_view> CompiledTemplate::fill(const binlog::Row& row, std::string& out,
                                                       std::string& scratch) const {
  if (holes_.empty()) return start_;
  out = start_;
  for (const Hole& hole : holes_) {
    const bool plain = !hole.converter && hole.included == nullptr;
    const bool present = plain ? append(out, row.value(hole.column, scratch)) : fill_specially(hole, row, out, scratch);
    if (!present && !json_) return std::nullopt;
    if (!present) out += "null";
    out += hole.then;
  }
  return out;
}

bool CompiledTemplate::append(std::string& out, const binlog::Value& value) const {
  if (std::holds_alternative<binlog::Null>(value)) return false;
  (json_ ? append_json : append_text)(out, value);
  return true;
}

bool CompiledTemplate::fill_specially(const Hole& hole, const binlog::Row& row, std::string& out,
                                      std::string& scratch) const {
  if (hole.included != nullptr) {
    if (*hole.included) out += **hole.included;
    return hole.included->has_value();
  }
  std::string converted;
  const auto value = hole.converter->apply(row.value(hole.column, scratch), converted);
  if (!value) throw RowFault(fmt::format("its {} cannot be converted", row.table().columns[hole.column].name));
  const auto* bytes = std::get_if<binlog::Bytes>(&*value);
  if (bytes == nullptr || json_) return append(out, *value);
  out += bytes->data;
  return true;
}

void CompiledTemplate::add_column(const ColumnName& column, const Scope& scope) {
  binary_ |= column.conversion.kind == Conversion::Kind::int32 || column.conversion.kind == Conversion::Kind::int64;
  if (CompiledInclude* lender = scope.table.find(column.name) ? nullptr : find_lender(column, scope)) {
    const std::string name = column.name.substr(lender->config().name.size() + 1);
    holes_.push_back({.included = &lender->lend({name, column.origin, column.conversion}, json_)});
    return;
  }
  Hole& hole = holes_.emplace_back(Hole{find_column(scope.table, column)});
  if (column.conversion.kind == Conversion::Kind::none) return;
  hole.converter.emplace(column, scope.table.columns[hole.column], scope.time_zone);
}

void CompiledTemplate::add_member_name(std::string_view name) {
  if (!end().ends_with('{')) end() += ',';
  append_json(end(), binlog::Text{name});
  end() += ':';
}

void CompiledTemplate::add_field(const Field& field, const Scope& scope) {
  switch (field.kind) {
    case Field::Kind::column:
      add_column(field.column, scope);
      break;
    case Field::Kind::text:
      append_json(end(), binlog::Text{field.constant});
      break;
    case Field::Kind::literal:
      end() += field.constant;
      break;
    case Field::Kind::every_column:
      add_field(spell_out(field, scope.table, scope.excluded), scope);
      break;
    case Field::Kind::object:
      end() += '{';
      for (const Field& member : field.members) {
        add_member_name(member.name);
        add_field(member, scope);
      }
      end() += '}';
      break;
  }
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

#include "connector/rules/stencil.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connector/config/error.h"
#include "connector/config/words.h"
#include "connector/format/value_json.h"
#include "connector/format/value_text.h"
#include "connector/rules/columns.h"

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
      throw ConfigError(fmt::format("{}: two columns of {} are both `{}` in camelCase", column.origin,
                                    table.name.text(), object.members.back().name),
                        fmt::format("add exclude = [\"{}\"], or list the fields", column.name));
    }
  }
  return object;
}

}  // namespace

Stencil Stencil::of_template(const Template& text, const binlog::TableDef& table, std::string_view prefix) {
  Stencil stencil;
  stencil.start_ = std::string(prefix) + text.literals.front();
  for (size_t i = 0; i < text.columns.size(); ++i) {
    stencil.holes_.push_back({find_column(table, text.columns[i]), text.literals[i + 1]});
  }
  return stencil;
}

Stencil Stencil::of_key(const binlog::TableDef& table) {
  Stencil stencil;
  for (const size_t column : table.key) {
    if (!stencil.holes_.empty()) stencil.end() += ':';
    stencil.holes_.push_back({column});
  }
  return stencil;
}

Stencil Stencil::of_fields(const Field& fields, const binlog::TableDef& table, std::span<const size_t> excluded) {
  Stencil stencil;
  stencil.json_ = true;
  stencil.add_field(fields, table, excluded);
  return stencil;
}

std::optional<std::string_view> Stencil::fill(const binlog::Row& row, std::string& out, std::string& scratch) const {
  if (holes_.empty()) return start_;
  out = start_;
  for (const Hole& hole : holes_) {
    if (!json_ && row.is_null(hole.column)) return std::nullopt;
    (json_ ? append_json : append_text)(out, row.value(hole.column, scratch));
    out += hole.then;
  }
  return out;
}

void Stencil::add_field(const Field& field, const binlog::TableDef& table, std::span<const size_t> excluded) {
  switch (field.kind) {
    case Field::Kind::column:
      holes_.push_back({find_column(table, field.column)});
      break;
    case Field::Kind::text:
      append_json(end(), binlog::Text{field.constant});
      break;
    case Field::Kind::literal:
      end() += field.constant;
      break;
    case Field::Kind::every_column:
      add_field(spell_out(field, table, excluded), table, excluded);
      break;
    case Field::Kind::object:
      end() += '{';
      for (const Field& member : field.members) {
        if (&member != field.members.data()) end() += ',';
        append_json(end(), binlog::Text{member.name});
        end() += ':';
        add_field(member, table, excluded);
      }
      end() += '}';
      break;
  }
}

std::string camel_case(std::string_view name) {
  std::string result;
  for (const std::string_view piece : split(name, '_')) {
    if (piece.empty()) continue;
    std::string word = std::ranges::any_of(piece, is_lower) ? std::string(piece) : lower_case(piece);
    if (result.empty() ? is_upper(word[0]) : is_lower(word[0])) word[0] ^= 'a' ^ 'A';
    result += word;
  }
  return result.empty() ? std::string(name) : result;
}

}  // namespace connector

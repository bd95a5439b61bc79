#include "connector/format/compiled_template.h"

#include <fmt/format.h>

#include "base/json.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_json.h"
#include "connector/format/value_text.h"

namespace connector {

CompiledTemplate CompiledTemplate::of_template(const Template& text, std::span<const RecordField> values,
                                               std::string_view prefix) {
  CompiledTemplate compiled;
  compiled.start_ = std::string(prefix) + text.literals.front();
  for (size_t i = 0; i < text.columns.size(); ++i) {
    const Conversion::Kind conversion = text.columns[i].conversion.kind;
    compiled.binary_ |= conversion == Conversion::Kind::int32 || conversion == Conversion::Kind::int64;
    compiled.add(values[i]);
    compiled.end() = text.literals[i + 1];
  }
  return compiled;
}

CompiledTemplate CompiledTemplate::of_key(const binlog::TableDef& table) {
  CompiledTemplate compiled;
  for (const size_t column : table.key) {
    if (!compiled.holes_.empty()) compiled.end() += ':';
    compiled.holes_.push_back({{column}});
  }
  return compiled;
}

CompiledTemplate CompiledTemplate::of_text(const RecordField& field) {
  CompiledTemplate compiled;
  compiled.add(field);
  return compiled;
}

CompiledTemplate CompiledTemplate::of_json(const RecordField& field) {
  CompiledTemplate compiled;
  compiled.json_ = true;
  compiled.add(field);
  return compiled;
}

std::optional<std::string_view> CompiledTemplate::fill(const Subject& subject, std::string& out,
                                                       std::string& scratch) const {
  if (holes_.empty()) return start_;
  out = start_;
  for (const Hole& hole : holes_) {
    const bool plain = !hole.column.converter && !hole.slot && !hole.computed;
    const bool present = plain ? append(out, subject.row.value(hole.column.index, scratch))
                               : fill_specially(hole, subject, out, scratch);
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

bool CompiledTemplate::fill_specially(const Hole& hole, const Subject& subject, std::string& out,
                                      std::string& scratch) const {
  if (hole.slot) {
    const std::optional<std::string>& text = subject.included_texts[*hole.slot];
    if (text) out += *text;
    return text.has_value();
  }
  std::string converted;
  const binlog::Row& row = subject.row;
  const auto value = hole.computed ? hole.computed->evaluate(subject)
                                   : hole.column.converter->apply(row.value(hole.column.index, scratch), converted);
  if (!value) throw Unsendable(fmt::format("its {} cannot be converted", row.table().columns[hole.column.index].name));
  const auto* bytes = std::get_if<binlog::Bytes>(&*value);
  if (bytes == nullptr || json_ || (hole.computed && hole.computed->column() != nullptr)) return append(out, *value);
  out += bytes->data;
  return true;
}

void CompiledTemplate::add(const RecordField& field) {
  if (const auto* column = std::get_if<RecordField::Column>(&field.source)) {
    holes_.push_back({*column});
  } else if (const auto* included = std::get_if<RecordField::Included>(&field.source)) {
    holes_.push_back({.slot = included->slot});
  } else if (const auto* computed = std::get_if<RecordField::Computation>(&field.source)) {
    holes_.push_back({.computed = *computed});
  } else if (const auto* constant = std::get_if<RecordField::Constant>(&field.source)) {
    field.type == ValueType::text ? base::append_json_string(end(), constant->text) : void(end() += constant->text);
  } else {
    const auto& members = std::get<RecordField::Members>(field.source);
    end() += '{';
    for (const RecordField& member : members) {
      if (&member != &members.front()) end() += ',';
      base::append_json_string(end(), member.name);
      end() += ':';
      add(member);
    }
    end() += '}';
  }
}

}  // namespace connector

#include "connector/rules/message_values.h"

namespace connector {
namespace {

void add_field_values(const Field& field, std::vector<ColumnName>& values) {
  if (field.kind == Field::Kind::column) values.push_back(field.column);
  for (const Field& member : field.members) add_field_values(member, values);
}

}  // namespace

std::vector<ColumnName> message_values(const RuleConfig& rule) {
  std::vector<ColumnName> values;
  if (rule.fields) add_field_values(*rule.fields, values);
  if (!rule.fields) values.push_back(rule.payload);
  const auto add = [&](const Template& text) { values.insert(values.end(), text.columns.begin(), text.columns.end()); };
  add(rule.type);
  add(rule.topic);
  if (rule.key) add(*rule.key);
  if (rule.id) add(*rule.id);
  for (const RuleConfig::Header& header : rule.headers) add(header.value);
  return values;
}

}  // namespace connector

#include "connector/trace/row_key.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/words.h"
#include "connector/expression/column_text.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using binlog::Column;

// What two equal values have in common.
std::string_view comparable(const Column& column, std::string_view text, std::string& sort_key) {
  if (!column.is_string() || column.charset.is_binary()) return text;
  sort_key.clear();
  column.charset.append_sort_key(sort_key, text);
  return sort_key;
}

std::vector<std::string> forms_of(const Column& column, const std::string& typed) {
  std::vector<std::string> forms;
  std::string sort_key;
  if (const auto text = text_in_column(column, typed)) forms.emplace_back(comparable(column, *text, sort_key));
  if (!column.is_string() || !column.charset.is_binary()) return forms;
  forms.push_back(typed);
  std::string digits = typed.substr(typed.starts_with("0x") ? 2 : 0);
  std::erase(digits, '-');
  if (const auto bytes = base::from_hex(digits)) base::append_base64(forms.emplace_back(), *bytes);
  return forms;
}

}  // namespace

std::vector<std::string> RowKey::values_for(const binlog::TableDef& table) const {
  const std::vector<std::string> names = table.key_names();
  if (names.empty()) {
    throw base::ConfigError(fmt::format("--key: {} has no key", table.name.text()),
                            "look for the row with `aftercommit tail --from POS --to now`");
  }
  std::vector<std::string> values;
  if (const auto object = nlohmann::json::parse(typed_, nullptr, false); object.is_object()) {
    for (const std::string& name : names) {
      const auto value = object.find(name);
      if (value != object.end()) values.push_back(value->is_string() ? value->get<std::string>() : value->dump());
    }
  } else if (names.size() == 1) {
    values = {typed_};
  } else {
    for (const std::string_view piece : base::split(typed_, ':')) values.emplace_back(piece);
  }
  if (values.size() == names.size()) return values;
  throw base::ConfigError(
      fmt::format("--key: the key of {} is {}", table.name.text(), base::listed(names, "and")),
      fmt::format(R"(write {}, or {{"{}":…}})", fmt::join(names, ":"), fmt::join(names, R"(":…,")")));
}

RowKey::Forms RowKey::forms_for(const binlog::TableDef& table) const {
  Forms forms;
  for (const std::string& value : values_for(table)) {
    const Column& column = table.columns[table.key[forms.size()]];
    if (!forms.emplace_back(forms_of(column, value)).empty()) continue;
    throw base::ConfigError(fmt::format("--key: {}.{} can never be \"{}\"", table.name.text(), column.name, value),
                            suggest_literal(column, value));
  }
  return forms;
}

bool RowKey::matches(const binlog::TablePtr& table, const binlog::Row& row) {
  if (!row) return false;
  const auto [known, is_new] = forms_.try_emplace(table);
  Forms& forms = known->second;
  try {
    if (is_new) forms = forms_for(*table);
  } catch (const base::ConfigError&) {
    return false;
  }
  for (size_t part = 0; part < forms.size(); ++part) {
    const size_t column = table->key[part];
    text_.clear();
    append_text(text_, row.value(column, scratch_));
    if (std::ranges::count(forms[part], comparable(table->columns[column], text_, sort_key_)) == 0) return false;
  }
  return !forms.empty();
}

}  // namespace connector

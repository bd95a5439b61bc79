#include "binlog/schema/table_edit.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/letter_case.h"
#include "binlog/sql/lexer.h"

// The order of work is that of prepare_fields_and_keys and sort_keys in MySQL 8.4's sql/sql_table.cc.

namespace binlog {
namespace {

using Doubt = UniqueKey::Doubt;

// A column of the new table.
struct Slot {
  SchemaColumn column;
  std::string name;    // in lower case
  std::string source;  // the name by which old keys know it
  const TableEdit::Definition* definition = nullptr;
};
using Slots = std::vector<Slot>;

Slot slot_of(const TableEdit::Definition& definition) {
  std::string name = base::lower_case(definition.column.name);
  return {definition.column, name, definition.replaces.empty() ? name : definition.replaces, &definition};
}

template <typename Range, typename Value, typename Projection>
auto must_find(Range& range, const Value& value, Projection projection) {
  const auto found = std::ranges::find(range, value, projection);
  if (found == range.end()) throw Unreadable();
  return found;
}

// The old columns that stay, in their old places. A clause names a column as it was before the statement.
Slots kept_columns(const TableSchema& schema, const TableEdit& edit) {
  Slots slots;
  size_t renamed_count = 0;
  for (const SchemaColumn& column : schema.columns) {
    const std::string name = base::lower_case(column.name);
    if (std::ranges::count(edit.dropped_columns, name) > 0) continue;
    const auto replaced = std::ranges::find(edit.definitions, name, &TableEdit::Definition::replaces);
    slots.push_back(replaced == edit.definitions.end() ? Slot{column, name, name} : slot_of(*replaced));
    for (const auto& [from, to] : edit.renamed_columns) {
      if (from != name) continue;
      slots.back().column.name = to;
      slots.back().name = base::lower_case(to);
      ++renamed_count;
    }
  }
  if (slots.size() + edit.dropped_columns.size() != schema.columns.size()) throw Unreadable();
  if (renamed_count != edit.renamed_columns.size()) throw Unreadable();
  return slots;
}

// AFTER names a column as it is after the statement.
void place(const TableEdit::Definition& definition, Slots& slots) {
  const bool moves = definition.first || !definition.after.empty();
  if (!definition.replaces.empty()) {
    const auto old_place = must_find(slots, &definition, &Slot::definition);
    if (!moves) return;
    slots.erase(old_place);
  }
  const auto new_place = !moves             ? slots.end()
                         : definition.first ? slots.begin()
                                            : must_find(slots, definition.after, &Slot::name) + 1;
  slots.insert(new_place, slot_of(definition));
}

// Whether `name` is `base` or, as the server numbers names that are taken, `base_2`.
bool derives_from(std::string_view name, std::string_view base) {
  if (!name.starts_with(base)) return false;
  name.remove_prefix(base.size());
  return name.empty() || (name.size() > 1 && name[0] == '_' && name.find_first_not_of("0123456789", 1) == name.npos);
}

// The keys that stay, under their new names.
std::vector<UniqueKey> kept_keys(const TableSchema& schema, const TableEdit& edit) {
  std::vector<UniqueKey> keys;
  for (UniqueKey key : schema.keys) {
    const auto names_it = [&](const std::string& name) {
      return key.doubt == Doubt::none ? name == key.name : derives_from(name, key.name);
    };
    const bool dropped = std::ranges::any_of(edit.dropped_indexes, names_it);
    const auto renamed = std::ranges::find_if(edit.renamed_indexes, names_it, &TableEdit::Renames::value_type::first);
    if (key.doubt != Doubt::none) {
      if (dropped || renamed != edit.renamed_indexes.end()) key.doubt = Doubt::existence;
    } else if (dropped) {
      continue;
    } else if (renamed != edit.renamed_indexes.end()) {
      key.name = renamed->second;
    }
    keys.push_back(std::move(key));
  }
  return keys;
}

KeyPart key_part(const Slots& slots, Slots::const_iterator slot, uint32_t prefix) {
  const SchemaColumn& column = slot->column;
  const bool is_short_string = column.type == ColumnType::fixed_string || column.type == ColumnType::var_string;
  const bool partial =
      column.type == ColumnType::blob ? prefix != column.length : is_short_string && prefix < column.length;
  return {static_cast<size_t>(slot - slots.begin()), partial ? prefix : 0};
}

// A key loses a dropped column, unless the same statement adds one of that name.
void move_parts(UniqueKey& key, const TableSchema& old, const Slots& slots) {
  for (const KeyPart& part : std::exchange(key.parts, {})) {
    const auto slot = std::ranges::find(slots, base::lower_case(old.columns[part.column].name), &Slot::source);
    if (slot == slots.end()) continue;
    key.parts.push_back(key_part(slots, slot, part.prefix));
    // When a string takes the place of an ENUM, a SET or a dropped column, the old size may stay as a prefix.
    const bool added = slot->definition != nullptr && slot->definition->replaces.empty();
    const bool keeps_size = added || old.columns[part.column].has_labels();
    if (keeps_size && slot->column.is_string() && !key.is_primary()) key.doubt = Doubt::existence;
  }
}

void choose_name(UniqueKey& key, const std::string& base, const TableSchema& schema) {
  const auto contested = [&](const std::string& name) { return derives_from(name, base) || derives_from(base, name); };
  const auto doubtful = [&](const UniqueKey& other) { return other.doubt != Doubt::none && contested(other.name); };
  const bool reserved = base == "primary";
  if (!reserved && (std::ranges::any_of(schema.index_names, contested) || std::ranges::any_of(schema.keys, doubtful))) {
    key.name = base;
    key.doubt = Doubt::name;
    return;
  }
  key.name = base;
  for (int number = 2; key.is_primary() || std::ranges::count(schema.keys, key.name, &UniqueKey::name) > 0; ++number) {
    key.name = base + '_' + std::to_string(number);
  }
}

void add_key(const TableEdit::Key& added, const Slots& slots, TableSchema& schema) {
  UniqueKey key{.name = added.name, .is_inline = added.is_inline};
  for (const TableEdit::Part& part : added.parts) {
    key.parts.push_back(key_part(slots, must_find(slots, part.column, &Slot::name), part.prefix));
  }
  if (key.name.empty()) choose_name(key, added.parts.front().column, schema);
  schema.keys.push_back(std::move(key));
}

void settle_keys(TableSchema& schema) {
  for (const UniqueKey& key : schema.keys) {
    if (!key.is_primary()) continue;
    for (const KeyPart& part : key.parts) schema.columns[part.column].nullable = false;
  }
  // Keys of one rank keep their order.
  std::multimap<std::tuple<bool, bool, bool>, UniqueKey> ranked;
  for (UniqueKey& key : std::exchange(schema.keys, {})) {
    const auto nullable = [&](const KeyPart& part) { return schema.columns[part.column].nullable; };
    const auto partial = [](const KeyPart& part) { return part.prefix != 0; };
    const std::tuple rank(std::ranges::any_of(key.parts, nullable), !key.is_primary(),
                          std::ranges::any_of(key.parts, partial));
    ranked.emplace(rank, std::move(key));
  }
  for (auto& [rank, key] : ranked) schema.keys.push_back(std::move(key));
}

bool may_have_generated_key(const TableSchema& schema) {
  const UniqueKey* key = schema.row_key();
  return key != nullptr && key->is_primary() && key->parts == std::vector<KeyPart>(1) &&
         base::lower_case(schema.columns[0].name) == kGeneratedKey && schema.columns[0].length == 8;
}

// The server keeps its own key in front, even of a column that is put FIRST.
void place_generated_key(const TableSchema& old, const TableEdit& edit, Slots& slots) {
  const auto key = std::ranges::find(slots, kGeneratedKey, &Slot::source);
  if (!may_have_generated_key(old) || key == slots.begin() || key == slots.end()) return;
  if (!old.has_generated_key || edit.doubts_generated_key || key->definition != nullptr) throw Unreadable();
  std::rotate(slots.begin(), key, key + 1);
}

std::string collation_of(const TableEdit::Definition& definition, const TableEdit& edit,
                         const std::string& table_charset) {
  const bool inherits = definition.charset.empty() || (edit.converts_text && definition.charset != "binary");
  std::string collation = inherits ? table_charset : definition.charset;
  if (!definition.sorts_by_bytes || collation.empty() || collation == "binary") return collation;
  return collation.substr(0, collation.find('_')) + "_bin";
}

void settle_labels(Slot& slot, const TableEdit& edit, const std::string& table_charset) {
  if (slot.definition == nullptr) {
    if (edit.converts_text) convert_labels(table_charset, slot.column);
  } else if (!slot.definition->literals.empty()) {
    declare_labels(slot.definition->literals, collation_of(*slot.definition, edit, table_charset), slot.column);
  }
}

void settle_charset(Slot& slot, const TableEdit& edit, const std::string& table_charset) {
  std::string& charset = slot.column.charset;
  if (slot.definition != nullptr) {
    charset = collation_of(*slot.definition, edit, table_charset);
  } else if (edit.converts_text && charset != "binary" && slot.column.declared) {
    charset = table_charset;
  }
  if (const auto known = Charset::named(charset)) charset = known->collation_name();
}

void settle_column(Slot& slot, const TableEdit& edit, const std::string& table_charset) {
  SchemaColumn& column = slot.column;
  if (column.has_labels()) settle_labels(slot, edit, table_charset);
  if (column.is_string()) settle_charset(slot, edit, table_charset);
  if (!column.declared) return;
  if (const auto altered = edit.defaults.find(slot.source); altered != edit.defaults.end()) {
    column.declared->default_value = settle_default(altered->second, column);
  } else if (slot.definition != nullptr) {
    column.declared->default_value = settle_default(slot.definition->default_literal, column);
  }
}

// The first TIMESTAMP of the table gets the current time, and another that is being defined gets zero.
void add_implicit_defaults(const Slots& slots, TableSchema& schema) {
  bool is_first = true;
  for (size_t i = 0; i < slots.size(); ++i) {
    SchemaColumn& column = schema.columns[i];
    const TableEdit::Definition* definition = slots[i].definition;
    if (column.type != ColumnType::timestamp) continue;
    const bool gets_now = std::exchange(is_first, false) && (definition == nullptr || !definition->has_on_update);
    if (column.nullable || !column.declared || column.declared->default_value) continue;
    if (definition == nullptr ? !gets_now : definition->is_generated) continue;
    using Kind = DefaultLiteral::Kind;
    column.declared->default_value = settle_default({gets_now ? Kind::current_time : Kind::number, "0"}, column);
  }
}

TableSchema apply_edit(const TableSchema& old, const TableEdit& edit) {
  Slots slots = kept_columns(old, edit);
  for (const TableEdit::Definition& definition : edit.definitions) place(definition, slots);
  place_generated_key(old, edit, slots);

  TableSchema schema{{}, kept_keys(old, edit), old.index_names, edit.charset.value_or(old.charset)};
  schema.index_names.insert(edit.index_names.begin(), edit.index_names.end());
  for (UniqueKey& key : schema.keys) move_parts(key, old, slots);
  std::erase_if(schema.keys, [](const UniqueKey& key) { return key.parts.empty(); });
  for (const TableEdit::Key& key : edit.added_keys) add_key(key, slots, schema);

  std::set<std::string> names;
  for (Slot& slot : slots) {
    if (!names.insert(slot.name).second) throw Unreadable();
    settle_column(slot, edit, schema.charset);
    schema.columns.push_back(std::move(slot.column));
  }
  settle_keys(schema);
  if (edit.has_implicit_timestamps) add_implicit_defaults(slots, schema);
  if (may_have_generated_key(schema) && !edit.doubts_generated_key) {
    const TableEdit::Definition* first = slots.front().definition;
    schema.has_generated_key = first == nullptr ? old.has_generated_key : old.is_outline() && first->looks_generated;
  }
  return schema;
}

// Returns false if the added key cannot be told from the others.
bool remove_added_key(const TableEdit::Key& added, TableSchema& schema) {
  const auto is_it = [&](const UniqueKey& key) {
    const auto name_of = [&](const KeyPart& part) { return base::lower_case(schema.columns[part.column].name); };
    return added.name.empty()
               ? !key.is_primary() && std::ranges::equal(key.parts, added.parts, {}, name_of, &TableEdit::Part::column)
               : key.name == added.name;
  };
  // A primary key makes its columns NOT NULL, and hides whether they were.
  return added.name != "primary" && std::erase_if(schema.keys, is_it) == 1;
}

// Returns false if the column is missing, or is part of a key.
bool remove_added_column(const std::string& name, TableSchema& schema) {
  const auto found = std::ranges::find(schema.columns, name, &SchemaColumn::name);
  if (found == schema.columns.end()) return false;
  const size_t index = found - schema.columns.begin();
  schema.columns.erase(found);
  for (UniqueKey& key : schema.keys) {
    for (KeyPart& part : key.parts) {
      if (part.column == index) return false;
      if (part.column > index) --part.column;
    }
  }
  return true;
}

}  // namespace

bool TableEdit::changes_schema() const {
  return !definitions.empty() || !dropped_columns.empty() || !renamed_columns.empty() || !added_keys.empty() ||
         !dropped_indexes.empty() || !renamed_indexes.empty() || charset || unreadable;
}

void drop_idle_clauses(const TableSchema& schema, TableEdit& edit) {
  if (!edit.has_conditions) return;
  const auto is_missing = [&](const std::string& name) { return !schema.has_column(name); };
  std::erase_if(edit.dropped_columns, is_missing);
  for (TableEdit::Renames* renames : {&edit.renamed_columns, &edit.all_column_renames})
    std::erase_if(*renames, [&](const auto& rename) { return is_missing(rename.first); });
  const size_t idle = std::erase_if(edit.definitions, [&](const TableEdit::Definition& definition) {
    return definition.is_conditional &&
           (definition.replaces.empty() ? !is_missing(definition.column.name) : is_missing(definition.replaces));
  });
  // A key may have been part of an idle clause.
  edit.unreadable |= idle > 0 && !edit.added_keys.empty();
}

SchemaPtr edited(const TableSchema& schema, const TableEdit& edit) {
  if (edit.unreadable) return nullptr;
  try {
    auto result = std::make_shared<const TableSchema>(apply_edit(schema, edit));
    const UniqueKey* key = result->row_key();
    return key != nullptr && key->doubt == Doubt::existence ? nullptr : result;
  } catch (const Unreadable&) {
    return nullptr;
  }
}

SchemaPtr before_edit(const TableSchema& schema, const TableEdit& edit) {
  if (edit.unreadable || edit.has_conditions || !edit.dropped_columns.empty() || !edit.renamed_columns.empty())
    return nullptr;
  TableSchema old = schema;
  for (const TableEdit::Key& key : edit.added_keys) {
    if (!remove_added_key(key, old)) return nullptr;
  }
  for (const TableEdit::Definition& definition : edit.definitions) {
    if (!definition.replaces.empty() || !remove_added_column(definition.column.name, old)) return nullptr;
  }
  // These can change which unique key stands in, which does not matter beside a primary key.
  if (!edit.dropped_indexes.empty() || !edit.renamed_indexes.empty() || (edit.converts_text && !old.keys.empty())) {
    if (std::ranges::none_of(old.keys, &UniqueKey::is_primary)) return nullptr;
    for (UniqueKey& key : old.keys) {
      if (!key.is_primary()) key.doubt = Doubt::existence;
    }
  }
  if (edit.converts_text && std::ranges::any_of(old.columns, &SchemaColumn::has_labels)) return nullptr;
  for (SchemaColumn& column : old.columns) {
    if (edit.converts_text && column.charset != "binary") column.charset.clear();
  }
  if (edit.charset) old.charset.clear();
  return old.is_outline() ? nullptr : std::make_shared<const TableSchema>(std::move(old));
}

}  // namespace binlog

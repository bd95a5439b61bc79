#include "connector/rules/event_encoders.h"

#include <algorithm>

#include "connector/encoding/expand.h"
#include "connector/encoding/record_nodes.h"

namespace connector {
namespace {

Node key_node(const RuleTable& table, const std::optional<RecordField>& key) {
  if (key) return record_node(*key, {table.rule().encoding, table.declared()}, "");
  return typed_node("", ConnectType::Kind::string, false, Node::Key());
}

}  // namespace

EventEncoders::EventEncoders(const RuleTable& table, RecordField body, const std::optional<RecordField>& key,
                             std::vector<IncludeSlot> slots)
    : table_(table),
      record_(std::move(body)),
      slots_(std::move(slots)),
      key_(key_node(table, key), table.rule().encoding.key, Encoder::Part::key, table.rule().encoding),
      expansion_(table.rule().encoding.quirks) {
  if (table.rule().includes.empty()) body_for({});
}

sinks::Payload EventEncoders::key(const Subject& subject, std::string_view text, std::string_view topic,
                                  std::string& out) {
  return key_.encode({.subject = subject, .key = text}, topic, out);
}

sinks::Payload EventEncoders::body(const Subject& subject, std::span<const CompiledInclude> includes,
                                   std::string_view topic, std::string& out) {
  const RuleConfig& rule = table_.rule();
  if (rule.fields) return body_for(includes).encode({subject}, topic, out);
  const binlog::Value payload = subject.row.value(std::get<RecordField::Column>(record_.source).index, scratch_);
  const auto* json = std::get_if<binlog::Json>(&payload);
  const auto* text = std::get_if<binlog::Text>(&payload);
  const bool is_empty = std::holds_alternative<binlog::Null>(payload) ||
                        (text != nullptr && text->utf8.find_first_not_of(" \t\r\n") == std::string_view::npos);
  if (is_empty && rule.tombstone) return {};
  out.clear();
  if (rule.encoding.expands_payload && (json != nullptr || text != nullptr) &&
      append_expanded(out, json != nullptr ? json->text : text->utf8, expansion_))
    return {sinks::Content::json, out};
  return body_for(includes).encode({subject}, topic, out);
}

void EventEncoders::list_schemas(std::span<const CompiledInclude> includes, std::string_view topic, bool has_key,
                                 std::vector<SubjectSchema>& schemas) {
  if (has_key) key_.list_schema(topic, schemas);
  body_for(includes).list_schema(topic, schemas);
}

// The body's types follow those of the included tables.
Encoder& EventEncoders::body_for(std::span<const CompiledInclude> includes) {
  if (body_ && std::ranges::equal(includes, included_, {}, &CompiledInclude::compiled_for)) return *body_;
  const RuleConfig& rule = table_.rule();
  const auto slot_node = [&](size_t slot, const std::string& schema_name) {
    const CompiledInclude& include = includes[slots_[slot].include];
    const Include& config = include.config();
    // Once both tables are gone, nothing tells the types, and there are no rows.
    Node record = !include.compiled_for()
                      ? typed_node("", ConnectType::Kind::string, true)
                      : record_node(include.record_of(slot),
                                    {rule.encoding, table_.other(*include.compiled_for()).declared()}, schema_name);
    return included_node(std::move(record), slots_[slot].include, config.one, !config.required);
  };
  const std::string name =
      table_.naming().config->name + '.' + (rule.type.columns.empty() ? rule.type.written : "Value");
  body_.emplace(record_node(record_, {rule.encoding, table_.declared(), slot_node}, name), rule.encoding.value,
                Encoder::Part::value, rule.encoding);
  included_.clear();
  std::ranges::transform(includes, std::back_inserter(included_), &CompiledInclude::compiled_for);
  return *body_;
}

}  // namespace connector

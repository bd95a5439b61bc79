#include "connector/rules/event_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.h"
#include "base/error.h"
#include "connector/format/columns.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

std::string_view present(std::optional<std::string_view> text, std::string_view what) {
  if (!text) throw Unsendable(fmt::format("its `{}` is made from a column that is NULL", what));
  return *text;
}

std::string_view filled(std::optional<std::string_view> text, std::string_view what, size_t prefix_size = 0) {
  if (present(text, what).size() <= prefix_size) throw Unsendable(fmt::format("its `{}` is empty", what));
  return *text;
}

// What an outbox has by default, if its table has Debezium's column for it.
std::optional<CompiledTemplate> outbox_default(const char* column, const RuleConfig& rule, const Scope& scope) {
  if (rule.kind != RuleConfig::Kind::outbox || !scope.table.find(column)) return std::nullopt;
  return CompiledTemplate::of_text(compile_column({column, rule.origin}, false, scope));
}

CompiledTemplate text_template(const Template& text, const Scope& scope, std::string_view prefix = {}) {
  CompiledTemplate compiled = CompiledTemplate::of_template(text, scope, prefix);
  if (!compiled.is_binary()) return compiled;
  throw base::ConfigError(
      fmt::format("{}: int32 and int64 give bytes, which only `key` can hold", text.columns[0].origin),
      "remove the conversion");
}

}  // namespace

EventBuilder::EventBuilder(const Config& config, const BoundRule& bound, const std::shared_ptr<const Aliases>& aliases,
                           bool fold_case)
    : rule_(*bound.config), sink_(*config.sink.driver), prefix_size_(config.topic_prefix.size()) {
  const RuleConfig& rule = rule_;
  const binlog::TableDef& table = *bound.table;
  const auto& [database, name] = table.name;
  rule_hash_ = salted(hash_names({database, name, rule.type.written, rule.topic.written}), bound.salts.twin);
  type_hash_ = salted(salted(hash_names({database, name, rule.type.written}), bound.salts.twin), bound.salts.name);
  std::vector<IncludeSlot> slots;
  const std::vector<size_t> excluded = excluded_columns(rule, table, *aliases, fold_case);
  const Scope scope{table, config.source.time_zone, excluded, rule.includes, &slots};
  type_ = text_template(rule.type, scope);
  topic_ = text_template(rule.topic, scope, config.topic_prefix);
  exchange_ = text_template(rule.exchange, scope);
  if (rule.fields) {
    fields_ = CompiledTemplate::of_json(compile_fields(*rule.fields, scope));
  } else {
    payload_column_ = find_column(table, rule.payload);
  }
  if (!rule.key) key_ = outbox_default("aggregateid", rule, scope);
  if (!rule.key && !key_ && !table.key.empty()) key_ = CompiledTemplate::of_key(table);
  if (rule.key && !rule.key->written.empty()) key_ = CompiledTemplate::of_template(*rule.key, scope);
  id_ = rule.id ? text_template(*rule.id, scope) : outbox_default("id", rule, scope);
  for (const auto& [header, value] : rule.headers) headers_.emplace_back(header, text_template(value, scope));
  for (size_t index = 0; index < rule.includes.size(); ++index)
    includes_.emplace_back(config, rule, index, table, slots, aliases, fold_case);
  included_texts_.resize(slots.size());
}

MessageId EventBuilder::id_of_row(const binlog::Row& row, RenderContext::Buffers& buffers) const {
  buffers.id.clear();
  append_identity(buffers.id, row, buffers.scratch);
  return {type_hash_, base::hash_bytes(buffers.id), 0, IdPart::scan};
}

void EventBuilder::build(const Occasion& occasion, std::span<const IncludedRows> included, RenderContext& context) {
  ASSERT_HOLDS(included.size() == includes_.size());
  for (size_t i = 0; i < includes_.size(); ++i) includes_[i].fill(included[i], included_texts_);
  const binlog::Row& row = occasion.row();
  RenderContext::Buffers& buffers = context.buffers();
  const IdPart part = occasion.cause == Cause::log ? IdPart::message : IdPart::scan;
  const MessageId hashed_id = has_transaction(occasion.cause) && rule_.resends.empty()
                                  ? MessageId(rule_hash_, context.transaction_hash(), occasion.ordinal, part)
                                  : id_of_row(row, buffers);
  sinks::Message message;
  message.id = id_ ? filled(fill(*id_, row, buffers.id, buffers), "id") : hashed_id.text();
  message.topic = topic(row, buffers);
  if (sink_.routes_by_exchange) message.exchange = present(fill(exchange_, row, buffers.exchange, buffers), "exchange");
  if (const auto key = key_ ? fill(*key_, row, buffers.key, buffers) : std::nullopt) {
    message.key = {key_->is_binary() ? sinks::Content::binary : sinks::Content::text, *key};
  }
  message.body = fields_ ? sinks::Payload{sinks::Content::json, *fill(*fields_, row, buffers.body, buffers)}
                         : payload(row, buffers.body);
  collect_headers(row, context);
  message.headers = buffers.headers;
  context.add(message);
}

std::string_view EventBuilder::topic(const binlog::Row& row, RenderContext::Buffers& buffers) const {
  const auto text = fill(topic_, row, buffers.topic, buffers);
  if (rule_.topic.columns.empty() || sink_.routes_by_exchange) return present(text, "topic");
  // A file is held to Kafka's names too, so that trying a config on one finds what would stop the other.
  if (!sinks::is_legal_topic(filled(text, "topic", prefix_size_))) {
    throw Unsendable("its `topic` is not a legal name: that has at most 249 of a-z, A-Z, 0-9 and . _ -");
  }
  return *text;
}

sinks::Payload EventBuilder::payload(const binlog::Row& row, std::string& buffer) const {
  using sinks::Content;
  const binlog::Value value = row.value(payload_column_, buffer);
  if (row.is_null(payload_column_)) return {rule_.tombstone ? Content::none : Content::text, ""};
  if (const auto* json = std::get_if<binlog::Json>(&value)) return {Content::json, json->text};

  sinks::Payload body;
  if (const auto* bytes = std::get_if<binlog::Bytes>(&value)) {
    body = {Content::binary, bytes->data};
  } else if (const auto* text = std::get_if<binlog::Text>(&value)) {
    body = {Content::text, text->utf8};
  } else {
    std::string written;
    append_text(written, value);
    body = {Content::text, buffer = std::move(written)};
  }
  // Brokers take the bytes whatever they are; a line nests them if it can.
  if (sink_.nests_json && is_json(body.bytes)) body.content = Content::json;
  return body;
}

void EventBuilder::collect_headers(const binlog::Row& row, RenderContext& context) const {
  RenderContext::Buffers& buffers = context.buffers();
  if (buffers.header_values.size() <= headers_.size()) buffers.header_values.resize(headers_.size() + 1);
  auto value = buffers.header_values.begin();
  buffers.headers.assign(1, {"type", filled(fill(type_, row, *value++, buffers), "type")});
  for (const sinks::Header& header : context.event_headers()) buffers.headers.push_back(header);
  for (const auto& [name, compiled] : headers_) {
    if (const auto text = fill(compiled, row, *value++, buffers)) buffers.headers.push_back({name, *text});
  }
}

}  // namespace connector

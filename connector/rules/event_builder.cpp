#include "connector/rules/event_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "connector/expression/columns.h"
#include "connector/format/value_text.h"
#include "connector/rules/row_fault.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

using Sink = sinks::Options::Kind;

std::string_view present(std::optional<std::string_view> text, std::string_view what) {
  if (!text) throw RowFault(fmt::format("its `{}` is made from a column that is NULL", what));
  return *text;
}

std::string_view filled(std::optional<std::string_view> text, std::string_view what, size_t prefix_size = 0) {
  if (present(text, what).size() <= prefix_size) throw RowFault(fmt::format("its `{}` is empty", what));
  return *text;
}

// What an outbox has by default, if its table has Debezium's column for it.
std::optional<CompiledTemplate> outbox_default(const char* column, const RuleConfig& rule, const Scope& scope) {
  if (rule.kind != RuleConfig::Kind::outbox || !scope.table.find(column)) return std::nullopt;
  return CompiledTemplate::of_column({column, rule.origin}, false, scope);
}

CompiledTemplate text_stencil(const Template& text, const Scope& scope, std::string_view prefix = {}) {
  CompiledTemplate stencil = CompiledTemplate::of_template(text, scope, prefix);
  if (!stencil.is_binary()) return stencil;
  throw base::ConfigError(
      fmt::format("{}: int32 and int64 give bytes, which only `key` can hold", text.columns[0].origin),
      "remove the conversion");
}

}  // namespace

EventBuilder::EventBuilder(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
                           std::span<const size_t> excluded, bool fold_case)
    : rule_(rule),
      sink_(config.sink.kind),
      rule_hash_(hash_names({table.name.database, table.name.table, rule.type.written, rule.topic.written})),
      type_hash_(hash_names({table.name.database, table.name.table, rule.type.written})),
      prefix_size_(config.topic_prefix.size()) {
  for (const Include& include : rule.includes) inclusions_.emplace_back(config, rule, include, table, fold_case);
  const Scope scope{table, config.source.time_zone, excluded, &inclusions_};
  type_ = text_stencil(rule.type, scope);
  topic_ = text_stencil(rule.topic, scope, config.topic_prefix);
  exchange_ = text_stencil(rule.exchange, scope);
  if (rule.fields) {
    fields_ = CompiledTemplate::of_fields(*rule.fields, scope);
  } else {
    payload_column_ = find_column(table, rule.payload);
  }
  if (!rule.key) key_ = outbox_default("aggregateid", rule, scope);
  if (!rule.key && !key_ && !table.key.empty()) key_ = CompiledTemplate::of_key(table);
  if (rule.key && !rule.key->written.empty()) key_ = CompiledTemplate::of_template(*rule.key, scope);
  id_ = rule.id ? text_stencil(*rule.id, scope) : outbox_default("id", rule, scope);
  for (const auto& [name, value] : rule.headers) headers_.emplace_back(name, text_stencil(value, scope));
}

void EventBuilder::write(const binlog::Change& change, uint64_t ordinal, RenderContext& writer) {
  send(change,
       rule_.resends.empty() ? MessageId(rule_hash_, writer.transaction_hash(), ordinal, IdPart::message)
                             : id_of_row(change.after ? change.after : change.before, writer.buffers()),
       writer);
}

void EventBuilder::write_scanned(const binlog::Row& row, RenderContext& writer) {
  send({.after = row}, id_of_row(row, writer.buffers()), writer);
}

MessageId EventBuilder::id_of_row(const binlog::Row& row, RenderContext::Buffers& buffers) const {
  buffers.id.clear();
  append_identity(buffers.id, row, buffers.scratch);
  return {type_hash_, base::hash_bytes(buffers.id), 0, IdPart::scan};
}

void EventBuilder::send(const binlog::Change& change, const MessageId& hashed_id, RenderContext& writer) {
  for (CompiledInclude& inclusion : inclusions_) inclusion.load(change, writer.relatives());
  const binlog::Row& row = change.after ? change.after : change.before;
  RenderContext::Buffers& buffers = writer.buffers();
  sinks::Message message;
  message.id = id_ ? filled(id_->fill(row, buffers.id, buffers.scratch), "id") : hashed_id.text();
  message.topic = topic(row, buffers);
  if (sink_ == Sink::amqp)
    message.exchange = present(exchange_.fill(row, buffers.exchange, buffers.scratch), "exchange");
  if (const auto key = key_ ? key_->fill(row, buffers.key, buffers.scratch) : std::nullopt) {
    message.key = {key_->is_binary() ? sinks::Content::binary : sinks::Content::text, *key};
  }
  message.body = fields_ ? sinks::Payload{sinks::Content::json, *fields_->fill(row, buffers.body, buffers.scratch)}
                         : payload(row, buffers.body);
  collect_headers(row, writer);
  message.headers = buffers.headers;
  writer.add(message);
}

std::string_view EventBuilder::topic(const binlog::Row& row, RenderContext::Buffers& buffers) const {
  const auto text = topic_.fill(row, buffers.topic, buffers.scratch);
  if (rule_.topic.columns.empty() || sink_ == Sink::amqp) return present(text, "topic");
  // A file is held to Kafka's names too, so that trying a config on one finds what would stop the other.
  if (!sinks::is_legal_topic(filled(text, "topic", prefix_size_))) {
    throw RowFault("its `topic` is not a legal name: that has at most 249 of a-z, A-Z, 0-9 and . _ -");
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
  if ((sink_ == Sink::file || sink_ == Sink::standard_output) && is_json(body.bytes)) body.content = Content::json;
  return body;
}

void EventBuilder::collect_headers(const binlog::Row& row, RenderContext& writer) const {
  RenderContext::Buffers& buffers = writer.buffers();
  if (buffers.header_values.size() <= headers_.size()) buffers.header_values.resize(headers_.size() + 1);
  auto value = buffers.header_values.begin();
  buffers.headers.assign(1, {"type", filled(type_.fill(row, *value++, buffers.scratch), "type")});
  for (const sinks::Header& header : writer.event_headers()) buffers.headers.push_back(header);
  for (const auto& [name, stencil] : headers_) {
    if (const auto text = stencil.fill(row, *value++, buffers.scratch)) buffers.headers.push_back({name, *text});
  }
}

}  // namespace connector

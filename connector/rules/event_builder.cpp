#include "connector/rules/event_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.h"
#include "base/error.h"
#include "connector/format/columns.h"
#include "connector/format/unsendable.h"
#include "connector/format/value_text.h"
#include "connector/rules/context_headers.h"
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
std::optional<CompiledTemplate> outbox_default(const char* name, const Scope& scope) {
  const ColumnName column{name, scope.table.rule().origin};
  if (scope.table.rule().kind != RuleConfig::Kind::outbox || !scope.table.try_find(column)) return std::nullopt;
  return CompiledTemplate::of_text(compile_value(column, false, scope));
}

// The one column that is all of the key, which then has that column's type.
std::optional<RecordField> key_column(const RuleTable& table) {
  const RuleConfig& rule = table.rule();
  std::optional<size_t> column;
  if (!rule.key && rule.kind == RuleConfig::Kind::outbox) column = table.try_find({"aggregateid", rule.origin});
  if (!rule.key && !column && table.definition().key.size() == 1) column = table.definition().key.front();
  if (rule.key && rule.key->literals == std::vector<std::string>(2) &&
      rule.key->columns.front().conversion.kind == Conversion::Kind::none)
    column = table.try_find(rule.key->columns.front());
  return column ? std::optional(RecordField{.source = RecordField::Column{*column}}) : std::nullopt;
}

std::string_view op_of(const Occasion& occasion) {
  if (occasion.cause != Cause::log) return occasion.cause == Cause::resend ? "resend" : "snapshot";
  return !occasion.change.before ? "insert" : occasion.change.after ? "update" : "delete";
}

CompiledTemplate text_template(const Template& text, const Scope& scope, std::string_view prefix = {}) {
  CompiledTemplate compiled = compile_template(text, scope, prefix);
  if (!compiled.is_binary()) return compiled;
  throw base::ConfigError(
      fmt::format("{}: int32 and int64 give bytes, which only `key` can hold", text.columns[0].origin),
      "remove the conversion");
}

}  // namespace

EventBuilder::EventBuilder(const RuleTable& table, const IdSalts& salts)
    : rule_(table.rule()),
      sink_(*table.naming().config->sink.driver),
      secret_(salts.secret),
      prefix_size_(table.naming().config->topic_prefix.size()) {
  const RuleConfig& rule = rule_;
  const binlog::TableDef& definition = table.definition();
  const auto& [database, name] = definition.name;
  rule_hash_ = salted(hash_names({database, name, rule.type.written, rule.topic.written}), salts.twin);
  type_hash_ = salted(salted(hash_names({database, name, rule.type.written}), salts.twin), salts.name);
  IncludeUses uses;
  const std::vector<size_t> excluded = table.hidden_columns();
  const Scope scope{table, Place::message, excluded, &uses};
  type_ = text_template(rule.type, scope.at(Place::type));
  topic_ = text_template(rule.topic, scope, table.naming().config->topic_prefix);
  exchange_ = text_template(rule.exchange, scope);
  if (!rule.fields) payload_column_ = table.find(rule.payload);
  RecordField record =
      rule.fields ? compile_fields(*rule.fields, scope) : RecordField{.source = RecordField::Column{payload_column_}};
  if (rule.fields && !rule.encoding.debezium) fields_ = CompiledTemplate::of_json(record);
  if (!rule.key) key_ = outbox_default("aggregateid", scope);
  if (!rule.key && !key_ && !definition.key.empty()) key_ = CompiledTemplate::of_key(definition);
  if (rule.key && !rule.key->written.empty()) key_ = compile_template(*rule.key, scope);
  id_ = rule.id ? text_template(*rule.id, scope.at(Place::id)) : outbox_default("id", scope);
  for (const auto& [header, value] : rule.headers) headers_.emplace_back(header, text_template(value, scope));
  for (size_t index = 0; index < rule.includes.size(); ++index) includes_.emplace_back(table, index, uses);
  included_texts_.resize(uses.slots.size());
  fixed_headers_ = context_headers(*table.naming().config, rule);
  if (rule.encoding.debezium)
    encoders_ = std::make_unique<EventEncoders>(table, std::move(record), key_column(table), uses.slots);
}

MessageId EventBuilder::id_of_row(const binlog::Row& row, RenderContext::Buffers& buffers) const {
  buffers.id.clear();
  append_identity(buffers.id, row, buffers.scratch);
  return {type_hash_, hash_row(buffers.id, secret_), 0, IdPart::scan};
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
  Subject subject{.row = row,
                  .old = occasion.change.before,
                  .included = included,
                  .included_texts = included_texts_,
                  .op = op_of(occasion),
                  .position = context.position(),
                  .committed_at = context.commit().time()};
  const auto fill = [&](const CompiledTemplate& text, std::string& out) {
    return text.fill(subject, out, buffers.scratch);
  };
  subject.type = filled(fill(type_, buffers.type), "type");
  subject.id = id_ ? filled(fill(*id_, buffers.id), "id") : hashed_id.text();

  sinks::Message message{.id = subject.id, .topic = topic(subject, buffers)};
  if (sink_.routes_by_exchange) message.exchange = present(fill(exchange_, buffers.exchange), "exchange");
  if (const auto text = key_ ? fill(*key_, buffers.key) : std::nullopt)
    message.key = {key_->is_binary() ? sinks::Content::binary : sinks::Content::text, *text};
  collect_headers(subject, context);
  message.headers = buffers.headers;
  // A replay's key is typed as text, whatever its encoding.
  if (context.replay() && !context.replay()->passes(message)) return;
  if (encoders_ && message.key.content != sinks::Content::none && rule_.encoding.key != Encoding::string)
    message.key = encoders_->key(subject, message.key.bytes, message.topic, buffers.other_key);
  message.body = encoders_ ? encoders_->body(subject, includes_, message.topic, buffers.body)
                 : fields_ ? sinks::Payload{sinks::Content::json, *fill(*fields_, buffers.body)}
                           : payload(row, buffers.body);
  context.add_unfiltered(message);
}

std::vector<SubjectSchema> EventBuilder::schemas() {
  std::vector<SubjectSchema> schemas;
  std::string topic;
  if (encoders_ && rule_.topic.columns.empty())
    encoders_->list_schemas(includes_, *topic_.fill({}, topic, topic), key_.has_value(), schemas);
  return schemas;
}

std::string_view EventBuilder::topic(const Subject& subject, RenderContext::Buffers& buffers) const {
  const auto text = topic_.fill(subject, buffers.topic, buffers.scratch);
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

void EventBuilder::collect_headers(const Subject& subject, RenderContext& context) const {
  RenderContext::Buffers& buffers = context.buffers();
  if (buffers.header_values.size() < headers_.size()) buffers.header_values.resize(headers_.size());
  auto value = buffers.header_values.begin();
  buffers.headers.assign(1, {"type", subject.type});
  for (const sinks::Header& header : context.event_headers()) buffers.headers.push_back(header);
  for (const auto& [name, fixed] : fixed_headers_) buffers.headers.push_back({name, fixed});
  for (const auto& [name, compiled] : headers_) {
    if (const auto text = compiled.fill(subject, *value++, buffers.scratch)) buffers.headers.push_back({name, *text});
  }
}

}  // namespace connector

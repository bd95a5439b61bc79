#include "connector/rules/change_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "connector/encoding/envelope.h"
#include "connector/encoding/java.h"
#include "connector/encoding/record_nodes.h"
#include "connector/encoding/string_writer.h"
#include "connector/format/columns.h"
#include "connector/rules/context_headers.h"

namespace connector {
namespace {

ChangeFacts facts_of(ChangeOp op, const binlog::Change& change, RenderContext& context) {
  return {op, context.commit(), context.change_source(), change.log_offset, change.row_in_event, context.now_ns()};
}

}  // namespace

std::vector<size_t> change_key_columns(const RuleTable& table) {
  const binlog::TableDef definition = table.declared();
  std::vector<size_t> columns;
  for (const ColumnRegex& each : table.rule().transforms.keys) {
    for (size_t column = 0; column < definition.columns.size(); ++column) {
      const bool is_new = std::ranges::count(columns, column) == 0;
      if (is_new && table.matches({&each, 1}, column)) columns.push_back(column);
    }
  }
  if (!columns.empty()) return columns;
  return table.rule().encoding.quirks ? definition.loose_key : definition.key;
}

ChangeBuilder::ChangeBuilder(const RuleTable& table, const RecordField& row)
    : rule_(table.rule()), key_columns_(change_key_columns(table)) {
  const Config& config = *table.naming().config;
  const binlog::TableDef definition = table.declared();
  const ChangeTopic topic = change_topic(config, rule_, definition.name, table.naming().fold_case);
  topic_ = topic.name;
  if (config.sink.driver->routes_by_exchange) exchange_ = rule_.exchange.literals.front();
  rule_hash_ = hash_names({definition.name.database, definition.name.table, "", config.name});
  fixed_headers_ = context_headers(config, rule_);
  for (const RecordField& member : std::get<RecordField::Members>(row.source)) {
    if (const auto* column = std::get_if<RecordField::Column>(&member.source)) hashed_.push_back(column->index);
  }
  // Debezium sends a key whole, even if the value hides a part of it.
  for (const size_t column : key_columns_) {
    if (rule_.encoding.quirks && std::ranges::count(hashed_, column) == 0) hashed_.push_back(column);
  }
  require_shown_key(table);
  try {
    if (!key_columns_.empty()) compile_key(definition, topic);
    compile_value(table, record_node(row, {rule_.encoding, definition}, topic.row_schema + ".Value"), topic);
  } catch (const base::ConfigError& error) {
    const bool has_line = std::string_view(error.what()).starts_with(rule_.origin.substr(0, rule_.origin.rfind(':')));
    throw base::ConfigError(has_line ? error.what() : rule_.origin + ": " + error.what(), error.fix());
  }
}

// The table's own key is in ids and dead letters.
void ChangeBuilder::require_shown_key(const RuleTable& table) const {
  const binlog::TableDef& definition = table.definition();
  for (const std::vector<size_t>& key : {definition.key, key_columns_}) {
    for (const size_t column : key) {
      if (std::ranges::count(hashed_, column) > 0) continue;
      const bool is_unlisted = !rule_.column_lists.empty() && std::ranges::count(table.hidden_columns(), column) == 0;
      base::ConfigError error(fmt::format("{}: {}.{} cannot be {}: it is part of the key, which every message carries",
                                          rule_.origin, definition.name.text(), definition.columns[column].name,
                                          is_unlisted ? "left out of `columns`" : "excluded or replaced"),
                              is_unlisted
                                  ? "add it to the list"
                                  : "exclude the whole table, or send it with an [[event]] that has another `key`");
      error.lacks_column = is_unlisted;
      throw base::ConfigError(error);
    }
  }
}

void ChangeBuilder::compile_key(const binlog::TableDef& table, const ChangeTopic& topic) {
  const EncodingConfig& encoding = rule_.encoding;
  Node key = record_node(compile_row(table, key_columns_), {encoding, table}, topic.key_schema + ".Key");
  json_key_.emplace(key, Encoding::json, Encoder::Part::key, encoding);
  for (const auto& [name, value] : topic.key_fields)
    key.children.push_back(typed_node(name, ConnectType::Kind::string, false, OwnedDatum(binlog::Text{value})));
  key_.emplace(std::move(key), encoding.key, Encoder::Part::key, encoding);
}

void ChangeBuilder::compile_value(const RuleTable& table, Node row, const ChangeTopic& topic) {
  const EncodingConfig& encoding = rule_.encoding;
  Node envelope = envelope_node(row, adjusted_name(topic.envelope_schema + ".Envelope", encoding.schema_names, true),
                                table.naming().config->name, table.definition().name);
  const std::optional<Flatten>& flatten = rule_.transforms.flatten;
  if (flatten) header_nodes_ = added_nodes(envelope, flatten->headers);
  if (flatten) null_value_.emplace(envelope.children.at(1), encoding.value, Encoder::Part::value, encoding);
  value_.emplace(flatten ? flattened_node(std::move(row), envelope, *flatten) : std::move(envelope), encoding.value,
                 Encoder::Part::value, encoding);
}

std::vector<SubjectSchema> ChangeBuilder::schemas() {
  std::vector<SubjectSchema> schemas;
  if (key_) key_->list_schema(topic_, schemas);
  value_->list_schema(topic_, schemas);
  return schemas;
}

void ChangeBuilder::build(const Occasion& occasion, std::span<const IncludedRows> /*included*/,
                          RenderContext& context) {
  occasion.cause == Cause::log ? build_logged(occasion.change, occasion.ordinal, context)
                               : build_scanned(occasion.row(), occasion.ordinal, context);
}

void ChangeBuilder::build_logged(const binlog::Change& change, uint64_t ordinal, RenderContext& context) {
  const auto id = [&](IdPart part) { return MessageId(rule_hash_, context.transaction_hash(), ordinal, part); };
  if (change.after && !(change.before && differs_in(key_columns_, change.before, change.after))) {
    const ChangeOp op = change.before ? ChangeOp::update : ChangeOp::create;
    return send({op, change, change.after}, id(IdPart::message), nullptr, context);
  }
  const MessageId tombstone = id(IdPart::tombstone);
  if (!change.after) return send({ChangeOp::remove, change, change.before}, id(IdPart::message), &tombstone, context);
  std::string& other = context.buffers().other_key;
  send({ChangeOp::remove, change, change.before, {"__debezium.newkey", json_key(change.after, other)}},
       id(IdPart::message), &tombstone, context);
  send({ChangeOp::create, change, change.after, {"__debezium.oldkey", json_key(change.before, other)}},
       id(IdPart::new_key), nullptr, context);
}

void ChangeBuilder::build_scanned(const binlog::Row& row, uint64_t cause, RenderContext& context) {
  // Hidden columns stay out of the id too, or they could be found by trying values.
  std::string& content = context.buffers().id;
  content.clear();
  for (const size_t column : hashed_) append_cell(content, row, column);
  send({ChangeOp::read, {.after = row}, row}, {rule_hash_, base::hash_bytes(content), cause, IdPart::scan}, nullptr,
       context);
}

void ChangeBuilder::build_truncate(RenderContext& context) {
  if (context.replay() && !context.replay()->passes(sinks::Message())) return;
  const MessageId id(rule_hash_, context.transaction_hash(), 0, IdPart::truncate);
  const binlog::Change change{.log_offset = context.commit().start.offset};
  const ChangeFacts facts = facts_of(ChangeOp::truncate, change, context);
  const Subject no_rows;
  const NodeInput input{no_rows, &facts};
  context.add({.id = id.text(),
               .topic = topic_,
               .exchange = exchange_,
               .body = value_->encode(input, topic_, context.buffers().body),
               .headers = headers_of({facts.op, change, change.after}, input, context),
               .to_every_partition = true});
}

void ChangeBuilder::send(const Notice& notice, const MessageId& id, const MessageId* tombstone,
                         RenderContext& context) {
  using Deletes = Flatten::Deletes;
  if (context.replay() && !is_wanted(notice, context)) return;
  RenderContext::Buffers& buffers = context.buffers();
  const std::optional<Flatten>& flatten = rule_.transforms.flatten;
  const bool is_delete = notice.op == ChangeOp::remove;
  const Subject subject{
      .row = !is_delete || (flatten && flatten->deletes == Deletes::rewrite) ? notice.keyed : binlog::Row(),
      .old = notice.op == ChangeOp::create ? binlog::Row() : notice.change.before};
  const ChangeFacts facts = facts_of(notice.op, notice.change, context);
  const NodeInput input{subject, &facts};

  sinks::Message message{.id = id.text(), .topic = topic_, .exchange = exchange_};
  if (key_) message.key = key_->encode({Subject{notice.keyed}}, topic_, buffers.key);
  message.headers = headers_of(notice, input, context);
  const Deletes shape = flatten && is_delete ? flatten->deletes : Deletes::rewrite;
  if (shape == Deletes::rewrite || shape == Deletes::null)
    message.body = (shape == Deletes::null ? null_value_ : value_)->encode(input, topic_, buffers.body);
  if (shape != Deletes::drop) context.add_unfiltered(message);
  if (tombstone == nullptr || !rule_.transforms.tombstones || (!key_ && !rule_.encoding.quirks)) return;
  message.id = tombstone->text();
  message.body = {};
  context.add_unfiltered(message);
}

// A replay's key may be typed as the rule's format has it, or as a dead letter does.
bool ChangeBuilder::is_wanted(const Notice& notice, RenderContext& context) {
  const ReplayFilter& filter = *context.replay();
  if (!filter.key || !key_) return filter.passes(sinks::Message());
  std::string& key = context.buffers().key;
  if (filter.passes({.key = {sinks::Content::json, json_key(notice.keyed, key)}})) return true;
  key.clear();
  append_object(key, notice.keyed, key_columns_);
  return filter.passes({.key = {sinks::Content::json, key}});
}

std::span<const sinks::Header> ChangeBuilder::headers_of(const Notice& notice, const NodeInput& input,
                                                         RenderContext& context) {
  RenderContext::Buffers& buffers = context.buffers();
  buffers.headers.clear();
  if (!notice.other_key.name.empty()) buffers.headers.push_back(notice.other_key);
  for (const auto& [name, value] : fixed_headers_) buffers.headers.push_back({name, value});
  if (buffers.header_values.size() < header_nodes_.size()) buffers.header_values.resize(header_nodes_.size());
  for (size_t i = 0; i < header_nodes_.size(); ++i) {
    std::string& value = buffers.header_values[i];
    value.clear();
    if (append_printed(value, header_nodes_[i], input, reader_))
      buffers.headers.push_back({header_nodes_[i].name, value});
  }
  return buffers.headers;
}

std::string_view ChangeBuilder::json_key(const binlog::Row& row, std::string& buffer) {
  return json_key_->encode({Subject{row}}, topic_, buffer).bytes;
}

}  // namespace connector

#include "connector/rules/change_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "connector/format/columns.h"
#include "connector/rules/change_topic.h"

namespace connector {

ChangeBuilder::ChangeBuilder(const RuleTable& table, const RecordField& row)
    : encoder_(table.naming().config->name, table.rule().debezium ? ChangeFormat::debezium : ChangeFormat::json,
               table.definition(), row) {
  const Config& config = *table.naming().config;
  const RuleConfig& rule = table.rule();
  const binlog::TableDef& definition = table.definition();
  topic_ = change_topic(config, rule, definition.name, table.naming().fold_case).name;
  if (config.sink.driver->routes_by_exchange) exchange_ = rule.exchange.literals.front();
  rule_hash_ = hash_names({definition.name.database, definition.name.table, "", config.name});
  for (const RecordField& member : std::get<RecordField::Members>(row.source)) {
    if (const auto* column = std::get_if<RecordField::Column>(&member.source)) shown_.push_back(column->index);
  }
  for (const size_t column : definition.key) {
    if (std::ranges::count(shown_, column) > 0) continue;
    const bool is_unlisted = std::ranges::count(table.hidden_columns(), column) == 0;
    base::ConfigError error(fmt::format("{}: {}.{} cannot be {}: it is part of the key, which every message carries",
                                        rule.origin, definition.name.text(), definition.columns[column].name,
                                        is_unlisted ? "left out of `columns`" : "excluded or replaced"),
                            is_unlisted
                                ? "add it to the list"
                                : "exclude the whole table, or send it with an [[event]] that has another `key`");
    error.lacks_column = is_unlisted;
    throw base::ConfigError(error);
  }
}

void ChangeBuilder::build(const Occasion& occasion, std::span<const IncludedRows> /*included*/,
                          RenderContext& context) {
  occasion.cause == Cause::log ? build_logged(occasion.change, occasion.ordinal, context)
                               : build_scanned(occasion.row(), occasion.ordinal, context);
}

void ChangeBuilder::build_logged(const binlog::Change& change, uint64_t ordinal, RenderContext& context) {
  const auto id = [&](IdPart part) { return MessageId(rule_hash_, context.transaction_hash(), ordinal, part); };
  const sinks::Payload first_key = key(change.before ? change.before : change.after, context.buffers().key);
  if (!change.after) {
    send(id(IdPart::message), first_key, envelope(ChangeOp::remove, change, context), {}, context);
    if (encoder_.has_key()) send(id(IdPart::tombstone), first_key, {}, {}, context);
  } else if (!change.before || !encoder_.has_key() || !changes_key(change.before, change.after)) {
    const ChangeOp op = change.before ? ChangeOp::update : ChangeOp::create;
    send(id(IdPart::message), first_key, envelope(op, change, context), {}, context);
  } else {
    const sinks::Payload second_key = key(change.after, context.buffers().other_key);
    const sinks::Header new_key[] = {{"__debezium.newkey", second_key.bytes}};
    const sinks::Header old_key[] = {{"__debezium.oldkey", first_key.bytes}};
    send(id(IdPart::message), first_key, envelope(ChangeOp::remove, change, context), new_key, context);
    send(id(IdPart::tombstone), first_key, {}, new_key, context);
    send(id(IdPart::new_key), second_key, envelope(ChangeOp::create, change, context), old_key, context);
  }
}

void ChangeBuilder::build_scanned(const binlog::Row& row, uint64_t cause, RenderContext& context) {
  // Hidden columns stay out of the id too, or they could be found by trying values.
  std::string& content = context.buffers().id;
  content.clear();
  for (const size_t column : shown_) append_cell(content, row, column);
  send({rule_hash_, base::hash_bytes(content), cause, IdPart::scan}, key(row, context.buffers().key),
       envelope(ChangeOp::read, {.after = row}, context), {}, context);
}

void ChangeBuilder::build_truncate(RenderContext& context) {
  const MessageId id(rule_hash_, context.transaction_hash(), 0, IdPart::truncate);
  context.add({.id = id.text(),
               .topic = topic_,
               .exchange = exchange_,
               .body = envelope(ChangeOp::truncate, {.log_offset = context.commit().start.offset}, context),
               .to_every_partition = true});
}

sinks::Payload ChangeBuilder::key(const binlog::Row& row, std::string& buffer) {
  if (!encoder_.has_key()) return {};
  buffer.clear();
  encoder_.append_key(buffer, row);
  return {sinks::Content::json, buffer};
}

sinks::Payload ChangeBuilder::envelope(ChangeOp op, const binlog::Change& change, RenderContext& context) {
  std::string& body = context.buffers().body;
  body.clear();
  encoder_.append_envelope(body, op, op == ChangeOp::create ? binlog::Row() : change.before,
                           op == ChangeOp::remove ? binlog::Row() : change.after, context.change_source(),
                           change.log_offset, change.row_in_event);
  return {sinks::Content::json, body};
}

void ChangeBuilder::send(const MessageId& id, sinks::Payload key, sinks::Payload body,
                         std::span<const sinks::Header> headers, RenderContext& context) const {
  context.add({.id = id.text(), .topic = topic_, .exchange = exchange_, .key = key, .body = body, .headers = headers});
}

}  // namespace connector

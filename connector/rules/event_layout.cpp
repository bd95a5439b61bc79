#include "connector/rules/event_layout.h"

#include <fmt/format.h>

#include "connector/rules/columns.h"

namespace connector {
namespace {

std::string_view required(std::optional<std::string_view> text, std::string_view what, size_t prefix_size = 0) {
  if (text && text->size() > prefix_size) return *text;
  throw binlog::Fault(fmt::format("its `{}` is {}", what, text ? "empty" : "made from a column that is NULL"),
                      "leave such rows out with `when`, or pass over this one with `aftercommit offset CONFIG skip`");
}

}  // namespace

EventLayout::EventLayout(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
                         std::span<const size_t> excluded)
    : rule_hash_(hash_names({table.name.database, table.name.table, rule.type.written, rule.topic.written})),
      type_hash_(hash_names({table.name.database, table.name.table, rule.type.written})),
      prefix_size_(config.topic_prefix.size()),
      type_(Stencil::of_template(rule.type, table)),
      topic_(Stencil::of_template(rule.topic, table, config.topic_prefix)),
      body_(Stencil::of_fields(rule.fields, table, excluded)) {
  if (!rule.key && !table.key.empty()) key_ = Stencil::of_key(table);
  if (rule.key && !rule.key->written.empty()) key_ = Stencil::of_template(*rule.key, table);
  if (rule.id) id_ = Stencil::of_template(*rule.id, table);
  for (const auto& [name, value] : rule.headers) headers_.emplace_back(name, Stencil::of_template(value, table));
}

void EventLayout::write(const binlog::Change& change, uint64_t ordinal, MessageWriter& writer) {
  send(change.after ? change.after : change.before, {rule_hash_, writer.transaction_hash(), ordinal, IdPart::message},
       writer);
}

void EventLayout::write_scanned(const binlog::Row& row, MessageWriter& writer) {
  send(row, id_of_row(row, writer.buffers()), writer);
}

MessageId EventLayout::id_of_row(const binlog::Row& row, MessageWriter::Buffers& buffers) const {
  buffers.id.clear();
  append_identity(buffers.id, row, buffers.scratch);
  return {type_hash_, binlog::hash_bytes(buffers.id), 0, IdPart::scan};
}

void EventLayout::send(const binlog::Row& row, const MessageId& hashed_id, MessageWriter& writer) const {
  MessageWriter::Buffers& buffers = writer.buffers();
  sinks::Message message;
  message.id = id_ ? required(id_->fill(row, buffers.id, buffers.scratch), "id") : hashed_id.text();
  message.topic = required(topic_.fill(row, buffers.topic, buffers.scratch), "topic", prefix_size_);
  if (const auto key = key_ ? key_->fill(row, buffers.key, buffers.scratch) : std::nullopt) {
    message.key = {sinks::Content::text, *key};
  }
  message.body = {sinks::Content::json, *body_.fill(row, buffers.body, buffers.scratch)};
  collect_headers(row, writer);
  message.headers = buffers.headers;
  writer.add(message);
}

void EventLayout::collect_headers(const binlog::Row& row, MessageWriter& writer) const {
  MessageWriter::Buffers& buffers = writer.buffers();
  if (buffers.header_values.size() <= headers_.size()) buffers.header_values.resize(headers_.size() + 1);
  auto value = buffers.header_values.begin();
  buffers.headers.assign(1, {"type", required(type_.fill(row, *value++, buffers.scratch), "type")});
  for (const sinks::Header& header : writer.event_headers()) buffers.headers.push_back(header);
  for (const auto& [name, stencil] : headers_) {
    if (const auto text = stencil.fill(row, *value++, buffers.scratch)) buffers.headers.push_back({name, *text});
  }
}

}  // namespace connector

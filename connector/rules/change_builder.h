#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/format/change_format.h"
#include "connector/rules/compiled_rule.h"
#include "connector/rules/message_id.h"

namespace connector {

// The messages that Debezium sends for a change: its envelope, a tombstone after a delete, and a delete and a create
// for a change of key.
class ChangeBuilder final : public MessageBuilder {
 public:
  // `row` is what is sent of a row. Borrows as `table` does. Throws ConfigError if a hidden column is part of the key.
  // For a truncate, the table's name and an empty record are enough.
  ChangeBuilder(const RuleTable& table, const RecordField& row);

  void build(const Occasion& occasion, std::span<const IncludedRows> included, RenderContext& context) override;
  void build_truncate(RenderContext& context);

 private:
  void build_logged(const binlog::Change& change, uint64_t ordinal, RenderContext& context);
  void build_scanned(const binlog::Row& row, uint64_t cause, RenderContext& context);
  sinks::Payload key(const binlog::Row& row, std::string& buffer);
  sinks::Payload envelope(ChangeOp op, const binlog::Change& change, RenderContext& context);
  void send(const MessageId& id, sinks::Payload key, sinks::Payload body, std::span<const sinks::Header> headers,
            RenderContext& context) const;

  EnvelopeEncoder encoder_;
  std::string topic_;  // with the prefix
  std::string exchange_;
  base::Hash rule_hash_;
  std::vector<size_t> shown_;  // the columns that are sent as they are
};

}  // namespace connector

#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/format/change_format.h"
#include "connector/rules/message_id.h"
#include "connector/rules/rule.h"

namespace connector {

// The messages that Debezium sends for a change: its envelope, a tombstone after a delete, and a delete and a create
// for a change of key.
class ChangeBuilder final : public MessageBuilder {
 public:
  // Throws ConfigError if an excluded column is part of the key. For a truncate, the table's name is enough.
  ChangeBuilder(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
                std::span<const size_t> excluded);

  void write(const binlog::Change& change, uint64_t ordinal, RenderContext& writer) override;
  void write_scanned(const binlog::Row& row, RenderContext& writer) override;
  void write_truncate(uint64_t log_offset, RenderContext& writer);

 private:
  sinks::Payload key(const binlog::Row& row, std::string& buffer);
  sinks::Payload envelope(ChangeOp op, const binlog::Change& change, RenderContext& writer);
  void send(const MessageId& id, sinks::Payload key, sinks::Payload body, std::span<const sinks::Header> headers,
            RenderContext& writer) const;

  EnvelopeEncoder plan_;
  std::string topic_;  // with the prefix
  std::string exchange_;
  base::Hash rule_hash_;
  std::vector<size_t> excluded_;
};

}  // namespace connector

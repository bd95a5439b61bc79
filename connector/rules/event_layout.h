#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "connector/rules/message_id.h"
#include "connector/rules/rule.h"
#include "connector/rules/stencil.h"

namespace connector {

// One business message for a row, shaped by the rule's templates and fields.
class EventLayout final : public Layout {
 public:
  // Throws ConfigError.
  EventLayout(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
              std::span<const size_t> excluded);

  void write(const binlog::Change& change, uint64_t ordinal, MessageWriter& writer) override;
  void write_scanned(const binlog::Row& row, MessageWriter& writer) override;

 private:
  // An id that depends only on the table, the key and the type, so that every copy of a row's message has the same.
  MessageId id_of_row(const binlog::Row& row, MessageWriter::Buffers& buffers) const;
  void send(const binlog::Row& row, const MessageId& hashed_id, MessageWriter& writer) const;
  void collect_headers(const binlog::Row& row, MessageWriter& writer) const;

  binlog::Hash rule_hash_;
  binlog::Hash type_hash_;
  size_t prefix_size_;
  Stencil type_;
  Stencil topic_;
  Stencil body_;
  std::optional<Stencil> key_;
  std::optional<Stencil> id_;
  std::vector<std::pair<std::string, Stencil>> headers_;
};

}  // namespace connector

#pragma once

#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "connector/rules/inclusion.h"
#include "connector/rules/message_id.h"
#include "connector/rules/rule.h"

namespace connector {

// One business message for a row, shaped by the rule's templates and its fields or payload.
class EventLayout final : public Layout {
 public:
  // Throws ConfigError.
  EventLayout(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
              std::span<const size_t> excluded, bool fold_case);

  void write(const binlog::Change& change, uint64_t ordinal, MessageWriter& writer) override;
  void write_scanned(const binlog::Row& row, MessageWriter& writer) override;

  std::deque<Inclusion>& inclusions() { return inclusions_; }

 private:
  // An id that depends only on the table, the key and the type, so that every copy of a row's message has the same.
  MessageId id_of_row(const binlog::Row& row, MessageWriter::Buffers& buffers) const;
  void send(const binlog::Change& change, const MessageId& hashed_id, MessageWriter& writer);
  std::string_view topic(const binlog::Row& row, MessageWriter::Buffers& buffers) const;
  sinks::Payload payload(const binlog::Row& row, std::string& buffer) const;
  void collect_headers(const binlog::Row& row, MessageWriter& writer) const;

  const RuleConfig& rule_;
  sinks::Options::Kind sink_;
  binlog::Hash rule_hash_;
  binlog::Hash type_hash_;
  size_t prefix_size_;
  std::deque<Inclusion> inclusions_;
  Stencil type_;
  Stencil topic_;
  Stencil exchange_;
  std::optional<Stencil> fields_;
  size_t payload_column_ = 0;
  std::optional<Stencil> key_;
  std::optional<Stencil> id_;
  std::vector<std::pair<std::string, Stencil>> headers_;
};

}  // namespace connector

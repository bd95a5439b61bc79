#pragma once

#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "connector/include/compiled_include.h"
#include "connector/rules/message_id.h"
#include "connector/rules/rule.h"

namespace connector {

// One business message for a row, shaped by the rule's templates and its fields or payload.
class EventBuilder final : public MessageBuilder {
 public:
  // Throws ConfigError.
  EventBuilder(const Config& config, const RuleConfig& rule, const binlog::TableDef& table,
               std::span<const size_t> excluded, bool fold_case);

  void write(const binlog::Change& change, uint64_t ordinal, RenderContext& writer) override;
  void write_scanned(const binlog::Row& row, RenderContext& writer) override;

  std::deque<CompiledInclude>& inclusions() { return inclusions_; }

 private:
  // An id that depends only on the table, the key and the type, so that every copy of a row's message has the same.
  MessageId id_of_row(const binlog::Row& row, RenderContext::Buffers& buffers) const;
  void send(const binlog::Change& change, const MessageId& hashed_id, RenderContext& writer);
  std::string_view topic(const binlog::Row& row, RenderContext::Buffers& buffers) const;
  sinks::Payload payload(const binlog::Row& row, std::string& buffer) const;
  void collect_headers(const binlog::Row& row, RenderContext& writer) const;

  const RuleConfig& rule_;
  sinks::Options::Kind sink_;
  base::Hash rule_hash_;
  base::Hash type_hash_;
  size_t prefix_size_;
  std::deque<CompiledInclude> inclusions_;
  CompiledTemplate type_;
  CompiledTemplate topic_;
  CompiledTemplate exchange_;
  std::optional<CompiledTemplate> fields_;
  size_t payload_column_ = 0;
  std::optional<CompiledTemplate> key_;
  std::optional<CompiledTemplate> id_;
  std::vector<std::pair<std::string, CompiledTemplate>> headers_;
};

}  // namespace connector

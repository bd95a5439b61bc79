#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "connector/include/compiled_include.h"
#include "connector/rules/compiled_rule.h"
#include "connector/rules/event_encoders.h"
#include "connector/rules/message_id.h"

namespace connector {

// One business message for a row, shaped by the rule's templates and its fields or payload.
class EventBuilder final : public MessageBuilder {
 public:
  // Borrows as `table` does. Throws ConfigError.
  EventBuilder(const RuleTable& table, const IdSalts& salts);

  std::span<CompiledInclude> includes() override { return includes_; }
  void build(const Occasion& occasion, std::span<const IncludedRows> included, RenderContext& context) override;
  std::vector<SubjectSchema> schemas() override;

 private:
  // An id that does not depend on a transaction or on the topic, so that every copy of a row's message has the same.
  MessageId id_of_row(const binlog::Row& row, RenderContext::Buffers& buffers) const;
  std::string_view topic(const Subject& subject, RenderContext::Buffers& buffers) const;
  sinks::Payload payload(const binlog::Row& row, std::string& buffer) const;
  void collect_headers(const Subject& subject, RenderContext& context) const;

  const RuleConfig& rule_;
  const sinks::Driver& sink_;
  base::Hash rule_hash_;
  base::Hash type_hash_;
  std::string secret_;
  size_t prefix_size_;
  std::vector<CompiledInclude> includes_;
  std::vector<std::optional<std::string>> included_texts_;  // by slot
  CompiledTemplate type_;
  CompiledTemplate topic_;
  CompiledTemplate exchange_;
  std::optional<CompiledTemplate> fields_;
  size_t payload_column_ = 0;
  std::optional<CompiledTemplate> key_;
  std::optional<CompiledTemplate> id_;
  std::vector<std::pair<std::string, CompiledTemplate>> headers_;
  std::vector<std::pair<std::string, std::string>> fixed_headers_;
  // For Debezium's types, in place of `fields_`. Apart, as it is large and each of many tables has a builder.
  std::unique_ptr<EventEncoders> encoders_;
};

}  // namespace connector

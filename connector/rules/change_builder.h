#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/rules/change_topic.h"
#include "connector/rules/compiled_rule.h"
#include "connector/rules/message_id.h"

namespace connector {

// The columns that the key of a [[changes]] has: those that `keys` names, or else the table's own.
std::vector<size_t> change_key_columns(const RuleTable& table);

// The messages that Debezium sends for a change: its envelope, a tombstone after a delete, and a delete and a create
// for a change of key.
class ChangeBuilder final : public MessageBuilder {
 public:
  // `row` is what is sent of a row. Borrows as `table` does. Throws ConfigError, as for a hidden column in the key.
  ChangeBuilder(const RuleTable& table, const RecordField& row);

  void build(const Occasion& occasion, std::span<const IncludedRows> included, RenderContext& context) override;
  void build_truncate(RenderContext& context);
  std::vector<SubjectSchema> schemas() override;

 private:
  // One message, or a delete and its tombstone.
  struct Notice {
    ChangeOp op;
    const binlog::Change& change;
    const binlog::Row& keyed;  // the row that has its key
    sinks::Header other_key;   // nameless unless the key changes
  };

  void require_shown_key(const RuleTable& table) const;
  void compile_key(const binlog::TableDef& table, const ChangeTopic& topic);
  void compile_value(const RuleTable& table, Node row, const ChangeTopic& topic);
  void build_logged(const binlog::Change& change, uint64_t ordinal, RenderContext& context);
  void build_scanned(const binlog::Row& row, uint64_t cause, RenderContext& context);
  void send(const Notice& notice, const MessageId& id, const MessageId* tombstone, RenderContext& context);
  bool is_wanted(const Notice& notice, RenderContext& context);
  std::span<const sinks::Header> headers_of(const Notice& notice, const NodeInput& input, RenderContext& context);
  std::string_view json_key(const binlog::Row& row, std::string& buffer);

  const RuleConfig& rule_;
  std::string topic_;  // with the prefix
  std::string exchange_;
  base::Hash rule_hash_;
  std::vector<size_t> key_columns_;
  std::vector<size_t> hashed_;  // the columns that are sent as they are
  std::optional<Encoder> key_;
  std::optional<Encoder> json_key_;  // for headers and replays, whatever the key's encoding
  std::optional<Encoder> value_;
  std::optional<Encoder> null_value_;  // of a flattened delete
  std::vector<Node> header_nodes_;
  std::vector<std::pair<std::string, std::string>> fixed_headers_;
  NodeReader reader_;
};

}  // namespace connector

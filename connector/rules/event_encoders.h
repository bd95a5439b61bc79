#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/encoding/encoder.h"
#include "connector/include/compiled_include.h"

namespace connector {

// The key and the body of an event that has Debezium's types. It borrows as `table` does. One thread.
class EventEncoders {
 public:
  // `body` is the record of the rule's fields, or its payload. `key` is the key's one column, if it is nothing else.
  // Throws ConfigError.
  EventEncoders(const RuleTable& table, RecordField body, const std::optional<RecordField>& key,
                std::vector<IncludeSlot> slots);

  // These borrow from `out`, and throw as an Encoder does. `text` is what the key's template has made.
  sinks::Payload key(const Subject& subject, std::string_view text, std::string_view topic, std::string& out);
  sinks::Payload body(const Subject& subject, std::span<const CompiledInclude> includes, std::string_view topic,
                      std::string& out);

  void list_schemas(std::span<const CompiledInclude> includes, std::string_view topic, bool has_key,
                    std::vector<SubjectSchema>& schemas);

 private:
  Encoder& body_for(std::span<const CompiledInclude> includes);

  RuleTable table_;
  RecordField record_;
  std::vector<IncludeSlot> slots_;
  Encoder key_;
  std::optional<Encoder> body_;
  std::vector<binlog::TablePtr> included_;  // what `body_` was made for
  JsonNodeWriter expansion_;
  std::string scratch_;
};

}  // namespace connector

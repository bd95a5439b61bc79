#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "connector/encoding/json_writer.h"
#include "sinks/batch.h"

namespace connector {

// An Avro schema, under its subject in the registry.
struct SubjectSchema {
  std::string subject;
  std::string text;
  bool is_key = false;

  auto operator<=>(const SubjectSchema&) const = default;
};

// An Encoder does no I/O, so it throws this for a schema whose id it lacks. Set `id`, and make the message again.
class UnregisteredSchema : public std::runtime_error {
 public:
  UnregisteredSchema(SubjectSchema wanted, std::optional<uint32_t>& slot)
      : std::runtime_error("a schema has no id"), schema(std::move(wanted)), id(&slot) {}

  SubjectSchema schema;
  std::optional<uint32_t>* id;  // the Encoder's own
};

// Writes the keys, or the values, of one rule on one table, with no allocation for each row. One thread.
class Encoder {
 public:
  enum class Part : bool { key, value };

  // Throws ConfigError if the encoding cannot have such a node.
  Encoder(Node root, Encoding encoding, Part part, const EncodingConfig& config);

  // The result borrows from `out`. Throws Unsendable, binlog::Malformed or UnregisteredSchema.
  sinks::Payload encode(const NodeInput& input, std::string_view topic, std::string& out);
  // Adds what the registry must have for a topic, which is nothing unless the encoding is Avro.
  void list_schema(std::string_view topic, std::vector<SubjectSchema>& schemas) const;

 private:
  sinks::Payload with_schema(const NodeInput& input, std::string& out);
  sinks::Payload framed(const NodeInput& input, std::string_view topic, std::string& out);
  SubjectSchema schema_for(std::string_view topic) const;

  Node root_;
  Encoding encoding_;
  Part part_;
  EncodingConfig::Subjects subjects_;
  JsonNodeWriter json_;
  NodeReader reader_;
  std::string schema_;  // Avro's; or for Connect's JSON, all that comes before the payload
  std::vector<JsonNodeWriter::DefaultSpan> defaults_;
  std::map<std::string, std::optional<uint32_t>, std::less<>> ids_;  // by topic
};

}  // namespace connector

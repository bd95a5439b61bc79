#include "tests/support/avro.h"

#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

namespace support {
namespace {

using Avro = nlohmann::ordered_json;
using Records = std::map<std::string, const Avro*>;

std::string hexadecimal(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

// Reads Avro's binary encoding. Bytes become hexadecimal.
class AvroReader {
 public:
  AvroReader(std::string_view bytes, const Records& records) : rest_(bytes), records_(records) {}

  bool done() const { return rest_.empty(); }

  Avro read(const Avro& schema) {
    if (schema.is_array()) return read(schema.at(number()));
    const std::string type = schema.is_string() ? schema : schema.at("type");
    if (type == "null") return nullptr;
    if (type == "boolean") return take(1)[0] != 0;
    if (type == "int" || type == "long") return number();
    if (type == "float") return plain<float>();
    if (type == "double") return plain<double>();
    if (type == "string") return std::string(take(number()));
    if (type == "bytes") return hexadecimal(take(number()));
    if (type == "array") return read_array(schema.at("items"));
    if (type != "record") return read(*records_.at(type.substr(type.rfind('.') + 1)));
    Avro record = Avro::object();
    for (const Avro& field : schema.at("fields")) record[field.at("name").get<std::string>()] = read(field.at("type"));
    return record;
  }

 private:
  Avro read_array(const Avro& items) {
    Avro list = Avro::array();
    while (int64_t count = number()) {
      while (count-- > 0) list.push_back(read(items));
    }
    return list;
  }

  std::string_view take(size_t size) {
    if (size > rest_.size()) throw std::runtime_error("Avro is cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  int64_t number() {
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
    }
  }

  template <typename Number>
  Number plain() {
    Number value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view rest_;
  const Records& records_;
};

void note_records(const Avro& schema, Records& records) {
  if (schema.contains("fields")) records[schema.at("name")] = &schema;
  if (!schema.is_structured()) return;
  for (const Avro& part : schema) note_records(part, records);
}

}  // namespace

struct AvroDecoder::Schema {
  explicit Schema(const std::string& text) : root(Avro::parse(text)) { note_records(root, records); }

  Avro root;
  Records records;  // they point into `root`
};

uint32_t schema_id_in(std::string_view message) {
  if (message.size() < 5 || message[0] != 0) throw std::runtime_error("this is not Confluent's framing");
  uint32_t id = 0;
  for (const char byte : message.substr(1, 4)) id = (id << 8) | static_cast<uint8_t>(byte);
  return id;
}

std::string AvroDecoder::decode(std::string_view message) {
  const uint32_t id = schema_id_in(message);
  std::shared_ptr<const Schema>& schema = schemas_[id];
  if (!schema) schema = std::make_shared<const Schema>(schema_of_(id));
  AvroReader reader(message.substr(5), schema->records);
  const Avro value = reader.read(schema->root);
  if (!reader.done()) throw std::runtime_error("Avro has bytes to spare");
  return value.dump();
}

}  // namespace support

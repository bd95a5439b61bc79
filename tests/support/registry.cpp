#include "tests/support/registry.h"

#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "tests/support/port.h"

namespace support {
namespace {

using Avro = nlohmann::ordered_json;

std::string hexadecimal(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

// Reads Avro's binary encoding. Bytes become hexadecimal.
class AvroReader {
 public:
  explicit AvroReader(std::string_view bytes) : rest_(bytes) {}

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

  void note_records(const Avro& schema) {
    if (schema.contains("fields")) records_[schema.at("name")] = &schema;
    if (!schema.is_structured()) return;
    for (const Avro& part : schema) note_records(part);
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
  std::map<std::string, const Avro*> records_;
};

Strings registry_command(uint16_t port, uint16_t tls_port, const Certificates* tls) {
  Strings command{project_file("scripts/server"), "registry", std::to_string(port)};
  if (tls == nullptr) return command;
  return command + Strings{fmt::format("-Dquarkus.http.ssl-port={}", tls_port),
                           "-Dquarkus.http.ssl.certificate.files=" + tls->server_cert(),
                           "-Dquarkus.http.ssl.certificate.key-files=" + tls->server_key()};
}

}  // namespace

std::string call(const std::string& method, const std::string& url, const std::string& json) {
  const Strings command{"curl", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*", "--request",
                        method, url};
  return run_tool(json.empty() ? command
                               : command + Strings{"--header", "Content-Type: application/json", "--data-raw", json});
}

Registry::Registry(const Certificates* tls)
    : port_(free_port()), tls_port_(free_port()), process_(registry_command(port_, tls_port_, tls)) {
  // The first start on a machine may download it.
  process_.wait_until("the registry to start", [&] { return listening(port_); }, 10min);
  call("PUT", url() + "/config", R"({"compatibility":"BACKWARD"})");
}

std::string Registry::url(std::optional<uint16_t> through) const {
  return fmt::format("http://127.0.0.1:{}/apis/ccompat/v7", through.value_or(port_));
}

uint32_t Registry::add(const std::string& subject, const std::string& schema) const {
  return Avro::parse(
             call("POST", fmt::format("{}/subjects/{}/versions", url(), subject), Avro{{"schema", schema}}.dump()))
      .at("id");
}

std::string Registry::schema(uint32_t id) const {
  return Avro::parse(call("GET", fmt::format("{}/schemas/ids/{}", url(), id))).at("schema");
}

uint32_t Registry::id_in(std::string_view message) {
  if (message.size() < 5 || message[0] != 0) throw std::runtime_error("this is not Confluent's framing");
  uint32_t id = 0;
  for (const char byte : message.substr(1, 4)) id = (id << 8) | static_cast<uint8_t>(byte);
  return id;
}

std::string Registry::decode(std::string_view message) {
  const uint32_t id = id_in(message);
  if (!schemas_.contains(id)) schemas_[id] = schema(id);
  const Avro writers = Avro::parse(schemas_[id]);
  AvroReader reader(message.substr(5));
  reader.note_records(writers);
  const Avro value = reader.read(writers);
  if (!reader.done()) throw std::runtime_error("Avro has bytes to spare");
  return value.dump();
}

}  // namespace support

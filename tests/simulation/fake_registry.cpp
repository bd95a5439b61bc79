#include "tests/simulation/fake_registry.h"

#include <algorithm>

namespace simulation {

uint32_t Subjects::add(const connector::SubjectSchema& schema) {
  const size_t index = std::ranges::find(schemas_, schema) - schemas_.begin();
  if (index == schemas_.size()) schemas_.push_back(schema);
  return static_cast<uint32_t>(index + 1);
}

std::string Subjects::read(const sinks::Payload& payload, std::string_view topic, bool is_key) {
  constexpr std::string_view kPayload = R"(,"payload":)";
  std::string_view bytes = payload.bytes;
  if (bytes.starts_with(R"({"schema":)")) {
    bytes.remove_prefix(bytes.find(kPayload) + kPayload.size());
    bytes.remove_suffix(1);
  }
  if (payload.content != sinks::Content::binary) return std::string(bytes);
  const uint32_t id = support::schema_id_in(bytes);
  if (id == 0 || id > schemas_.size() || schemas_[id - 1].subject != std::string(topic) + (is_key ? "-key" : "-value"))
    throw Violation("a message has a schema that its subject lacks");
  return decoder_.decode(bytes);
}

uint32_t FakeRegistry::id_of(const connector::SubjectSchema& schema) {
  process_.hang_while(subjects_.frozen, stop_);
  process_.step(stop_);
  const uint32_t id = subjects_.add(schema);
  process_.step(stop_);
  return id;
}

}  // namespace simulation

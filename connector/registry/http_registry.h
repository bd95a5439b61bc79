#pragma once

#include <map>
#include <optional>

#include "base/http_client.h"
#include "connector/registry/schema_registry.h"

namespace connector {

// A registry with Confluent's API. Calls throw Outage, Rebuff or Fault. One thread.
class HttpRegistry final : public SchemaRegistry {
 public:
  // The config must name a registry.
  HttpRegistry(const Config& config, const std::stop_token& stop)
      : client_(config.registry(), "the schema registry", stop) {}

  const std::string& label() const { return client_.label(); }
  uint32_t id_of(const SubjectSchema& schema) override;

  // The next two change nothing in the registry.
  // Throws what `id_of` would for an incompatible schema.
  void require_compatible(const SubjectSchema& schema);
  // Why the keys of this schema would go to other partitions than those that are in its topic; empty if they would not.
  std::optional<base::Fault> foresee_key(const SubjectSchema& schema);

 private:
  std::optional<uint32_t> find(const SubjectSchema& schema);
  std::optional<uint32_t> find_alike(const SubjectSchema& schema);
  std::vector<int64_t> versions_of(const std::string& subject);
  // Returns an answer that is a success or `allowed`, and throws for any other.
  base::HttpClient::Response ask(const std::string& path, const SubjectSchema* schema, long allowed);
  base::Fault incompatible(const SubjectSchema& schema, std::string_view detail) const;

  base::HttpClient client_;
  std::map<SubjectSchema, uint32_t> ids_;
};

inline std::unique_ptr<SchemaRegistry> open_http_registry(const Config& config, const std::stop_token& stop) {
  return std::make_unique<HttpRegistry>(config, stop);
}

}  // namespace connector

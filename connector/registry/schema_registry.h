#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "connector/config/config.h"
#include "connector/encoding/encoder.h"

namespace connector {

// Gives Avro schemas their ids. One thread.
class SchemaRegistry {
 public:
  virtual ~SchemaRegistry() = default;

  // Registers the schema if need be. Throws Outage, or Fault if the registry will not have it.
  virtual uint32_t id_of(const SubjectSchema& schema) = 0;
};

using OpenRegistry = std::function<std::unique_ptr<SchemaRegistry>(const Config& config, const std::stop_token& stop)>;

}  // namespace connector

#pragma once

#include <stop_token>
#include <string>

#include "connector/import/connect_settings.h"

namespace connector {

struct ImportedConfig {
  std::string toml;
  ImportNotes notes;
};

// The config that sends what a Debezium connector does. `worker_file` and `offset` may be empty; `offset` is the
// `place` of import_offset. Throws ConfigError, Fault or Outage.
ImportedConfig import_connector(const std::string& connector_file, const std::string& worker_file,
                                const std::string& offset, const std::stop_token& stop);

}  // namespace connector

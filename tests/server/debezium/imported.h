#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/connect.h"
#include "tests/support/connector.h"
#include "tests/support/registry.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace support {

inline Settings operator+(Settings base, const Settings& more) {
  for (const auto& [key, value] : more) base[key] = value;
  return base;
}

// For both keys and values.
inline Settings converters(const std::string& name, const Settings& options = {}) {
  Settings settings;
  for (const std::string part : {"key.converter", "value.converter"}) {
    settings[part] = name;
    for (const auto& [key, value] : options) settings[fmt::format("{}.{}", part, key)] = value;
  }
  return settings;
}

inline const Settings kBareJson =
    converters("org.apache.kafka.connect.json.JsonConverter", {{"schemas.enable", "false"}});

// What `aftercommit import` makes of a connector, as a config that can run.
class Imported {
 public:
  Imported(const Connect& connect, const Settings& connector, const Strings& flags = {},
           const std::string& sink_keys = "") {
    write_file(dir_ / "connector.properties", as_properties(connector));
    toml = run_tool(aftercommit({"import", dir_ / "connector.properties", "--worker", connect.worker_file()}) + flags);
    toml.insert(toml.find("[sink]\n") + 7, sink_keys);
    write_file(file(), toml);
  }

  std::string file() const { return dir_ / "imported.toml"; }
  void catch_up() const {
    run_tool(aftercommit({"run", file(), "--to", "now"}), {.environment = {"SSL_CERT_FILE=/dev/null"}});
  }

  std::string toml;

 private:
  TempDir dir_;
};

}  // namespace support

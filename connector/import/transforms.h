#pragma once

#include <optional>
#include <vector>

#include "connector/import/connect_settings.h"
#include "connector/import/toml_text.h"

namespace connector {

struct ImportedTransforms {
  std::optional<TomlKeys> flatten;
  bool keeps_tombstones = true;
  std::vector<TomlKeys> routes;
  std::optional<ConnectSettings> outbox;  // the router's own settings
};

// Throws ConfigError.
ImportedTransforms import_transforms(ConnectSettings& connector);

// A regular expression of Java's for RE2. It is refused under `key` if RE2 cannot read it.
std::string import_regex(ConnectSettings& settings, const std::string& key, std::string regex);
// ConnectSettings::take_list, with each item through `import_regex`.
std::vector<std::string> take_regexes(ConnectSettings& settings, std::initializer_list<std::string> keys);

}  // namespace connector

#pragma once

#include <string>

#include "connector/import/connect_settings.h"
#include "connector/import/toml_text.h"

// A connector's addresses and logins. A password becomes a variable. These throw ConfigError.
namespace connector {

// The keys of [source].
TomlKeys import_source(ConnectSettings& connector);

// The keys of [sink]. `registry` is a URL, or empty.
TomlKeys import_sink(ConnectSettings& connector, ConnectSettings& worker, const std::string& registry);

// A secret as it is if it is a variable already, and otherwise `variable`, with a warning that says so.
std::string as_variable(ConnectSettings& settings, const std::string& key, const std::string& secret,
                        const char* variable);

// For the login of a URL.
std::string url_part(const std::string& text);

}  // namespace connector

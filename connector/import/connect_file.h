#pragma once

#include <string>

#include "connector/config/properties.h"

namespace connector {

// The settings in a file of Kafka Connect: properties, or JSON with or without the `config` around them.
// Throws ConfigError.
Properties read_connect_file(const std::string& file, std::string_view subject);

}  // namespace connector

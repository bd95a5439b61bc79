#pragma once

#include <stop_token>
#include <string>
#include <string_view>

namespace connector {

// A config for the tables that a server has, with variables in place of passwords.
// Throws ConfigError for a bad URL, and what a Session throws.
std::string propose_config(std::string_view source_url, std::string_view sink_url, const std::stop_token& stop);

}  // namespace connector

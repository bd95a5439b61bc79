#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/http_client.h"
#include "binlog/client/endpoint.h"
#include "binlog/search/point.h"
#include "connector/config/rule_config.h"
#include "sinks/driver.h"

namespace connector {

struct SourceConfig {
  binlog::Endpoint endpoint;
  binlog::Point start;
  std::vector<binlog::Endpoint> readers;
  bool gate = true;
  // How long the gate may hold a batch; for ever if empty.
  std::optional<std::chrono::milliseconds> gate_timeout;
  std::optional<binlog::Endpoint> writer;  // by default `endpoint`
  std::string time_zone;                   // of DATETIME columns; empty if it is not set
};

struct HttpConfig {
  std::string host;
  uint16_t port = 0;
  std::string origin;
};

// A whole, checked configuration, with every ${...} filled in.
struct Config {
  std::string name;
  std::filesystem::path state_dir;  // empty if not set
  SourceConfig source;
  sinks::Options sink;
  std::string topic_prefix;
  std::string dead_letter;  // a topic; empty if a row that cannot be sent is a fault
  std::optional<HttpConfig> http;
  std::vector<RuleConfig> rules;
  std::filesystem::path file;  // absolute; empty for `tail`
  // Reads the registry's address anew, as its login may be renewed. Null without a registry. Throws Rebuff.
  std::function<base::HttpAddress()> registry;
  uint64_t sink_digest = 0;  // of the settings that `sink` is made of, as they are written
};

// A label for each rule, all different: its `name`, or its type if that is fixed, or else its first table.
std::vector<std::string> rule_labels(const Config& config);
// The index of the rule with that label. Throws ConfigError.
size_t find_rule(const Config& config, const std::string& label);

// Puts the file in place of CONFIG, in the commands that a text advises.
std::string naming_config(std::string text, const std::filesystem::path& file);

// The primary, for mark_sent and resend.
inline const binlog::Endpoint& writer_endpoint(const SourceConfig& source) {
  return source.writer ? *source.writer : source.endpoint;
}

inline bool has_snapshots(const Config& config) {
  return std::ranges::any_of(config.rules, [](const RuleConfig& rule) { return rule.snapshot.has_value(); });
}

// Whether messages depend on more of a table's DDL than any log has.
inline bool needs_declarations(const Config& config) {
  return std::ranges::any_of(config.rules, [](const RuleConfig& rule) {
    const EncodingConfig& encoding = rule.encoding;
    return has_schema(encoding.value) || has_schema(encoding.key) || encoding.quirks || !encoding.booleans.empty() ||
           !rule.transforms.masks.empty();
  });
}

// Where large transactions wait.
inline std::filesystem::path spill_directory(const Config& config) {
  return config.state_dir.empty() ? std::filesystem::temp_directory_path() : config.state_dir;
}

// These throw ConfigError. None of them connects to anything.

Config load_config(const std::filesystem::path& file);

// What `tail` runs: the changes of `tables`, or of every table, to standard output and with no gate.
// A URL without a password takes MYSQL_PWD, as the mysql client does, or else MYSQL_PASSWORD.
Config tail_config(std::string_view url, const std::vector<std::string>& tables, std::string_view format);

// What --table names: DATABASE.TABLE, or a table alone if `database` is not empty.
binlog::TablePattern parse_table_argument(const std::string& text, const std::string& database = "");

// Reads a POS, a place in the log as a user writes it. `origin` says where, such as "--from".
binlog::Point parse_point(std::string_view text, std::string_view origin);

}  // namespace connector

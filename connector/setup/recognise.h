#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/schema/foreign_key.h"
#include "binlog/value/table.h"

namespace connector {

struct Proposal {
  std::vector<binlog::TableName> tables;  // the rule's shards, and then the tables that it includes
  std::string toml;
};

// A rule for each table that looks like orders, an outbox, tasks or local messages. Fields are named one by one, so
// that nothing personal is sent by accident, and whatever would write to MySQL is commented out.
std::vector<Proposal> propose_rules(std::span<const binlog::TablePtr> tables, std::span<const binlog::ForeignKey> keys);

// Quoted so that a config reads the text back unchanged.
std::string toml_string(std::string_view text);
std::string toml_table_name(const binlog::TableName& name);

}  // namespace connector

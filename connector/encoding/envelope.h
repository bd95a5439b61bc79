#pragma once

#include <span>
#include <string>

#include "connector/encoding/node.h"

// The nodes of a change. Each `row` is a struct of the table's columns.
namespace connector {

// Debezium's, with its `source`.
Node envelope_node(const Node& row, std::string schema_name, std::string_view connector,
                   const binlog::TableName& table);

// The members of an envelope that `flatten` adds. Throws ConfigError for one that it does not have.
std::vector<Node> added_nodes(const Node& envelope, std::span<const Flatten::Addition> additions);

// The row by itself, with what `flatten` adds to it. Throws ConfigError.
Node flattened_node(Node row, const Node& envelope, const Flatten& flatten);

}  // namespace connector

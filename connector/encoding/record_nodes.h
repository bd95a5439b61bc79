#pragma once

#include <functional>
#include <string>

#include "connector/encoding/node.h"

namespace connector {

// How the record of one table becomes nodes. It borrows the config and the table.
struct NodeScope {
  const EncodingConfig& config;
  const binlog::TableDef& table;
  // The node of an IncludeSlot, whose structs are called `schema_name`. Needed only by a record that has slots.
  std::function<Node(size_t slot, const std::string& schema_name)> included;
};

// A struct is called `schema_name`, and those within it add their fields' names. Throws ConfigError if two fields come
// to have one name.
Node record_node(const RecordField& field, const NodeScope& scope, const std::string& schema_name);

// Makes the node of an included table's record stand for the include's one row, or for the list of its rows.
Node included_node(Node record, size_t include, bool is_one, bool is_optional);

Node typed_node(std::string name, ConnectType::Kind kind, bool optional, decltype(Node::source) source = OwnedDatum());

}  // namespace connector

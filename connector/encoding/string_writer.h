#pragma once

#include <string>

#include "connector/encoding/node.h"

// Kafka Connect's StringConverter, which sends what Java's toString gives: 42, or Struct{id=42}.
namespace connector {

// Throws ConfigError for a part of a struct that Java prints as an address in memory, or in the worker's time zone.
void require_printable(const Node& node);

// For a value, or a struct of values. Returns false, and appends nothing, for NULL. Throws as NodeReader does.
bool append_printed(std::string& out, const Node& node, const NodeInput& input, NodeReader& reader);

}  // namespace connector

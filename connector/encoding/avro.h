#pragma once

#include <string>

#include "connector/encoding/node.h"

namespace connector {

// The schema that Confluent's and Apicurio's converters make of Connect's, to the byte. A name that Avro does not
// allow is adjusted. Throws ConfigError if two fields come to have one name.
std::string avro_schema(const Node& root);

// The name of a record as that schema has it, or that of any other type.
std::string avro_name(const Node& node);

// Appends Avro's binary encoding. Throws as NodeReader does, and Unsendable for a value that the schema cannot hold.
void append_avro(std::string& out, const Node& node, const NodeInput& input, NodeReader& reader);

}  // namespace connector

#pragma once

#include "connector/encoding/json_writer.h"
#include "connector/encoding/record_nodes.h"

namespace connector {

// One value of a column, as format = "debezium" writes it by default.
inline void append_debezium(std::string& out, const binlog::Column& column, const binlog::Value& value) {
  const binlog::TableDef table{.columns = {column}};
  const Node node = record_node({.source = RecordField::Column()}, {{.debezium = true}, table}, "");
  std::string scratch;
  JsonNodeWriter().append_datum(out, node.coder->convert(value, scratch), node);
}

}  // namespace connector

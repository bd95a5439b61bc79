#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "connector/encoding/change_source.h"
#include "connector/encoding/connect_type.h"
#include "connector/format/record.h"

namespace connector {

// One part of a key or a value: its schema, and where each message has its value from.
struct Node {
  // Whose columns it and its children read.
  enum class Rows : uint8_t { same, before, after, included };
  // Of a ChangeFacts.
  enum class Fact : uint8_t {
    committed_ms,
    committed_us,
    committed_ns,
    snapshot,
    snapshot_or_null,
    server_id,
    gtid,
    file,
    pos,
    row,
    thread,
    op,
    deleted,
    now_ms,
    now_us,
    now_ns,
  };
  // A struct of its children, or an array with its one child for each included row.
  struct Children {};
  // The text of an event's key.
  struct Key {};

  std::string name;  // in its struct
  ConnectType type;
  std::variant<Children, RecordField::Column, RecordField::Computation, OwnedDatum, Fact, Key> source;
  Rows rows = Rows::same;
  size_t include = 0;                // an index into Subject::included
  std::optional<ColumnCoder> coder;  // of a column or a computation; without one, it has its readable JSON
  std::vector<Node> children;        // those of a geometry or a vector only describe it
  std::optional<EnvelopeTail> tail;  // writes the JSON of all children after the first two

  // These are for the Encoder.
  std::string label;  // ,"name":
  // Shared by the nodes that are one column, if that is optional and has a default.
  std::optional<size_t> default_slot;
};

// What the nodes of one message read. It borrows all of it.
struct NodeInput {
  const Subject& subject;
  const ChangeFacts* change = nullptr;
  std::string_view key;
};

// Finds the values of nodes, with buffers that it keeps. One thread.
class NodeReader {
 public:
  // The row that a node other than an array stands for, if that is not its parent's. False for NULL.
  static binlog::Row own_row(const Node& node, const Subject& subject);

  // Both last until the next call, and throw Unsendable or binlog::Malformed. The first is for a node without a coder.
  binlog::Value value(const Node& node, const Subject& subject) {
    const auto* column = std::get_if<RecordField::Column>(&node.source);
    return column != nullptr && !column->converter ? subject.row.value(column->index, cell_) : derived(node, subject);
  }
  Datum datum(const Node& node, const NodeInput& input) {
    return node.coder ? converted(node, value(node, input.subject)) : given(node, input);
  }
  // For a node with a coder.
  Datum converted(const Node& node, const binlog::Value& value) { return node.coder->convert(value, coded_); }

 private:
  binlog::Value derived(const Node& node, const Subject& subject);
  Datum given(const Node& node, const NodeInput& input);

  std::string cell_;
  std::string converted_;
  std::string coded_;
};

// For a BIGINT UNSIGNED that no int64 holds.
[[noreturn]] void refuse_unsigned(const Node& node);

// The x and y of a POINT, which must not be empty.
std::pair<double, double> coordinates_of(const binlog::Geometry& point);

}  // namespace connector

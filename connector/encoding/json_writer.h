#pragma once

#include <string>
#include <vector>

#include "connector/encoding/node.h"

namespace connector {

// Writes nodes as Kafka Connect's JsonConverter does. One thread.
class JsonNodeWriter {
 public:
  // A `"default":...` within the text of a schema.
  struct DefaultSpan {
    size_t start = 0;
    size_t size = 0;
    size_t slot = 0;  // Node::default_slot
  };

  explicit JsonNodeWriter(bool escapes_as_jackson = false, bool has_numeric_decimals = false)
      : escapes_as_jackson_(escapes_as_jackson), has_numeric_decimals_(has_numeric_decimals) {}

  // Notes where the default of each node with a slot lies in `out`.
  void append_schema(std::string& out, const Node& node, std::vector<DefaultSpan>& spans) const;
  // Throws as NodeReader does. With `must_fit`, a number that its type cannot hold is Unsendable too.
  void append(std::string& out, const Node& node, const NodeInput& input, bool must_fit);
  // The default slots of the nodes that were NULL. The caller clears it.
  std::vector<size_t>& null_slots() { return null_slots_; }

  void append_datum(std::string& out, const Datum& datum, const Node& node) const;
  void append_string(std::string& out, std::string_view text) const;

 private:
  void append_own(std::string& out, const Node& node, const NodeInput& input, bool must_fit);
  void append_struct(std::string& out, const Node& node, const NodeInput& input, bool must_fit);
  void append_value(std::string& out, const Datum& datum, const Node& node, bool must_fit);
  void append_list(std::string& out, const Node& node, const NodeInput& input, bool must_fit);
  void append_null(std::string& out, const Node& node);

  bool escapes_as_jackson_;
  bool has_numeric_decimals_;
  NodeReader reader_;
  std::vector<size_t> null_slots_;
};

}  // namespace connector

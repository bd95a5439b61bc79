#include "connector/format/value_json.h"

#include <type_traits>

#include "base/json.h"
#include "connector/format/pieces.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

// The values whose text is JSON already.
template <typename T>
constexpr bool kBare =
    std::is_arithmetic_v<T> || std::is_same_v<T, binlog::Geometry> || std::is_same_v<T, binlog::Vector>;

struct JsonWriter {
  std::string& out;
  const binlog::Value& value;

  void operator()(binlog::Null) const { out += "null"; }
  void operator()(int64_t number) const { append_integer(out, number); }
  void operator()(const binlog::Text& text) const { base::append_json_string(out, text.utf8); }
  void operator()(const binlog::Json& json) const { append_compact(out, json); }

  // The text of the rest needs no escapes.
  template <typename T>
  void operator()(const T&) const {
    if (!kBare<T>) out += '"';
    append_text(out, value);
    if (!kBare<T>) out += '"';
  }
};

}  // namespace

void append_json(std::string& out, const binlog::Value& value) { std::visit(JsonWriter{out, value}, value); }

}  // namespace connector

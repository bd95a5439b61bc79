#include "connector/format/value_text.h"

#include "base/json.h"
#include "binlog/value/digits.h"
#include "connector/format/pieces.h"

namespace connector {
namespace {

using binlog::FloatStyle;

struct TextWriter {
  std::string& out;

  void operator()(binlog::Null) const {}
  void operator()(int64_t number) const { append_integer(out, number); }
  void operator()(uint64_t number) const { append_integer(out, number); }
  void operator()(float number) const { append_float(out, number, FloatStyle::mysql); }
  void operator()(double number) const { append_float(out, number, FloatStyle::mysql); }
  void operator()(const binlog::Decimal& decimal) const { out += decimal.text; }
  void operator()(const binlog::Text& text) const { out += text.utf8; }
  void operator()(const binlog::Bytes& bytes) const { base::append_base64(out, bytes.data); }
  void operator()(const binlog::Json& json) const { out += json.text; }
  void operator()(const binlog::Vector& vector) const { append_vector(out, vector, FloatStyle::mysql); }

  void operator()(const binlog::Geometry& geometry) const {
    out += R"({"srid":)";
    append_integer(out, geometry.srid);
    out += R"(,"wkb":)";
    append_quoted_base64(out, geometry.wkb);
    out += '}';
  }

  void operator()(const binlog::Date& date) const {
    append_written(out, [&](char* at) { return binlog::write_date(at, date); });
  }
  void operator()(const binlog::Time& time) const {
    append_written(out, [&](char* at) { return binlog::write_time(at, time); });
  }
  void operator()(const binlog::DateTime& moment) const {
    append_written(out, [&](char* at) { return binlog::write_datetime(at, moment, 'T'); });
  }
  void operator()(const binlog::Timestamp& instant) const {
    (*this)(instant.utc);
    out += 'Z';
  }
};

}  // namespace

void append_text(std::string& out, const binlog::Value& value) { std::visit(TextWriter{out}, value); }

}  // namespace connector

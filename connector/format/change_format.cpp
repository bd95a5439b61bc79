#include "connector/format/change_format.h"

#include <algorithm>
#include <chrono>

#include "base/json.h"
#include "connector/format/pieces.h"
#include "connector/format/value_debezium.h"
#include "connector/format/value_json.h"

namespace connector {
namespace {

std::string json_string(std::string_view text) {
  std::string json;
  base::append_json_string(json, text);
  return json;
}

char* write(char* at, std::string_view text) { return std::ranges::copy(text, at).out; }

// The envelope's end: the op, and the time now in three units, whose digits are found once.
void append_ending(std::string& out, ChangeOp op) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  std::array<char, binlog::kDigitsRoom> digits;
  const std::string_view ns(digits.data(), std::to_chars(digits.begin(), digits.end(), now.count()).ptr);
  std::array<char, 4 * binlog::kDigitsRoom> text;
  char* at = text.data();
  *at++ = static_cast<char>(op);
  at = write(write(at, R"(","ts_ms":)"), ns.substr(0, ns.size() - 6));
  at = write(write(at, R"(,"ts_us":)"), ns.substr(0, ns.size() - 3));
  at = write(write(at, R"(,"ts_ns":)"), ns);
  *at++ = '}';
  out.append(text.data(), at - text.data());
}

}  // namespace

void ChangeSource::set(const binlog::Commit& commit) {
  time_ms_.clear();
  append_integer(time_ms_, commit.time_us / 1000);

  time_us_.clear();
  append_integer(time_us_, commit.time_us);
  const size_t digits = time_us_.size();
  time_us_ += R"(,"ts_ns":)";
  time_us_.append(time_us_, 0, digits);
  if (commit.time_us != 0) time_us_ += "000";

  place_.clear();
  append_integer(place_, commit.server_id);
  if (commit.gtid) {
    place_ += R"(,"gtid":")";
    commit.gtid->append_to(place_);
    place_ += R"(","file":)";
  } else {
    place_ += R"(,"gtid":null,"file":)";
  }
  base::append_json_string(place_, commit.start.file);
  place_ += R"(,"pos":)";

  thread_ = R"(,"thread":)";
  if (commit.thread_id == 0) {
    thread_ += "null";
  } else {
    append_integer(thread_, commit.thread_id);
  }
  thread_ += R"(,"query":null},"transaction":null,"op":")";
}

EnvelopeEncoder::EnvelopeEncoder(std::string_view connector_name, ChangeFormat format, const binlog::TableDef& table,
                                 const RecordField& row)
    : format_(format),
      key_(compile(compile_row(table, table.key))),
      fields_(compile(row)),
      connector_(R"(,"source":{"version":")" AFTERCOMMIT_VERSION R"(","connector":"mysql","name":)" +
                 json_string(connector_name) + R"(,"ts_ms":)"),
      database_(R"(","db":)" + json_string(table.name.database) + R"(,"sequence":null,"ts_us":)"),
      table_(R"(,"table":)" + json_string(table.name.table) + R"(,"server_id":)") {}

std::vector<EnvelopeEncoder::Field> EnvelopeEncoder::compile(const RecordField& record) {
  std::vector<Field> fields;
  for (const RecordField& member : std::get<RecordField::Members>(record.source)) {
    Field field{(fields.empty() ? "" : ",") + json_string(member.name) + ':'};
    if (const auto* column = std::get_if<RecordField::Column>(&member.source)) {
      field.column = column->index;
    } else if (const auto* computed = std::get_if<RecordField::Computation>(&member.source)) {
      field.computed = *computed;
    } else {
      const std::string& text = std::get<RecordField::Constant>(member.source).text;
      field.prefix += member.type == ValueType::text ? json_string(text) : text;
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

void EnvelopeEncoder::append_key(std::string& out, const binlog::Row& row) { append_row(out, key_, row); }

void EnvelopeEncoder::append_envelope(std::string& out, ChangeOp op, const binlog::Row& before,
                                      const binlog::Row& after, const ChangeSource& source, uint64_t log_offset,
                                      uint32_t row_in_event) {
  out += R"({"before":)";
  append_row(out, fields_, before);
  out += R"(,"after":)";
  append_row(out, fields_, after);
  out += connector_;
  out += source.time_ms_;
  // Debezium's word for a scan that runs beside the stream.
  out += op == ChangeOp::read ? R"(,"snapshot":"incremental)" : R"(,"snapshot":"false)";
  out += database_;
  out += source.time_us_;
  out += table_;
  out += source.place_;
  append_written(out, [&](char* at) {
    at = write(std::to_chars(at, at + 20, log_offset).ptr, R"(,"row":)");
    return std::to_chars(at, at + 10, row_in_event).ptr;
  });
  out += source.thread_;
  append_ending(out, op);
}

void EnvelopeEncoder::append_row(std::string& out, std::span<const Field> fields, const binlog::Row& row) {
  if (!row) {
    out += "null";
    return;
  }
  out += '{';
  for (const Field& field : fields) {
    out += field.prefix;
    if (field.column) {
      append_value(out, &row.table().columns[*field.column], row.value(*field.column, value_scratch_));
    } else if (field.computed) {
      append_value(out, field.computed->column(), field.computed->evaluate({row}));
    }
  }
  out += '}';
}

void EnvelopeEncoder::append_value(std::string& out, const binlog::Column* column, const binlog::Value& value) {
  format_ == ChangeFormat::json || column == nullptr ? append_json(out, value)
                                                     : append_debezium(out, *column, value, format_scratch_);
}

}  // namespace connector

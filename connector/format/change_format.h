#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/row.h"
#include "binlog/wire/position.h"
#include "connector/format/record.h"

namespace connector {

// Both have Debezium's key and envelope; they differ in how they write values.
enum class ChangeFormat : uint8_t { json, debezium };

enum class ChangeOp : char { create = 'c', update = 'u', remove = 'd', read = 'r', truncate = 't' };

// The parts of an envelope's `source` that all changes of one transaction share, written once. Keep it for the next
// transaction, as it keeps its buffers.
class ChangeSource {
 public:
  // For scanned rows, give the time of the scan and whatever else is known; the rest may stay empty.
  void set(const binlog::Commit& commit);

 private:
  friend class EnvelopeEncoder;

  std::string time_ms_;
  std::string time_us_;  // up to the table's name
  std::string place_;    // from the table's name to the event's offset
  std::string thread_;   // from the row's number to the op

  // What those were last written from.
  uint32_t server_id_ = 0;
  std::optional<binlog::GtidSource> gtid_source_;
  size_t origin_size_ = 0;  // of `place_`, up to the GTID's number
  std::string file_;
  std::string file_text_;
  uint32_t thread_id_ = 0;
};

// Writes the keys and envelopes of one table's changes, with no allocation per row. One thread.
// Rows must have the columns of the table that it was made for; reading them can throw binlog::Malformed or Unsendable.
class EnvelopeEncoder {
 public:
  // `row` is the record of `before` and `after`, whose members are columns, constants or computed. Borrows none of its
  // arguments. A truncate needs only the table's name.
  EnvelopeEncoder(std::string_view connector_name, ChangeFormat format, const binlog::TableDef& table,
                  const RecordField& row);

  bool has_key() const { return !key_.empty(); }
  // {"id":1}
  void append_key(std::string& out, const binlog::Row& row);

  // A side that has no row is null. `log_offset` and `row_in_event` are those of binlog::Change.
  void append_envelope(std::string& out, ChangeOp op, const binlog::Row& before, const binlog::Row& after,
                       const ChangeSource& source, uint64_t log_offset, uint32_t row_in_event);

 private:
  struct Field {
    std::string prefix;  // ,"name": and for a constant, its value too
    std::optional<size_t> column;
    std::shared_ptr<Computed> computed;
  };

  static std::vector<Field> compile(const RecordField& record);
  void append_value(std::string& out, const binlog::Column* column, const binlog::Value& value);
  void append_row(std::string& out, std::span<const Field> fields, const binlog::Row& row);

  ChangeFormat format_;
  std::vector<Field> key_;
  std::vector<Field> fields_;
  std::string connector_;  // from `source` to its first time
  std::string database_;
  std::string table_;
  std::string value_scratch_;
  std::string format_scratch_;
};

}  // namespace connector

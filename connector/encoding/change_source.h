#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "binlog/wire/position.h"
#include "binlog/wire/table_name.h"

namespace connector {

enum class ChangeOp : char { create = 'c', update = 'u', remove = 'd', read = 'r', truncate = 't' };

// The parts of an envelope's `source` that all changes of one transaction share, written once. Keep it for the next
// transaction, as it keeps its buffers.
class ChangeSource {
 public:
  // For scanned rows, give the time of the scan and whatever else is known; the rest may stay empty.
  void set(const binlog::Commit& commit);

 private:
  friend class EnvelopeTail;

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

// What an envelope says of a change, beside its rows. It borrows the commit and the source.
struct ChangeFacts {
  ChangeOp op;
  const binlog::Commit& commit;
  const ChangeSource& source;  // of that commit
  uint64_t log_offset = 0;     // these two are those of binlog::Change
  uint32_t row_in_event = 0;
  int64_t now_ns = 0;
};

// Writes what follows `after` in the JSON envelopes of one table, with no allocation and few copies.
class EnvelopeTail {
 public:
  EnvelopeTail(std::string_view connector_name, const binlog::TableName& table);

  void append(std::string& out, const ChangeFacts& change) const;

 private:
  std::string connector_;  // from `source` to its first time
  std::string database_;
  std::string table_;
  // What follows the op, and the time that this was last written for.
  mutable std::string ending_;
  mutable int64_t ending_ns_ = -1;
};

}  // namespace connector

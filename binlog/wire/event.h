#pragma once

#include <cstdint>
#include <string_view>

namespace binlog {

enum class EventType : uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  intvar = 5,
  append_block = 9,
  delete_file = 11,
  rand = 13,
  user_var = 14,
  format_description = 15,
  xid = 16,
  begin_load_query = 17,
  execute_load_query = 18,
  table_map = 19,
  write_rows_v1 = 23,
  update_rows_v1 = 24,
  delete_rows_v1 = 25,
  incident = 26,
  heartbeat = 27,
  ignorable = 28,
  rows_query = 29,
  write_rows = 30,
  update_rows = 31,
  delete_rows = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update_rows = 39,
  transaction_payload = 40,
  heartbeat_v2 = 41,
  gtid_tagged = 42,
  // MariaDB's.
  annotate_rows = 160,
  checkpoint = 161,
  domain_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  compressed_query = 165,
  compressed_write_rows = 166,
  compressed_update_rows = 167,
  compressed_delete_rows = 168,
};

inline bool inserts_rows(EventType type) { return type == EventType::write_rows || type == EventType::write_rows_v1; }
inline bool deletes_rows(EventType type) { return type == EventType::delete_rows || type == EventType::delete_rows_v1; }

inline constexpr size_t kEventHeaderSize = 19;

// One event. `body` borrows the bytes that were parsed, and has neither header nor checksum.
struct Event {
  EventType type = EventType::ignorable;
  uint32_t timestamp = 0;  // seconds; when the statement began
  uint32_t server_id = 0;  // where it was first written
  uint32_t size = 0;       // header and checksum included
  uint32_t end = 0;        // the low 32 bits of the offset of its end; 0 if it has no place in the file
  uint16_t flags = 0;
  std::string_view body;

  bool thread_specific() const { return (flags & 0x4) != 0; }
  bool ignorable() const { return (flags & 0x80) != 0; }
};

// Throws Malformed if the size or the checksum is wrong.
Event parse_event(std::string_view bytes, bool checksummed);

// Whether the file that a whole FORMAT_DESCRIPTION event opens has checksums.
bool announces_checksums(std::string_view bytes);

}  // namespace binlog

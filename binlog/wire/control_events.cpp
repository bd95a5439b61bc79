#include "binlog/wire/control_events.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "binlog/wire/bytes.h"
#include "binlog/wire/mariadb_events.h"

// Layouts: libs/mysql/binlog/event and libs/mysql/serialization in mysql-server 8.4.

namespace binlog {
namespace {

// The first byte's trailing one bits count the bytes that follow it.
uint64_t read_varint(ByteReader& in) {
  const uint8_t first = in.u8();
  const int more = std::countr_one(first);
  if (more == 8) return in.u64();
  return (more == 0 ? first : in.little_endian(more) << 8 | first) >> (more + 1);
}

void parse_tagged_gtid(ByteReader in, Commit& commit) {
  enum Field : uint8_t { uuid = 1, number = 2, tag = 3, immediate_time = 6, original_time = 7 };
  Gtid& gtid = commit.gtid.emplace();
  for (int i = 0; i < 3; ++i) read_varint(in);  // the format's version, its size and its last required field
  while (!in.empty()) {
    const uint64_t field = read_varint(in);
    if (field > original_time) break;
    if (field == uuid) {
      for (uint8_t& byte : gtid.source.uuid) byte = read_varint(in);
      continue;
    }
    const uint64_t value = read_varint(in);
    if (field == number) gtid.number = static_cast<int64_t>(value >> 1);
    if (field == tag) gtid.source.tag = in.take(value);
    if (field == immediate_time || field == original_time) commit.time_us = static_cast<int64_t>(value);
  }
  if (!is_gtid_tag(gtid.source.tag)) throw Malformed("a GTID has an invalid tag");
}

void parse_plain_gtid(ByteReader in, bool anonymous, Commit& commit) {
  constexpr uint64_t kOriginalFollows = uint64_t{1} << 55;
  in.skip(1);
  Gtid gtid;
  std::memcpy(gtid.source.uuid.data(), in.take(16).data(), 16);
  gtid.number = static_cast<int64_t>(in.u64());
  if (!anonymous) commit.gtid = std::move(gtid);
  in.skip(17);  // the logical clock
  if (in.empty()) return;
  const uint64_t immediate = in.little_endian(7);
  commit.time_us = static_cast<int64_t>((immediate & kOriginalFollows) != 0 ? in.little_endian(7) : immediate);
}

std::vector<std::string_view> read_database_names(ByteReader& in) {
  constexpr uint8_t kTooMany = 254;
  const uint8_t count = in.u8();
  std::vector<std::string_view> names(count == kTooMany ? 0 : count);
  for (std::string_view& name : names) {
    name = in.take(in.rest().find('\0'));
    in.skip(1);
  }
  return names;
}

}  // namespace

void parse_gtid_event(const Event& event, Commit& commit) {
  commit.gtid.reset();
  commit.time_us = 0;
  commit.server_id = event.server_id;
  if (event.type == EventType::gtid_tagged) {
    parse_tagged_gtid(ByteReader(event.body), commit);
  } else {
    parse_plain_gtid(ByteReader(event.body), event.type == EventType::anonymous_gtid, commit);
  }
  if (commit.gtid && (commit.gtid->number <= 0 || commit.gtid->number == std::numeric_limits<int64_t>::max())) {
    throw Malformed("a GTID has an invalid number");
  }
  // A transaction that came from MySQL 5.7 has no commit time.
  if (commit.time_us <= 0) commit.time_us = int64_t{event.timestamp} * 1'000'000;
}

Query parse_query(const Event& event) {
  constexpr size_t kLoadFields = 13;
  ByteReader in(event.body);
  Query query;
  query.thread_id = in.u32();
  in.skip(4);
  const uint8_t database_size = in.u8();
  in.skip(2);
  const uint16_t settings_size = in.u16();
  if (event.type == EventType::execute_load_query) in.skip(kLoadFields);
  query.settings = in.take(settings_size);
  query.database = in.take(database_size);
  in.skip(1);
  query.sql = in.rest();
  return query;
}

QuerySettings parse_query_settings(std::string_view settings) {
  enum Code : uint8_t {
    flags = 0,
    sql_mode = 1,
    auto_increment = 3,
    charsets = 4,
    time_zone = 5,
    catalog = 6,
    time_names = 7,
    database_collation = 8,
    updated_tables = 9,
    invoker = 11,
    databases = 12,
    microseconds = 13,
    timestamp_defaults = 16,
    xid = 17,
  };
  QuerySettings found;
  // The server writes these codes before all others, so an unknown code ends the search.
  for (ByteReader in(settings); !in.empty();) {
    switch (in.u8()) {
      case timestamp_defaults:
        found.explicit_timestamp_defaults = in.u8() != 0;
        break;
      case time_names:
      case database_collation:
        in.skip(2);
        break;
      case microseconds:
        in.skip(3);
        break;
      case flags:
        found.flags = in.u32();
        break;
      case auto_increment:
        in.skip(4);
        break;
      case updated_tables:
        in.skip(8);
        break;
      case invoker:
        in.skip(in.u8());
        [[fallthrough]];
      case time_zone:
      case catalog:
        in.skip(in.u8());
        break;
      case sql_mode:
        found.sql_mode = in.u64();
        break;
      case charsets:
        found.client_collation = in.u16();
        found.connection_collation = in.u16();
        found.server_collation = in.u16();
        break;
      case databases:
        found.databases_used = read_database_names(in);
        break;
      case xid:
        found.has_xid = true;
        return found;
      default:
        return found;
    }
  }
  return found;
}

std::optional<GtidSet> parse_earlier_gtids(const Event& event) {
  if (event.type == EventType::previous_gtids) return GtidSet::decode(event.body);
  return event.type == EventType::gtid_list ? std::optional(parse_gtid_list(event.body)) : std::nullopt;
}

FilePosition parse_rotate(std::string_view body) {
  ByteReader in(body);
  const uint64_t offset = in.u64();
  return {std::string(in.rest()), offset};
}

FilePosition parse_long_heartbeat(std::string_view body) {
  enum Field : uint8_t { end = 0, file = 1, offset = 2 };
  FilePosition position;
  for (ByteReader in(body); !in.empty();) {
    const uint64_t field = in.packed();
    if (field == end) break;
    const std::string_view value = in.packed_bytes();
    if (field == file) position.file = value.substr(value.rfind('/') + 1);
    if (field == offset) position.offset = ByteReader(value).packed();
  }
  return position;
}

}  // namespace binlog

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <optional>
#include "binlog/wire/event.h"
#include "binlog/wire/position.h"

namespace binlog {

// The bodies of the events that are not about rows. All of these throw Malformed.

// Sets the GTID, the time and the server of `commit` from any of the three events that open a transaction.
void parse_gtid_event(const Event& event, Commit& commit);

// A QUERY or EXECUTE_LOAD_QUERY event. The views borrow its body.
struct Query {
  uint32_t thread_id = 0;
  std::string_view settings;
  std::string_view database;
  std::string_view sql;  // in the client's character set
};
Query parse_query(const Event& event);

struct QuerySettings {
  uint64_t sql_mode = 0;
  uint16_t client_collation = 0;  // 0 if it is not given, nor then the next two
  uint16_t connection_collation = 0;
  uint16_t server_collation = 0;
  bool has_xid = false;
  std::optional<bool> explicit_timestamp_defaults;
  std::vector<std::string_view> databases_used;  // empty if they are not given
};
QuerySettings parse_query_settings(std::string_view settings);

FilePosition parse_rotate(std::string_view body);
FilePosition parse_long_heartbeat(std::string_view body);
// From a FORMAT_DESCRIPTION: 80402 for 8.4.2.
unsigned parse_server_version(std::string_view body);

}  // namespace binlog

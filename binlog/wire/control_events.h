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
  std::string_view sql;      // in the client's character set
  bool is_verbatim = false;  // it is known to be the client's own text
};
Query parse_query(const Event& event);

struct QuerySettings {
  uint32_t flags = 0;
  uint64_t sql_mode = 0;
  uint16_t client_collation = 0;  // 0 if it is not given, nor then the next two
  uint16_t connection_collation = 0;
  uint16_t server_collation = 0;
  bool has_xid = false;
  std::optional<bool> explicit_timestamp_defaults;
  std::vector<std::string_view> databases_used;  // empty if they are not given
};
QuerySettings parse_query_settings(std::string_view settings);

// The GTIDs of all earlier files; empty unless the event is the one that lists those.
std::optional<GtidSet> parse_earlier_gtids(const Event& event);

FilePosition parse_rotate(std::string_view body);
FilePosition parse_long_heartbeat(std::string_view body);

}  // namespace binlog

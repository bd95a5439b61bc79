#include "binlog/gate/relay_log.h"

#include <fmt/format.h>

#include "base/rebuff.h"

namespace binlog {
namespace {

constexpr size_t kEventsPerQuery = 500;

enum Field { file, position, type, server_id, end_on_primary, info };

bool leaves_transaction_open(const std::vector<std::string>& event) {
  const std::string& kind = event[type];
  if (kind == "Query") {
    return event[info] == "BEGIN" || event[info].starts_with("XA START") || event[info].starts_with("XA END") ||
           event[info].starts_with("SAVEPOINT");
  }
  return kind == "Anonymous_Gtid" || kind == "Table_map" || kind == "Rows_query" ||
         kind.find("_rows") != std::string::npos;
}

}  // namespace

bool has_only_a_fragment_left(Session& replica, const Channel& channel) {
  if (channel.applied.file != channel.received.file) return false;
  try {
    for (std::string from = std::to_string(channel.next_in_relay_log.offset);;) {
      const Result events = replica.query(fmt::format("SHOW RELAYLOG EVENTS IN {} FROM {} LIMIT {} FOR CHANNEL {}",
                                                      quote_text(channel.next_in_relay_log.file), from, kEventsPerQuery,
                                                      quote_text(channel.name)));
      for (const auto& event : events.rows) {
        if (!leaves_transaction_open(event)) return false;
        if (std::stoull(event[end_on_primary]) == channel.received.offset) return true;
      }
      if (events.rows.size() < kEventsPerQuery) return false;
      from = events.rows.back()[position];
    }
  } catch (const SqlError&) {
    return false;  // the applier has moved on, and removed the file
  } catch (const base::Rebuff&) {
    return false;
  }
}

}  // namespace binlog

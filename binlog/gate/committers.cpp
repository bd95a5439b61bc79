#include "binlog/gate/committers.h"

#include <fmt/format.h>

namespace binlog {

std::set<uint32_t> committing_threads(Session& session) {
  const auto refuse = [&](const char* obstacle, const std::string& fix) {
    return base::Fault(
        fmt::format("with gtid_mode OFF, only performance_schema.threads tells when a transaction is readable "
                    "on {}, and {}",
                    session.endpoint().label(), obstacle),
        fix + "  (or set gtid_mode = ON)");
  };
  Result result;
  try {
    // XA COMMIT has no state of its own. Our own thread is asked for as proof that the table is being filled.
    result = session.query(
        "SELECT PROCESSLIST_ID, PROCESSLIST_ID = CONNECTION_ID() FROM performance_schema.threads "
        "WHERE PROCESSLIST_ID = CONNECTION_ID() OR PROCESSLIST_ID IS NOT NULL AND ("
        "LOWER(PROCESSLIST_STATE) LIKE '%commit%' OR PROCESSLIST_STATE LIKE '%semi-sync%' "
        "OR PROCESSLIST_COMMAND <> 'Sleep' AND UPPER(PROCESSLIST_INFO) LIKE '%XA%COMMIT%')");
  } catch (const SqlError& error) {
    if (!error.denied()) throw;
    throw refuse("this account may not read it", fmt::format("GRANT SELECT ON performance_schema.threads TO {};",
                                                             quote_account(session.endpoint().user)));
  }
  if (result.rows.empty()) throw refuse("performance_schema is OFF", "start the server with --performance-schema=ON");

  std::set<uint32_t> threads;
  for (const auto& row : result.rows) {
    if (row[1] == "0") threads.insert(std::stoull(row[0]));
  }
  return threads;
}

}  // namespace binlog

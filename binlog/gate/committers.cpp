#include "binlog/gate/committers.h"

#include <fmt/format.h>

namespace binlog {
namespace {

// The excluded states come before a transaction is logged, and last as long as some other transaction, a backup or an
// ALTER TABLE does.
constexpr std::string_view kInCommit =
    "(LOWER(PROCESSLIST_STATE) LIKE '%commit%' OR PROCESSLIST_STATE LIKE '%semi-sync%') "
    "AND PROCESSLIST_STATE NOT IN ('Waiting for preceding transaction to commit', "
    "'Waiting for dependent transaction to commit', 'Waiting for commit lock', "
    "'committing alter table to storage engine')";

// Older servers commit in the state that a statement begins or ends with. No thread stays long in any of these.
constexpr std::string_view kMayBeInCommit =
    "PROCESSLIST_COMMAND IN ('Query', 'Execute') AND (COALESCE(PROCESSLIST_STATE, 'init') IN ('starting', 'init', "
    "'checking permissions', 'Opening tables', 'end', 'query end', 'closing tables', 'freeing items', 'cleaning up') "
    "OR PROCESSLIST_STATE LIKE '%semi-sync%' OR LOWER(PROCESSLIST_STATE) LIKE '%handler commit')";

// XA COMMIT has no state of its own, so only its text shows it. An idle applier still shows its last statement.
constexpr std::string_view kInXaCommit =
    "UPPER(PROCESSLIST_INFO) LIKE 'XA%COMMIT%' "
    "AND (PROCESSLIST_STATE LIKE 'Waiting %' OR PROCESSLIST_STATE LIKE '%has read all relay log%') IS NOT TRUE";

// Comments can hide the words XA COMMIT, since the server shows 1,024 bytes, and none from the first that is not UTF-8.
// Such a statement counts while it keeps the state that comes before any statement, or that the last one left.
constexpr std::string_view kInHiddenXaCommit =
    "COALESCE(PROCESSLIST_STATE, 'init') IN ('starting', 'init', 'checking permissions', 'end', 'query end', "
    "'closing tables', 'freeing items', 'cleaning up') "
    "AND (UPPER(PROCESSLIST_INFO) LIKE '%XA%COMMIT%' OR LENGTH(PROCESSLIST_INFO) > 1000 "
    "OR SUBSTRING_INDEX(PROCESSLIST_INFO, '*/', -1) LIKE '%/*%' "
    "OR SUBSTRING_INDEX(PROCESSLIST_INFO, '\\n', -1) LIKE '%#%' "
    "OR SUBSTRING_INDEX(PROCESSLIST_INFO, '\\n', -1) LIKE '%-- %')";

// The old names are shown under terminology_use_previous.
constexpr std::string_view kApplier =
    "NAME IN ('thread/sql/replica_sql', 'thread/sql/replica_worker', 'thread/sql/slave_sql', "
    "'thread/sql/slave_worker')";

constexpr std::string_view kLastApplied =
    "(SELECT MAX(LAST_APPLIED_TRANSACTION_END_APPLY_TIMESTAMP) "
    "FROM performance_schema.replication_applier_status_by_worker w WHERE w.THREAD_ID = t.THREAD_ID)";

// Our own thread is asked for as proof that the table is being filled.
Result read_threads(Session& session, Sight sight) {
  return session.query(fmt::format(
      "SELECT PROCESSLIST_ID, PROCESSLIST_ID = CONNECTION_ID(), {0}, IF({0}, {1}, NULL) "
      "FROM performance_schema.threads t WHERE PROCESSLIST_ID = CONNECTION_ID() OR PROCESSLIST_ID IS NOT NULL "
      "AND ({2} OR PROCESSLIST_COMMAND <> 'Sleep' AND ({3} OR {4}))",
      kApplier, sight == Sight::progress ? kLastApplied : "NULL",
      session.dialect().shows_commits ? kInCommit : kMayBeInCommit, kInXaCommit, kInHiddenXaCommit));
}

}  // namespace

Sight sight_of(Session& session) {
  if (!session.dialect().shows_commits) return Sight::none;
  for (const Sight sight : {Sight::progress, Sight::states}) {
    try {
      return read_threads(session, sight).rows.empty() ? Sight::none : sight;
    } catch (const SqlError& error) {
      if (!error.denied() && !error.missing()) throw;
    }
  }
  return Sight::none;
}

Committers committing_threads(Session& session, Sight sight) {
  const auto refuse = [&](const char* obstacle, const std::string& fix) {
    return base::Fault(
        fmt::format("with gtid_mode OFF, only performance_schema.threads tells when a transaction is readable "
                    "on {}, and {}",
                    session.endpoint().label(), obstacle),
        fix + "  (or set gtid_mode = ON)");
  };
  Result result;
  try {
    result = read_threads(session, sight);
  } catch (const SqlError& error) {
    if (!error.denied()) throw;
    throw refuse("this account may not read it", fmt::format("GRANT SELECT ON performance_schema.threads TO {};",
                                                             quote_account(session.endpoint().user)));
  }
  if (result.rows.empty()) throw refuse("performance_schema is OFF", "start the server with --performance-schema=ON");

  enum Field { id, ours, applier, last_applied };
  Committers threads;
  for (const auto& row : result.rows) {
    if (row[ours] == "0") threads[std::stoull(row[id])] = {row[applier] == "1", row[last_applied]};
  }
  return threads;
}

}  // namespace binlog

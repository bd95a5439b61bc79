#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "binlog/client/flavor.h"
#include "binlog/client/server.h"
#include "binlog/wire/mariadb_gtid.h"

namespace binlog {
namespace {

using namespace std::chrono_literals;

Dialect mariadb_dialect(unsigned version) {
  return {.product = "MariaDB",
          .version = version,
          .is_supported = version >= 100500,
          // MariaDB's metadata does not tell a UUID from bytes, nor a hidden column from the table's own.
          .has_row_metadata = false,
          .logs_key_hashes = true,
          .dumps_by_exact_set = false,
          .shows_commits = false,
          .counts_branches_early = true,
          .has_atomic_ddl = false,
          .has_table_values = false,
          .has_recursion = false,
          .skips_locked_rows = version >= 100600,
          .has_invisible_indexes = false,
          .quotes_defaults = true,
          .prints_negative_zero = false,
          .computes_as_mysql_8 = false,
          .persists_settings = false,
          .replica = "slave",
          .replication_grants = "REPLICATION SLAVE, BINLOG MONITOR, SLAVE MONITOR",
          .row_counters = "'Handler_write', 'Handler_update', 'Handler_delete'",
          .retention = "expire_logs_days",
          .week_of_retention = "7"};
}

std::string uuid_from_id(const std::string& server_id) {
  return uuid_text(uuid_of_server_id(static_cast<uint32_t>(std::stoul(server_id))));
}

GtidSet parse_gtid_state(const std::string& text) {
  auto gtids = GtidSet::parse(text);
  if (!gtids) throw Malformed(fmt::format("`{}` is not a list of GTIDs", text));
  return *gtids;
}

// Whether each domain has got at least as far in `reached`.
bool is_overtaken(const GtidSet& gtids, const GtidSet& reached) {
  const std::vector<Gtid> ends = reached.lasts();
  return std::ranges::all_of(gtids.lasts(), [&](const Gtid& gtid) {
    return std::ranges::any_of(ends, [&](const Gtid& end) {
      return end == gtid || (end.source.tag == gtid.source.tag && end.number > gtid.number);
    });
  });
}

// The end of what the engine has committed. The log's own end and its GTIDs move earlier.
FilePosition committed_end(Session& session) {
  FilePosition end;
  for (const auto& row : session.query("SHOW STATUS LIKE 'Binlog_snapshot_%'").rows) {
    if (row[0].ends_with("file")) end.file = row[1];
    if (row[0].ends_with("position")) end.offset = std::stoull(row[1]);
  }
  return end;
}

class MariaDbFlavor final : public Flavor {
 public:
  using Flavor::Flavor;

  std::string_view session_settings() const override {
    return ", max_statement_time = 0, optimizer_switch = 'extended_keys=on', in_predicate_conversion_threshold = 0";
  }

  std::string_view with_time_limit(std::string_view sql, std::string& scratch) const override {
    constexpr std::string_view kHinted = "SELECT /*+ MAX_EXECUTION_TIME(";
    if (!sql.starts_with(kHinted)) return sql;
    const std::string_view milliseconds = sql.substr(kHinted.size(), sql.find(')') - kHinted.size());
    return scratch = fmt::format("SET STATEMENT max_statement_time = {}e-3 FOR {}", milliseconds, sql);
  }

  void translate(std::map<std::string, std::string>& settings) const override {
    settings["server_uuid"] = uuid_from_id(settings["server_id"]);
    settings["gtid_mode"] = "ON";
    settings.erase("binlog_row_metadata");
  }

  std::string server_uuid(Session& session) const override { return uuid_from_id(session.value("SELECT @@server_id")); }

  std::vector<Channel> channels(Session& session) const override {
    const Result status = session.query("SHOW ALL SLAVES STATUS");
    std::vector<Channel> found;
    found.reserve(status.rows.size());
    for (size_t row = 0; row < status.rows.size(); ++row) {
      const auto at = [&](std::string_view heading) { return status.at(row, heading); };
      found.push_back({at("Connection_name"),
                       at("Master_Server_Id") == "0" ? "" : uuid_from_id(at("Master_Server_Id")),
                       {at("Master_Log_File"), std::stoull(at("Read_Master_Log_Pos"))},
                       {at("Relay_Master_Log_File"), std::stoull(at("Exec_Master_Log_Pos"))},
                       at("Slave_SQL_Running") == "Yes",
                       static_cast<uint32_t>(std::stoul(at("Master_Server_Id"))),
                       parse_gtid_state(at("Gtid_IO_Pos"))});
    }
    return found;
  }

  GtidSet executed_gtids(Session& session) const override {
    return parse_gtid_state(session.value("SELECT @@gtid_binlog_state"));
  }

  GtidSet owned_gtids(Session& /*session*/) const override { return {}; }

  GtidSet purged_gtids(Session& session) const override {
    const Result events = session.query("SHOW BINLOG EVENTS LIMIT 3");  // of the oldest file
    for (size_t row = 0; row < events.rows.size(); ++row) {
      const std::string listed = events.at(row, "Info");
      if (events.at(row, "Event_type") == "Gtid_list") return parse_gtid_state(listed.substr(1, listed.size() - 2));
    }
    return {};
  }

  // A position names only the last GTID of each domain, and other servers may have written before that.
  GtidSet implied_by(Session& session, const GtidSet& gtids) const override {
    GtidSet all = gtids;
    const std::vector<Gtid> logged = executed_gtids(session).lasts();
    for (const Gtid& named : gtids.lasts()) {
      if (!named.source.has_domain()) {
        throw base::Fault(
            fmt::format("{} is a GTID of MySQL, and {} runs MariaDB", named.text(), session.endpoint().label()),
            "give the GTIDs as `SELECT @@gtid_binlog_pos` shows them");
      }
      for (const auto& [source, last] : logged) {
        if (source.tag == named.source.tag && !gtids.contains(Gtid{source, 1}) && named.number > 1)
          all.advance({source, std::min(last, named.number - 1)});
      }
    }
    return all;
  }

  bool wait_until_executed(Session& session, const GtidSet& gtids, Patience patience) const override {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    std::optional<FilePosition> logged_before;
    for (auto pause = 100us;; pause = std::min<std::chrono::microseconds>(2 * pause, 5ms)) {
      if (!logged_before) {
        const auto state = session.query("SELECT @@gtid_slave_pos, @@gtid_binlog_state").rows.at(0);
        // A replica counts what it applies once that is committed.
        const GtidSet applied = parse_gtid_state(state[0]);
        const GtidSet logged = parse_gtid_state(state[1]);
        const GtidSet rest = gtids.minus(applied);
        const GtidSet unlogged = rest.minus(logged);
        if (is_overtaken(unlogged, applied)) {
          if (unlogged == rest) return true;
          logged_before = log_status(session).end;
        }
      }
      if (logged_before && committed_end(session).covers(*logged_before)) return true;
      if (std::chrono::steady_clock::now() >= deadline) return false;
      std::this_thread::sleep_for(pause);
    }
  }

  std::optional<std::string> prepare_dump(Session& session, const GtidSet* gtids) const override {
    // Without this the server would leave out its GTID events.
    session.execute("SET @mariadb_slave_capability = 4");
    if (gtids == nullptr) return std::nullopt;
    std::map<std::string, Gtid> by_domain;
    for (const Gtid& gtid : gtids->lasts()) {
      if (Gtid& last = by_domain[gtid.source.tag]; gtid.number > last.number) last = gtid;
    }
    std::string state;
    for (const auto& [domain, last] : by_domain) last.append_to(state += state.empty() ? "" : ",");
    // Without strict mode, a server whose log lacks the named transaction goes on from the next one.
    session.execute(fmt::format("SET @slave_connect_state = {}, @slave_gtid_strict_mode = 1", quote_text(state)));
    return std::nullopt;
  }
};

}  // namespace

std::shared_ptr<const Flavor> mariadb_flavor(unsigned version) {
  return std::make_shared<const MariaDbFlavor>(mariadb_dialect(version));
}

}  // namespace binlog

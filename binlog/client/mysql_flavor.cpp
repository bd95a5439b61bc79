#include <fmt/format.h>

#include <algorithm>

#include "binlog/client/flavor.h"
#include "binlog/client/session.h"

namespace binlog {
namespace {

constexpr unsigned kSaysReplica = 80026;

Dialect mysql_dialect(unsigned version) {
  const bool is_8 = version >= 80011;
  Dialect dialect{.product = "MySQL",
                  .version = version,
                  .is_supported = is_8 || version / 100 == 507,
                  .has_row_metadata = is_8,
                  .shows_commits = version >= kSaysReplica,
                  .counts_branches_early = !is_8,
                  .has_atomic_ddl = is_8,
                  .has_table_values = version >= 80019,
                  .has_recursion = is_8,
                  .skips_locked_rows = is_8,
                  .has_invisible_indexes = is_8,
                  .computes_as_mysql_8 = is_8,
                  .rounds_quotients = version >= 90000,
                  .persists_settings = is_8};
  if (version >= 80200) dialect.log_status = "SHOW BINARY LOG STATUS";
  if (version < kSaysReplica) {
    dialect.position_wait = "MASTER_POS_WAIT";
    dialect.replica = "slave";
  }
  if (!is_8) {
    dialect.retention = "expire_logs_days";
    dialect.week_of_retention = "7";
  }
  return dialect;
}

GtidSet read_gtid_set(Session& session, std::string_view variable) {
  auto gtids = GtidSet::parse(session.value(fmt::format("SELECT @@GLOBAL.{}", variable)));
  if (!gtids) throw Malformed(fmt::format("{} is not a GTID set", variable));
  return *gtids;
}

class MySqlFlavor final : public Flavor {
 public:
  using Flavor::Flavor;

  std::string_view session_settings() const override {
    // A list of keys is looked up, and does not become a scan.
    return "/*!50709 , range_optimizer_max_mem_size = 67108864, optimizer_switch = 'use_index_extensions=on', "
           "max_execution_time = 0 */"
           "/*!80000 , cte_max_recursion_depth = 70000 */"
           // A secondary engine may lag.
           "/*!80013 , use_secondary_engine = OFF */"
           "/*!80030 , show_gipk_in_create_table_and_information_schema = ON */";
  }

  std::string_view with_time_limit(std::string_view sql, std::string& /*scratch*/) const override { return sql; }

  void translate(std::map<std::string, std::string>& /*settings*/) const override {}

  std::string server_uuid(Session& session) const override { return session.value("SELECT @@server_uuid"); }

  std::vector<Channel> channels(Session& session) const override {
    const bool is_new = dialect().version >= kSaysReplica;
    const Result status = session.query(is_new ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS");
    std::vector<Channel> found;
    found.reserve(status.rows.size());
    for (size_t row = 0; row < status.rows.size(); ++row) {
      const auto at = [&](std::string_view before, std::string_view after) {
        return status.at(row, fmt::format("{}{}_{}", before, is_new ? "Source" : "Master", after));
      };
      found.push_back({status.at(row, "Channel_Name"),
                       at("", "UUID"),
                       {at("", "Log_File"), std::stoull(at("Read_", "Log_Pos"))},
                       {at("Relay_", "Log_File"), std::stoull(at("Exec_", "Log_Pos"))},
                       status.at(row, is_new ? "Replica_SQL_Running" : "Slave_SQL_Running") == "Yes",
                       static_cast<uint32_t>(std::stoul(at("", "Server_Id"))),
                       GtidSet::parse(status.at(row, "Retrieved_Gtid_Set")).value_or(GtidSet()),
                       {status.at(row, "Relay_Log_File"), std::stoull(status.at(row, "Relay_Log_Pos"))}});
    }
    return found;
  }

  GtidSet executed_gtids(Session& session) const override { return read_gtid_set(session, "gtid_executed"); }

  GtidSet owned_gtids(Session& session) const override {
    const std::string listed = session.value("SELECT @@GLOBAL.gtid_owned");
    std::string text;
    bool in_thread = false;  // each GTID has its thread after a #
    for (const char c : listed) {
      in_thread = c == '#' || (in_thread && c >= '0' && c <= '9');
      if (!in_thread) text += c;
    }
    return GtidSet::parse(text).value_or(GtidSet());
  }

  GtidSet purged_gtids(Session& session) const override { return read_gtid_set(session, "gtid_purged"); }

  GtidSet implied_by(Session& session, const GtidSet& gtids) const override {
    if (!gtids.has_domains()) return gtids;
    throw base::Fault(
        fmt::format("{} are GTIDs of MariaDB, and {} runs MySQL", gtids.text(), session.endpoint().label()),
        "give the set as `SELECT @@gtid_executed` shows it");
  }

  bool wait_until_executed(Session& session, const GtidSet& gtids, Patience patience) const override {
    const std::string set = quote_text(gtids.text());
    // Before 8.0.26 a timeout may be cut to whole seconds, and the server takes 0 to mean for ever.
    const double least = dialect().version < kSaysReplica ? 1 : 0.001;
    if (patience.count() <= 0 && least == 1)
      return session.value(fmt::format("SELECT GTID_SUBSET({}, @@GLOBAL.gtid_executed)", set)) == "1";
    return session.value(fmt::format("SELECT WAIT_FOR_EXECUTED_GTID_SET({}, {:.3f})", set,
                                     std::max(patience.count(), least))) == "0";
  }

  std::optional<std::string> prepare_dump(Session& session, const GtidSet* gtids) const override {
    // A UUID of its own keeps this reader from evicting another, whatever their server ids.
    session.execute("SET @replica_uuid = UUID(), @slave_uuid = UUID()");
    return gtids == nullptr ? std::nullopt : std::optional(gtids->encode());
  }
};

}  // namespace

std::shared_ptr<const Flavor> mysql_flavor(unsigned version) {
  return std::make_shared<const MySqlFlavor>(mysql_dialect(version));
}

}  // namespace binlog

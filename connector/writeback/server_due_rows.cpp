#include "connector/writeback/server_due_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/scheduler.h"
#include "binlog/scan/selection.h"
#include "binlog/schema/information_schema.h"
#include "binlog/sql/literal.h"
#include "connector/config/times.h"
#include "connector/format/columns.h"
#include "connector/writeback/inspection.h"
#include "connector/writeback/statements.h"

namespace connector {
namespace {

constexpr size_t kProbesPerQuery = 200;
constexpr std::chrono::milliseconds kSlice{200};

// Whether a replica has all that its primary had committed when the check was made.
std::function<bool()> replication_check(binlog::Session& replica, binlog::Session& primary,
                                        const binlog::ServerSettings& settings) {
  if (settings.gtids()) {
    return [&replica, gtids = executed_gtids(primary)] {
      return replica.flavor().wait_until_executed(replica, gtids, kSlice);
    };
  }
  return [&replica, &primary, uuid = settings.uuid(), end = log_status(primary).end] {
    const auto channels = replica_channels(replica);
    const auto channel = std::ranges::find(channels, uuid, &binlog::Channel::source_uuid);
    if (channel != channels.end()) return wait_until_applied(replica, *channel, end, kSlice);
    if (const auto problem = lineage_problem(replica, primary)) throw base::Rebuff(*problem);
    return false;
  };
}

}  // namespace

ServerDueRows::ServerDueRows(const Config& config, const binlog::Source& source)
    : config_(config),
      source_(source),
      writer_(config, source.stop()),
      selecting_(writer_endpoint(config.source), source.stop()) {
  prepare_for_selection(selecting_);
}

std::vector<binlog::TablePtr> ServerDueRows::tables(const binlog::TableFilter& filter) {
  std::vector<binlog::TableName> names = list_tables(writer_.session());
  std::erase_if(names, [&](const auto& name) { return !filter.matches(name, source_.settings().fold_case()); });
  std::vector<binlog::TablePtr> tables = read_tables(writer_.session(), names);
  std::ranges::sort(tables, {}, &binlog::TableDef::name);
  return tables;
}

binlog::Chunk ServerDueRows::read(const Resend& resend, const binlog::TablePtr& table,
                                  const binlog::ScanCursor& cursor) {
  const std::string time_zone = sql_time_zone(config_.source.time_zone);
  selecting_.execute("SET time_zone = " + binlog::scan_time_zone(*table, time_zone));
  if (std::exchange(scanned_, {&resend, table}) != std::pair(&resend, table)) {
    scan_.emplace(selecting_, table, read_indexes(selecting_, table->name),
                  binlog::ScanFilter{due_condition(resend, *table), time_zone, true});
  }
  return scan_->read(cursor);
}

binlog::RowSet ServerDueRows::read_again(const Resend& resend, const binlog::TablePtr& table,
                                         std::span<const std::string> keys) {
  return select_rows(selecting_, table,
                     fmt::format("WHERE {} AND {} {}", binlog::sql_in(table->key_names(), keys),
                                 due_condition(resend, *table), binlog::order_by_key(*table)));
}

// The other server answers for each row, as only it knows what its columns take for equal.
std::vector<size_t> ServerDueRows::without_partner(const Unless& unless, const binlog::RowSet& rows,
                                                   std::span<const size_t> which) {
  if (!partners_) partners_.emplace(unless.endpoint.value_or(writer_endpoint(config_.source)), source_.stop());
  std::vector<size_t> alone;
  for (std::span<const size_t> rest = which; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kProbesPerQuery));
    rest = rest.subspan(some.size());
    std::vector<std::string> probes;
    for (const size_t row : some) {
      std::vector<std::string> tests;
      tests.reserve(unless.match.size());
      for (const auto& [theirs, ours] : unless.match) {
        tests.push_back(fmt::format("{} = {}", binlog::quote_name(theirs.name),
                                    binlog::comparable_literal(rows[row], find_column(*rows.table(), ours))));
      }
      probes.push_back(
          fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", quote_name(unless.table), fmt::join(tests, " AND ")));
    }
    const binlog::Result found = partners_->query(fmt::format("SELECT {}", fmt::join(probes, ", ")));
    for (size_t i = 0; i < some.size(); ++i) {
      if (found.rows[0][i] == "0") alone.push_back(some[i]);
    }
  }
  return alone;
}

binlog::FilePosition ServerDueRows::source_end() {
  binlog::Session& writer = writer_.session();
  const binlog::ServerSettings settings(writer);
  if (settings.uuid() == source_.settings().uuid()) return log_status(writer).end;
  binlog::Session source = source_.connect(source_.stop(), binlog::Session::kPatience);
  for (const auto has_all = replication_check(source, writer, settings); !has_all();) {
    if (!base::system_scheduler().pause(source_.stop(), kSlice)) throw base::Stopped();
  }
  return log_status(source).end;
}

}  // namespace connector

#include "connector/pipeline/server_database.h"

#include <spdlog/spdlog.h>

#include "binlog/gate/server_gate.h"
#include "binlog/scan/server_table_reader.h"
#include "binlog/schema/information_schema.h"
#include "binlog/search/server_log_inspector.h"
#include "binlog/stream/preflight.h"
#include "binlog/stream/stream.h"
#include "connector/config/times.h"
#include "connector/rules/compile.h"
#include "connector/state/continuity.h"
#include "connector/writeback/server_due_rows.h"
#include "connector/writeback/server_row_writer.h"

namespace connector {
namespace {

class ServerDatabase final : public Database {
 public:
  ServerDatabase(const Config& config, Status& status, const std::stop_token& stop)
      : config_(config), source_(config.source.endpoint, stop, &status.blocked_calls()) {
    require_supported(source_);
    const binlog::ServerSettings& settings = source_.settings();
    facts_ = {source_.endpoint().label(),       settings.uuid(),         settings.server_id(), settings.fold_case(),
              logs_cascades(source_.session()), settings.log_retention()};
  }

  const Facts& facts() const override { return facts_; }

  std::vector<binlog::TableName> list_tables() override { return binlog::list_tables(source_.session()); }

  void require_full_log(std::span<const binlog::TableName> captured, bool has_told) override {
    rebuff_if_idle_without_log(source_);
    const std::vector<base::Fault> problems = source_problems(source_, captured);
    if (problems.empty()) return;
    const std::vector<base::Fault> omissions = has_told ? log_omissions(source_, captured) : std::vector<base::Fault>();
    if (omissions.empty()) throw base::Fault(problems.front());
    throw HeldFault(omissions.front().what(),
                    omissions.front().fix() +
                        "; what was written meanwhile is in no log, so send it with `aftercommit backfill`, and "
                        "go on with `aftercommit offset CONFIG set \"$(aftercommit offset CONFIG show)\"`");
  }

  std::vector<binlog::ForeignKey> cascading_keys(std::span<const binlog::TableName> tables) override {
    return read_cascading_keys(source_.session(), tables);
  }

  std::vector<binlog::TablePtr> definitions(std::span<const binlog::TableName> tables) override {
    return read_tables(source_.session(), tables);
  }

  void inspect(const Naming& naming, std::span<const binlog::TablePtr> captured, Duties duties) override {
    preflight(naming, source_, captured, duties, [](const Finding& finding) {
      if (finding.level == Finding::Level::problem) throw base::Fault(finding.text, finding.fix);
      if (finding.level >= Finding::Level::warning) spdlog::warn("{}; fix: {}", finding.text, finding.fix);
    });
    for (const std::string& warning : source_warnings(source_)) spdlog::warn("{}", warning);
  }

  binlog::LogInspector& log() override { return log_; }

  binlog::SchemaStep settle_start(const binlog::Position& now) override {
    return binlog::Definitions::settle_start(
        source_,
        {.from = now,
         .captures = [&](const binlog::TableName& table) { return captures(config_, table, facts_.fold_case); },
         .captures_in = [&](std::string_view name) { return captures_in(config_, name, facts_.fold_case); },
         .needs_declarations = needs_declarations(config_)});
  }

  StopPosition stop_position(const binlog::Point& point, const binlog::Position& start) override {
    std::vector<binlog::FilePosition> logs = list_logs(source_.session());
    if (const auto* place = std::get_if<binlog::FilePosition>(&point)) return {*place, std::move(logs)};
    if (std::holds_alternative<binlog::Within>(point))
      throw base::ConfigError("--to lies inside a transaction", "leave out the event and the row");
    if (const auto* time = std::get_if<base::Instant>(&point)) return {*time};
    if (start.gtids() != nullptr) return {*log_.locate(point).gtids()};
    if (std::holds_alternative<binlog::GtidSet>(point) || std::holds_alternative<binlog::Before>(point)) {
      throw base::Fault("--to names GTIDs, but this stream goes by file positions (gtid_mode was not ON at its start)",
                        "give a file position or a time");
    }
    const bool is_now = std::holds_alternative<binlog::Now>(point);
    return {is_now ? log_status(source_.session()).end : binlog::FilePosition(), std::move(logs)};
  }

  std::unique_ptr<binlog::Gate> open_gate(const std::stop_token& stop) override {
    return std::make_unique<binlog::ServerGate>(source_, config_.source.readers, latest_transactions_, stop);
  }

  std::unique_ptr<binlog::TransactionSource> follow(binlog::StreamOptions options) override {
    return std::make_unique<binlog::Stream>(source_, latest_transactions_, std::move(options));
  }

  std::unique_ptr<binlog::Gate> new_source_gate() override {
    return std::make_unique<binlog::ServerGate>(source_, std::span<const binlog::Endpoint>(), latest_transactions_,
                                                source_.stop());
  }

  std::unique_ptr<binlog::TableReader> new_table_reader() override {
    return std::make_unique<binlog::ServerTableReader>(source_, source_.stop(),
                                                       sql_time_zone(config_.source.time_zone));
  }

  std::unique_ptr<DueRows> new_due_rows() override { return std::make_unique<ServerDueRows>(config_, source_); }

  std::unique_ptr<RowWriter> new_row_writer(const std::stop_token& stop) override {
    return std::make_unique<ServerRowWriter>(config_, stop);
  }

 private:
  const Config& config_;
  binlog::Source source_;
  binlog::ServerLogInspector log_{source_};
  binlog::LatestTransactions latest_transactions_;
  Facts facts_;
};

}  // namespace

Connect connect_to_servers(const Config& config, Status& status) {
  return [&config, &status](const std::stop_token& stop) {
    return std::make_unique<ServerDatabase>(config, status, stop);
  };
}

}  // namespace connector

#include "connector/setup/check.h"

#include <fmt/format.h>

#include <set>

#include "base/deadline.h"
#include "binlog/schema/information_schema.h"
#include "binlog/search/server_log_inspector.h"
#include "binlog/stream/preflight.h"
#include "connector/config/times.h"
#include "connector/setup/check_rules.h"
#include "connector/setup/check_schemas.h"
#include "connector/setup/forecast.h"
#include "connector/setup/preflight.h"
#include "connector/state/progress.h"
#include "connector/tables/table_watch.h"

namespace connector {
namespace {

using Level = Finding::Level;

std::optional<Progress> check_sink(const Config& config, const std::stop_token& stop, const Reporter& report) {
  std::set<std::string> exchanges;
  for (const RuleConfig& rule : config.rules) {
    if (rule.exchange.columns.empty()) exchanges.insert(rule.exchange.literals.front());
  }
  std::optional<Progress> progress;
  passes(report, [&] {
    const auto sink = sinks::make_sink(config.sink);
    if (const auto stored = sink->peek(base::Deadline(stop).token())) progress.emplace(*stored);
    sink->probe(exchanges, base::Deadline(stop).token());
    report({Level::ok,
            fmt::format("{} {}", config.sink.label(),
                        progress ? "has the offset " + progress->checkpoint().published.text() : "has no offset yet")});
  });
  const std::string_view advice = config.sink.driver->advice_for_exactly_once;
  if (config.sink.exactly_once && !advice.empty()) report({Level::note, std::string(advice)});
  return progress;
}

void advise_on_settings(const binlog::Source& source, const Reporter& report) {
  using namespace std::chrono_literals;
  const binlog::ServerSettings& settings = source.settings();
  const binlog::Dialect& dialect = source.dialect();
  if (const auto retention = settings.log_retention(); retention > 0s && retention < 24h) {
    report({Level::warning, fmt::format("logs expire after {} s, so a longer outage loses changes", retention.count()),
            source.flavor().lasting_setting(dialect.retention, dialect.week_of_retention)});
  }
  if (settings["sync_binlog"] != "1") {
    report({Level::warning, "sync_binlog is not 1, so a power cut can undo transactions whose messages have left",
            source.flavor().lasting_setting("sync_binlog", "1")});
  }
  if (dialect.has_row_metadata && settings["binlog_row_metadata"] != "FULL") {
    report({Level::note,
            "the log has no column names, so they are followed through DDL, and rare cases stop the stream",
            "SET PERSIST binlog_row_metadata = 'FULL';"});
  }
  if (!settings.gtids())
    report({Level::note, "gtid_mode is not ON, so the offset cannot carry over to another server"});
}

Naming check_log(const Config& config, std::optional<Progress>& stored, binlog::Source& source,
                 const Reporter& report) {
  Aliases aliases = stored ? stored->checkpoint().tables.aliases : Aliases();
  aliases.track(config);
  passes(report, [&] {
    binlog::ServerLogInspector log(source);
    Progress first(stored ? binlog::Position() : log.locate(config.source.start));
    Progress& progress = stored ? *stored : first;
    progress.fit(confirm_log(progress.checkpoint(), log));
    const binlog::Position& start = progress.checkpoint().resume;
    require_sendable(source, start);
    const std::vector<binlog::Effect> ahead = renames_since(source, start);
    aliases.trace(ahead, source.settings().fold_case());
    aliases.renames.look_ahead(ahead);
    report({Level::ok, "the log can be read from " + start.text()});
  });
  return {&config, std::make_shared<const Aliases>(std::move(aliases)), source.settings().fold_case()};
}

void check_tables(const Config& config, const Survey& survey, binlog::Source& source, const Reporter& report) {
  const WatchOptions options{.config = config,
                             .fold_case = source.settings().fold_case(),
                             .report = [&](const base::Fault& fault) { report_problems(report, {fault}); }};
  const auto read_keys = [&](std::span<const binlog::TableName> tables) {
    return read_cascading_keys(source.session(), tables);
  };
  SharedAliases unused({});
  passes(report, [&] { TableWatch(options, {}, unused, read_keys, source.stop()).start(survey.names); });
}

void report_stop(const std::optional<Progress>& stored, const Reporter& report) {
  const std::optional<StoredFault> fault = stored ? stored->checkpoint().last_fault : std::nullopt;
  // `check_log` reports a fault that holds.
  if (!fault || fault->is_past || fault->holds) return;
  report({Level::warning, fmt::format("`run` stopped at {}: {}", instant_text(fault->time), fault->cause), fault->fix});
}

void check_source(const Config& config, Forecasts forecasts, std::optional<Progress>& stored,
                  const std::stop_token& stop, const Reporter& report) {
  binlog::Source source(config.source.endpoint, stop);
  require_supported(source);
  const bool fold_case = source.settings().fold_case();
  report({Level::ok, fmt::format("{} runs {} {}", source.endpoint().label(), source.dialect().product,
                                 source.settings()["version"])});

  const Naming naming = check_log(config, stored, source, report);
  const Survey survey = check_rules(naming, source, report);
  check_tables(config, survey, source, report);
  report_problems(report, source_problems(source, survey.names));
  advise_on_settings(source, report);
  passes(report, [&] {
    for (const std::string& text : source_warnings(source)) report({Level::warning, text});
  });
  if (!config.source.gate)
    report({Level::warning, "the gate is off, so messages can leave before their rows are readable"});

  const Checkpoint checkpoint = stored ? stored->checkpoint() : Checkpoint();
  ScanPlan scans(config, Identities(config, checkpoint, fold_case), checkpoint, survey.names, fold_case);
  report_problems(report, scan_problems(scans, survey.tables));
  bool is_ready = true;
  passes(report, [&] {
    const Duties duties{.scans = scans.next_task().has_value(), .writes_back = true};
    preflight(naming, source, survey.sound_tables, duties, [&](const Finding& finding) {
      is_ready &= finding.level < Level::hold;
      report(finding);
    });
  });
  KnownTables known;
  if (stored) known.learn(stored->schemas_at_resume());
  passes(report, [&] {
    check_schemas({&config, naming.aliases, fold_case, &known}, survey.sound_tables, !stored, stop, report);
  });
  if (forecasts == Forecasts::without) return;
  forecast_snapshots(naming, source, scans, survey.sound_tables, report);
  forecast_resends(naming, source, survey.sound_tables, [&](const Finding& finding) {
    if (is_ready || finding.level != Level::problem) report(finding);  // the preflight has told the cause
  });
}

}  // namespace

void check_config(const Config& config, Forecasts forecasts, const std::stop_token& stop, const Reporter& report) {
  // One cause, such as a missing grant, can fail several checks in the same words.
  std::set<std::string> said;
  const Reporter once = [&](const Finding& finding) {
    if (said.insert(finding.text).second) report(finding);
  };
  std::optional<Progress> stored = check_sink(config, stop, once);
  report_stop(stored, once);
  passes(once, [&] { check_source(config, forecasts, stored, stop, once); });
}

}  // namespace connector

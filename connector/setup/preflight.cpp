#include "connector/setup/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/spill_file.h"
#include "binlog/gate/server_gate.h"
#include "connector/setup/check_schemas.h"
#include "connector/writeback/inspection.h"

namespace connector {
namespace {

using Level = Finding::Level;

bool has_includes(const RuleConfig& rule) { return !rule.includes.empty(); }
bool has_resends(const RuleConfig& rule) { return !rule.resends.empty(); }

// Whether the rule's includes need a query, as its transactions may not have their rows.
bool queries_for_includes(const RuleConfig& rule) {
  return has_includes(rule) && (rule.trigger.on.update || std::ranges::any_of(rule.includes, &Include::always_query));
}

// With the gate off, scans and includes still wait until the source has committed what they are about to read.
void check_gate(const Config& config, binlog::Source& source, Duties duties, const Reporter& report) {
  const bool is_on = config.source.gate;
  const auto may_read = [](const RuleConfig& rule) { return rule.snapshot || has_includes(rule); };
  if (!is_on && std::ranges::none_of(config.rules, may_read)) return;
  const bool is_needed = is_on || duties.scans || std::ranges::any_of(config.rules, queries_for_includes);

  const binlog::LatestTransactions writers;
  const auto readers = is_on ? std::span(config.source.readers) : std::span<const binlog::Endpoint>();
  std::vector<std::string> away;
  const auto problems = binlog::ServerGate(source, readers, writers, source.stop()).problems(away);
  for (const base::Fault& fault : problems) {
    report({is_needed ? Level::problem : Level::warning,
            fmt::format("{}{}", fault.what(), is_on ? "" : "; snapshots and includes need that even with gate = false"),
            fault.fix()});
  }
  for (const std::string& text : away) report({Level::hold, text, "bring it up, or take it out of source.readers"});
  if (is_on && problems.empty() && away.empty()) {
    report(
        {Level::ok, readers.empty() ? "the gate can see the source" : "the gate can see the source and its readers"});
  }
}

void check_writer(const Naming& naming, binlog::Source& source, std::span<const binlog::TablePtr> tables,
                  const Reporter& report) {
  const Config& config = *naming.config;
  try {
    const WritebackProblems found = writeback_problems(naming, tables, source.stop());
    report_problems(report, found.faults);
    if (found.faults.empty() && std::ranges::any_of(config.rules, has_resends)) {
      binlog::Session writer(writer_endpoint(config.source), source.stop());
      if (const auto problem = lineage_problem(source.session(), writer))
        report({Level::problem, problem->what(), problem->fix()});
    }
    if (found.read_only.empty()) return;
    report({Level::hold, "marks and resends will wait for a writer that is read-only: " + found.read_only,
            R"(make it writable, or set writer = "mysql://user@primary:3306" in [source])"});
  } catch (const base::Stopped&) {
    throw;
  } catch (const base::Outage& outage) {
    report({Level::hold, fmt::format("marks and resends will wait for a server that is away: {}", outage.what()),
            base::kOutageFix});
  }
}

// How many connections are open at once.
struct Connections {
  size_t usual = 0;  // nothing works with fewer
  size_t rare = 0;   // further ones, which only some logs and some moments need

  void add(bool is_usual, size_t count) { (is_usual ? usual : rare) += count; }
};

Connections source_connections(const Config& config, const binlog::ServerSettings& settings, Duties duties) {
  Connections count{.usual = 2};  // for questions, and for the log
  count.add(config.source.gate, config.source.gate ? 1 : 0);
  count.add(settings["binlog_row_metadata"] != "FULL", 1);  // a search of the logs, as for column names
  count.add(false, 1);                                      // a search within a search
  // Whoever reads tables has a gate of its own.
  constexpr size_t kReader = 2;
  const auto any_rule = [&](const auto& test) { return std::ranges::any_of(config.rules, test); };
  if (any_rule(has_includes)) count.add(any_rule(queries_for_includes), kReader);
  if (any_rule([](const RuleConfig& rule) { return rule.snapshot.has_value(); })) count.add(duties.scans, kReader);
  if (any_rule([](const RuleConfig& rule) { return rule.snapshot && has_includes(rule); })) count.add(false, 1);
  if (duties.writes_back && any_rule(has_resends)) count.add(false, any_rule(has_includes) ? 2 : 1);
  return count;
}

Connections writer_connections(const Config& config) {
  Connections count;
  if (std::ranges::any_of(config.rules, &RuleConfig::writes_back)) count.add(true, 1);
  if (std::ranges::none_of(config.rules, has_resends)) return count;
  count.add(true, 2);
  count.add(false, 2);  // for `unless`, and to give up
  return count;
}

void check_limit(binlog::Session& session, Connections count, const Reporter& report) {
  // The session's value is the account's own limit, if it has one.
  const size_t limit = std::stoull(session.value("SELECT @@SESSION.max_user_connections"));
  const size_t most = count.usual + count.rare;
  if (limit == 0 || limit >= most) return;
  const binlog::Endpoint& endpoint = session.endpoint();
  report({limit < count.usual ? Level::problem : Level::warning,
          fmt::format("max_user_connections is {} for {} on {}, and this config needs {}, at times {}", limit,
                      endpoint.user, endpoint.label(), count.usual, most),
          fmt::format("ALTER USER {} WITH MAX_USER_CONNECTIONS {};  (more if others use that account)",
                      binlog::quote_account(endpoint.user), most)});
}

void check_limits(const Config& config, binlog::Source& source, Duties duties, const Reporter& report) {
  Connections count = source_connections(config, source.settings(), duties);
  const Connections writing = duties.writes_back ? writer_connections(config) : Connections();
  const binlog::Endpoint& writer = writer_endpoint(config.source);
  const bool is_shared = writer.label() == source.endpoint().label() && writer.user == source.endpoint().user;
  if (is_shared) count = {count.usual + writing.usual, count.rare + writing.rare};
  check_limit(source.session(), count, report);
  if (is_shared || writing.usual == 0) return;
  try {
    binlog::Session session(writer, source.stop());
    check_limit(session, writing, report);
  } catch (const base::Stopped&) {
    throw;
  } catch (const base::Outage&) {
    return;  // `check_writer` reports the outage
  }
}

// Most runs never spill, so one that has not asked for a state_dir goes ahead.
void check_spill_directory(const Config& config, const Reporter& report) {
  const Level level = config.state_dir.empty() ? Level::hold : Level::problem;
  try {
    std::filesystem::path nearest = std::filesystem::absolute(spill_directory(config));
    while (!exists(symlink_status(nearest))) nearest = nearest.parent_path();
    base::SpillFile(nearest).write(0, "?");
  } catch (const base::Fault& fault) {
    report({level, fault.what(), fault.fix()});
  } catch (const base::Outage& outage) {
    report({Level::hold, fmt::format("large transactions will wait for {}", outage.what()), "free some"});
  } catch (const std::filesystem::filesystem_error& error) {
    report({level, fmt::format("cannot spill a large transaction: {}", error.what()),
            "set state_dir to a directory that this user may write"});
  }
}

}  // namespace

void preflight(const Naming& naming, binlog::Source& source, std::span<const binlog::TablePtr> tables, Duties duties,
               const Reporter& report) {
  const Config& config = *naming.config;
  check_spill_directory(config, report);
  check_limits(config, source, duties, report);
  check_gate(config, source, duties, report);
  if (duties.takes_over) check_schemas(naming, tables, true, source.stop(), report);
  if (duties.writes_back) check_writer(naming, source, tables, report);
}

}  // namespace connector

#include "connector/setup/forecast.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "binlog/schema/information_schema.h"
#include "binlog/sql/lexer.h"
#include "binlog/sql/literal.h"
#include "connector/config/times.h"
#include "connector/rules/writeback_plan.h"
#include "connector/writeback/conditions.h"
#include "connector/writeback/due_filter.h"
#include "connector/writeback/server_due_rows.h"

namespace connector {
namespace {

using Level = Finding::Level;
using namespace std::chrono_literals;

constexpr auto kCountTime = 5000ms;

std::string count_rows(binlog::Session& session, const binlog::TableDef& table, const std::string& condition) {
  try {
    const std::string count =
        session.value(fmt::format("SELECT /*+ MAX_EXECUTION_TIME({}) */ COUNT(*) FROM {} WHERE {}", kCountTime.count(),
                                  quote_name(table.name), condition));
    return base::counted(std::stoull(count), "row");
  } catch (const binlog::SqlError& error) {
    if (!error.timed_out()) throw;
    return fmt::format("up to about {} rows", estimate_rows(session, {&table.name, 1})[table.name]);
  }
}

// Whether the server has no index to choose from. A full scan alone tells nothing, as small tables often get one.
bool lacks_index(binlog::Session& session, const binlog::TableName& table, const std::string& condition) {
  const binlog::Result plan =
      session.query(fmt::format("EXPLAIN FORMAT=TRADITIONAL SELECT * FROM {} WHERE {}", quote_name(table), condition));
  return !plan.rows.empty() && plan.at(0, "type") == "ALL" && plan.at(0, "possible_keys").empty();
}

std::string index_for(const binlog::TableDef& table, const std::string& condition) {
  std::vector<std::string> names;
  for (binlog::Lexer sql({condition}, false); !sql.done();) {
    if (!sql.peek().is_name()) {
      sql.take();
      continue;
    }
    const auto column = table.find(sql.name());
    const std::string name = column ? binlog::quote_name(table.columns[*column].name) : "";
    if (column && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) return "give `where` a condition on an indexed column";
  return fmt::format("ALTER TABLE {} ADD INDEX ({});  (and compare those columns with =, IN, < or >)",
                     quote_name(table.name), fmt::join(names, ", "));
}

void warn_of_full_scans(const Config& config, const Resend& resend, const binlog::TableDef& table,
                        binlog::Session& session, const std::stop_token& stop, const Reporter& report) {
  if (lacks_index(session, table.name, binlog::enclose_condition(resend.where))) {
    report({Level::warning,
            fmt::format("{}: each round of resend scans the whole table {}", resend.origin, table.name.text()),
            index_for(table, resend.where)});
  }
  if (!resend.unless) return;
  std::vector<std::string> columns;
  for (const ColumnPair& pair : resend.unless->match) columns.push_back(binlog::quote_name(pair.theirs.name));
  binlog::Session other(resend.unless->endpoint.value_or(writer_endpoint(config.source)), stop);
  if (lacks_index(other, resend.unless->table, fmt::format("{} = '1'", fmt::join(columns, " = '1' AND ")))) {
    report(
        {Level::warning,
         fmt::format("{}: `unless` scans the whole table {} for each row", resend.origin, resend.unless->table.text()),
         fmt::format("ALTER TABLE {} ADD INDEX ({});", quote_name(resend.unless->table), fmt::join(columns, ", "))});
  }
}

std::string count_due(const RuleTable& named, const Resend& resend, const binlog::TablePtr& table, DueRows& finder) {
  const auto deadline = std::chrono::steady_clock::now() + kCountTime;
  std::vector<base::ConfigError> doubts;
  Filter filter(named.rule().trigger, named, doubts);
  binlog::ScanCursor cursor;
  size_t due = 0;
  bool more = true;
  while (more && std::chrono::steady_clock::now() < deadline) {
    const binlog::Chunk chunk = finder.read(resend, table, cursor);
    due += std::ranges::count_if(sift_due(chunk.rows, filter, resend, finder),
                                 [&](size_t row) { return !is_exhausted(resend, chunk.rows[row]); });
    cursor = chunk.cursor;
    more = chunk.more;
  }
  return fmt::format("{}{}", more ? "at least " : "", base::counted(due, "row"));
}

}  // namespace

void forecast_snapshots(const Naming& naming, binlog::Source& source, const ScanPlan& plan,
                        std::span<const binlog::TablePtr> tables, const Reporter& report) {
  const Config& config = *naming.config;
  std::map<binlog::TableName, const binlog::TableDef*> by_name;
  for (const binlog::TablePtr& table : tables) by_name[table->name] = table.get();
  source.session().execute("SET time_zone = " + sql_time_zone(config.source.time_zone));
  for (const ScanPlan::Task& task : plan.certain_tasks()) {
    const binlog::TableDef* table = by_name[task.table];
    if (table == nullptr || table->key.empty()) continue;
    const RuleConfig& rule = config.rules[task.rule];
    const RuleTable named(naming, rule, *table);
    const std::string condition =
        rule.snapshot->empty() ? "TRUE" : binlog::enclose_condition(named.current_sql(*rule.snapshot, rule.origin));
    try {
      const std::string rows = count_rows(source.session(), *table, condition + " AND " + sql_of_when(named));
      report({Level::note, fmt::format("{}: the snapshot would send {} of {}", rule.origin, rows, task.table.text())});
    } catch (const binlog::SqlError& error) {
      report({Level::problem, fmt::format("{}: cannot scan {}: {}", rule.origin, task.table.text(), error.what()),
              error.denied() ? error.fix() : "correct the condition in `snapshot`"});
    } catch (const base::Rebuff& rebuff) {
      report({Level::problem, fmt::format("{}: cannot scan {}: {}", rule.origin, task.table.text(), rebuff.what()),
              rebuff.fix()});
    }
  }
}

void forecast_resends(const Naming& naming, binlog::Source& source, std::span<const binlog::TablePtr> tables,
                      const Reporter& report) {
  const Config& config = *naming.config;
  for (size_t rule = 0; rule < config.rules.size(); ++rule) {
    for (const Resend& resend : config.rules[rule].resends) {
      passes(report, [&] {
        binlog::Session session(writer_endpoint(config.source), source.stop());
        ServerDueRows finder(config, source);
        for (const binlog::TablePtr& table : tables) {
          if (!config.rules[rule].tables.matches(table->name, source.settings().fold_case())) continue;
          const RuleTable named(naming, config.rules[rule], *table);
          const Resend fitted = fit_to_table(resend, named);
          warn_of_full_scans(config, fitted, *table, session, source.stop(), report);
          report(
              {Level::note, fmt::format("{}: resend would send {} of {} now, at most {} a round", resend.origin,
                                        count_due(named, fitted, table, finder), table->name.text(), resend.max_rows)});
        }
      });
    }
  }
}

}  // namespace connector

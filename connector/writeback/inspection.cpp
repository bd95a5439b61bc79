#include "connector/writeback/inspection.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/client/server.h"
#include "binlog/sql/literal.h"
#include "connector/rules/writeback_plan.h"
#include "connector/writeback/statements.h"

namespace connector {
namespace {

using base::Fault;

class Inspection {
 public:
  Inspection(const Config& config, const std::stop_token& stop) : config_(config), stop_(stop), writer_(config, stop) {}

  void inspect(const RuleTable& named) {
    const binlog::TableDef& table = named.definition();
    if (const auto mark = mark_statement(named, {})) rehearse(named.rule().origin, table, *mark);
    for (const Resend& written : named.rule().resends) {
      const Resend resend = fit_to_table(written, named);
      attempt(resend.origin, "`where`", writer_.session(), table.name, "SELECT", [&] {
        writer_.session().query(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 0", quote_name(table.name),
                                            binlog::enclose_condition(resend.where)));
      });
      if (resend.count) rehearse(resend.origin, table, {binlog::quote_name(resend.count->name) + " = 0", "TRUE"});
    }
  }

  void inspect(const Resend& resend) {
    const Unless& unless = *resend.unless;
    binlog::Session session(unless.endpoint.value_or(writer_endpoint(config_.source)), stop_);
    for (const ColumnPair& pair : unless.match) {
      attempt(resend.origin, "`unless`", session, unless.table, "SELECT", [&] {
        session.query(
            fmt::format("SELECT {} FROM {} LIMIT 0", binlog::quote_name(pair.theirs.name), quote_name(unless.table)));
      });
    }
  }

  WritebackProblems problems;

 private:
  void rehearse(const std::string& origin, const binlog::TableDef& table, const Writer::Statement& statement) {
    attempt(origin, "the mark", writer_.session(), table.name,
            statement.action.empty() ? "SELECT, DELETE" : "SELECT, UPDATE",
            [&] { writer_.rehearse(table.name, statement); });
  }

  template <typename Query>
  void attempt(const std::string& origin, const char* what, const binlog::Session& session,
               const binlog::TableName& table, const char* privileges, const Query& query) {
    try {
      query();
    } catch (const binlog::SqlError& error) {
      if (error.read_only()) problems.read_only = error.what();
      if (error.contended() || error.read_only()) return;
      problems.faults.push_back(error.reworded(fmt::format("{}: {} cannot run: {}", origin, what, error.what()),
                                               error.denied()
                                                   ? fmt::format("GRANT {} ON {} TO {};", privileges, quote_name(table),
                                                                 binlog::quote_account(session.endpoint().user))
                                                   : fmt::format("correct {}", what)));
    } catch (const base::Rebuff& rebuff) {
      problems.faults.emplace_back(fmt::format("{}: {} cannot run: {}", origin, what, rebuff.what()), rebuff.fix());
    }
  }

  const Config& config_;
  std::stop_token stop_;
  Writer writer_;
};

}  // namespace

WritebackProblems writeback_problems(const Naming& naming, std::span<const binlog::TablePtr> tables,
                                     const std::stop_token& stop) {
  const Config& config = *naming.config;
  if (std::ranges::none_of(config.rules, &RuleConfig::writes_back)) return {};
  try {
    Inspection inspection(config, stop);
    for (const RuleConfig& rule : config.rules) {
      for (const binlog::TablePtr& table : tables) {
        if (rule.writes_back() && rule.tables.matches(table->name, naming.fold_case))
          inspection.inspect({naming, rule, *table});
      }
      for (const Resend& resend : rule.resends) {
        if (resend.unless) inspection.inspect(resend);
      }
    }
    return std::move(inspection.problems);
  } catch (const base::Fault& fault) {
    return {{fault}};
  } catch (const base::Rebuff& rebuff) {
    return {{rebuff.as_fault()}};
  }
}

std::optional<base::Rebuff> lineage_problem(binlog::Session& source, binlog::Session& writer) {
  const binlog::ServerSettings settings(writer);
  if (settings.gtids() || settings.uuid() == server_uuid(source) ||
      std::ranges::count(replica_channels(source), settings.uuid(), &binlog::Channel::source_uuid) > 0) {
    return std::nullopt;
  }
  return base::Rebuff(fmt::format("with gtid_mode OFF, resend needs {} to be a direct replica of the writer {}",
                                  source.endpoint().label(), writer.endpoint().label()),
                      "correct source.writer, or set gtid_mode = ON");
}

}  // namespace connector

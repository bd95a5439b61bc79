#include "connector/include/source_rows.h"

#include <fmt/format.h>

#include "binlog/schema/information_schema.h"

namespace connector {

void wait_until_readable(binlog::ServerGate& gate, binlog::GateTarget claim, Status& status) {
  gate.open(std::move(claim));
  while (const auto hold = gate.wait(std::chrono::steady_clock::now() + std::chrono::seconds(1))) {
    status.waiting(Status::Part::source, fmt::format("{} to make rows readable: {}", hold->server, hold->reason));
  }
  status.flowing(Status::Part::source);
}

binlog::Selection SourceRows::select(const binlog::TableName& name,
                                     const std::function<std::string(const binlog::TableDef&)>& clauses,
                                     const binlog::Commit* after) {
  if (after != nullptr && after->start != readable_) {
    binlog::GateTarget claim;
    claim.add(*after, source_.settings().server_id());
    wait_until_readable(gate_, std::move(claim), status_);
    readable_ = after->start;
  }
  if (!session_) prepare_for_selection(session_.emplace(source_.connect(stop_, binlog::Session::kPatience)));
  for (bool fresh = false;;) {
    try {
      const binlog::TablePtr& definition = table(name);
      binlog::Selection rows(*session_, definition, clauses(*definition));
      status_.flowing(Status::Part::source);
      return rows;
    } catch (const binlog::SqlError& error) {
      if (error.contended()) {
        status_.waiting(Status::Part::source, fmt::format("a lock on {} to be released", name.text()));
      } else if (!error.missing() || std::exchange(fresh, true)) {
        throw;
      }
      tables_.erase(name);
    }
  }
}

const binlog::TablePtr& SourceRows::table(const binlog::TableName& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  binlog::Session session = source_.connect(stop_, binlog::Session::kPatience);
  const auto tables = read_tables(session, {&name, 1});
  if (tables.empty()) {
    throw base::Fault(fmt::format("there is no table {} to include rows from", name.text()),
                      "correct the `include`, or grant SELECT on that table");
  }
  return tables_[name] = tables.front();
}

}  // namespace connector

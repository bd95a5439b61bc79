#pragma once

#include <map>
#include <optional>

#include "binlog/gate/server_gate.h"
#include "connector/include/include_resolver.h"
#include "connector/monitor/status.h"

namespace connector {

// Waits until a claim is readable on the source, saying so meanwhile. Throws as the gate does.
void wait_until_readable(binlog::ServerGate& gate, binlog::GateTarget claim, Status& status);

// Reads included rows from the source, on connections that it opens when they are first needed.
// It borrows `source` and `status`. One thread, which need not be the stream's.
class SourceRows final : public RowSource {
 public:
  SourceRows(const binlog::Source& source, Status& status, std::stop_token stop)
      : source_(source), status_(status), stop_(std::move(stop)), gate_(source, {}, no_writers_, stop_) {}

  binlog::Selection select(const binlog::TableName& name,
                           const std::function<std::string(const binlog::TableDef&)>& clauses,
                           const binlog::Commit* after) override;
  // Call it after DDL.
  void forget_tables() { tables_.clear(); }

 private:
  const binlog::TablePtr& table(const binlog::TableName& name);

  const binlog::Source& source_;
  Status& status_;
  std::stop_token stop_;
  const binlog::LastCommitByThread no_writers_;
  binlog::ServerGate gate_;
  binlog::FilePosition readable_;  // the start of the last transaction that was waited for
  std::optional<binlog::Session> session_;
  std::map<binlog::TableName, binlog::TablePtr> tables_;
};

}  // namespace connector

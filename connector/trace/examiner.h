#pragma once

#include <memory>
#include <vector>

#include "connector/queue/emitter.h"
#include "connector/rules/change_walk.h"
#include "connector/trace/line.h"
#include "connector/trace/row_key.h"

namespace connector {

// Works out what each rule has made of one row's changes, by rendering them again and asking the checkpoint and the
// sink. It borrows `attempt`, `key` and `checkpoint`. One thread. Calls throw Outage or Fault.
class Examiner {
 public:
  // `checkpoint` is null if there is none for this log, and `doubt` then says why.
  Examiner(const Attempt& attempt, binlog::TablePattern tables, RowKey& key, const Checkpoint* checkpoint,
           std::string doubt, TraceReporter report);

  void examine(const binlog::StreamItem& item);
  // For a transaction whose rows cannot be read.
  void report_unreadable(const binlog::StreamItem& item, const base::Fault& why);

 private:
  bool is_traced(const binlog::Transaction& transaction, const binlog::Change& change);
  bool has_traced_row(const binlog::Transaction& transaction);
  TraceLine line_for(const binlog::StreamItem& item, const binlog::TableName& table, size_t rule);
  Standing standing(const ChangePlace& place, const RuleConfig& rule) const;
  void examine_change(const binlog::StreamItem& item, const binlog::Change& logged, size_t rule);
  void render(const binlog::StreamItem& item, const binlog::Change& change, size_t rule, TraceLine& line);
  void confirm(const binlog::StreamItem& item, const Outcome& outcome, TraceLine& line);
  void address_dead_letter(const Outcome& outcome, TraceLine& line);
  bool find(TraceLine& line);

  const Attempt& attempt_;
  const binlog::TablePattern tables_;
  RowKey& key_;
  const Checkpoint* checkpoint_;
  const std::string doubt_;
  const TraceReporter report_;
  const std::vector<std::string> labels_;
  std::unique_ptr<sinks::Finder> finder_;
  Emitter emitter_;
  ChangeWalk walk_;
  binlog::ChangeCursor cursor_;
  std::vector<bool> is_traced_table_;  // by index into RowLog::tables()
  RenderContext context_;
  sinks::Batch dead_letter_;
  PendingBatch batch_;
};

}  // namespace connector

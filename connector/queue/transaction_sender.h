#pragma once

#include <deque>
#include <vector>

#include "connector/queue/emitter.h"
#include "connector/rules/change_walk.h"

namespace connector {

// Queues the messages of the stream's transactions, large ones in parts, and leaves out the parts that are published.
// It borrows `attempt` and `stream`. One thread. Calls throw Outage or Fault.
class TransactionSender {
 public:
  // `partial` is the checkpoint's. Without `stream`, each transaction's includes are fetched by themselves.
  TransactionSender(const Attempt& attempt, PartialCounts partial, Lookahead* stream = nullptr);

  binlog::TableReader& tables() { return emitter_.tables(); }

  // For each item of the stream: `begin`, then whatever it sends, then `end`. The item is borrowed in between.
  void begin(const binlog::StreamItem& item);
  // These go into the transaction's first entry: a scan must know of every part that is published.
  void carry(std::vector<ScanUpdate> scan_updates) { scan_updates_ = std::move(scan_updates); }
  // What the rules make of the transaction, and a `t` for each table that it has `emptied`.
  void send_changes(std::span<const binlog::TableName> emptied);
  // Sends rows that the transaction has left behind as a snapshot would. Their `ordinals` rise from call to call, for
  // one scan and table. `rule` is an index into Config::rules, and `backfill` is empty for its snapshot.
  void send_as_scanned(size_t rule, const std::string& backfill, const binlog::TablePtr& table,
                       std::span<const binlog::Row> rows, std::span<const uint64_t> ordinals);
  // It takes what `table_update` has.
  void end(TableUpdate* table_update = nullptr);
  // Between two items.
  void plan_ahead() { emitter_.plan_ahead(); }

 private:
  // How many changes of one table are done. What a snapshot sends is counted apart, under a name that no table has.
  struct Counter {
    const binlog::TableName* name;
    uint64_t done = 0;
  };

  size_t add_counter(const binlog::TableName& name);
  void send(const Firing& firing);
  void hold(const Firing& firing);
  void send_held();
  void render(std::span<const Firing> firings, size_t counter);

  const Attempt& attempt_;
  const PartialCounts partial_at_start_;
  Emitter emitter_;
  ChangeWalk walk_;

  const binlog::StreamItem* item_ = nullptr;
  const RowCounts* done_at_start_ = nullptr;
  std::vector<ScanUpdate> scan_updates_;
  std::vector<Renderer::TablePlan*> plans_;  // by index into RowLog::tables(), as are the first counters
  std::vector<Counter> counters_;
  std::deque<binlog::TableName> counter_names_;
  // Firings that wait so that their includes are fetched together, with copies of their rows.
  std::vector<Firing> held_;
  std::vector<binlog::RowSet> held_rows_;
  size_t held_bytes_ = 0;
};

}  // namespace connector

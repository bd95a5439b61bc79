#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "binlog/schema/history.h"
#include "binlog/search/part_search.h"
#include "connector/state/codec.h"
#include "connector/state/continuity.h"

namespace connector {

// All the state of one name, and the only thing that moves `published` and `resume`. It is told of work just before
// the messages of that work go to the sink, and what `seal` gives is stored after them. So it runs ahead of the sink,
// and after any failure a new Progress is made from what is stored. One thread at a time.
class Progress {
 public:
  // What has come of a transaction, which decides whether another server must have it.
  enum class Impact : uint8_t { none, tables, messages };

  // For a name that has never run.
  explicit Progress(const binlog::Position& start);
  // Throws Fault if the state is damaged or from a newer release.
  explicit Progress(const sinks::State& stored);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  // The tables as they were at `resume`.
  std::vector<binlog::SchemaChange> schemas_at_resume() const;
  // After `start_reading`: the tables at `resume`, outlines included, and the steps that the history had beyond it.
  std::vector<binlog::SchemaChange> catalog_at_resume() const { return history_.latest_entries(); }
  const std::vector<binlog::SchemaStep>& later_schemas() const { return later_schemas_; }

  // What the offset commands do, while no stream runs.

  // For a server whose log is not the one that was read.
  void forget_log();
  // Moves to any place, back or forth, keeping the table schemas that are known to hold there.
  void move_to(const binlog::Position& position);
  // Moves back to a position that `published` covers. An event's unfinished snapshot still knows what was announced.
  void move_back_to(const binlog::Position& position);
  // After a move: counts the first changes of the next transaction as published.
  void count_as_published(const binlog::TransactionPart& part);
  // Takes the renames between the old position and the new one, which no stream will read.
  void pass_renames(const std::vector<binlog::Effect>& effects, bool fold_case);
  // After a move to another log, where the earlier positions mean nothing: forgets where the name and its rules began.
  void forget_starts();
  // Counts the next transaction as published. Returns whether a part of it had been published already.
  bool skip(const binlog::Commit& commit, const std::string& server_uuid);
  void note_move(OffsetMove move);
  // A fault that holds is not replaced.
  void note_fault(StoredFault fault);
  void release_fault();

  // What a stream does, in this order.

  void fit(const LogFit& fit);
  // For a checkpoint that has no last transaction.
  void set_landmark(std::optional<binlog::Landmark> landmark) { checkpoint_.log.last = std::move(landmark); }
  // Also drops the scans of backfills that no longer run.
  void adopt_backfills(Backfills backfills);
  // Takes up the rules, the snapshots and the marks as they stand under the current config.
  void adopt(std::vector<RuleRecord> rules, std::vector<ScanRecord> scans, Marks marks);
  // Takes up the rules' fingerprints, the tables, and the XA branches that still write no captured table.
  void adopt_tables(const std::set<uint64_t>& fingerprints, TableRecords tables, binlog::EmptyBranches empty_branches);
  // Returns `resume`, as a position on the server that is read now.
  const binlog::Position& start_reading(const std::string& server_uuid);

  // The position after all that has been passed; behind `published` while the stream reads old transactions again.
  const binlog::Position& read() const { return *read_; }
  // `oldest_prepare` is before the oldest XA branch that is undecided after the transaction; null if there is none.
  void pass_transaction(const binlog::Commit& commit, std::shared_ptr<const binlog::Position> oldest_prepare,
                        Impact impact);
  // Selected rows can show any passed transaction that changed a captured table, so those are no longer silent.
  void pass_selection() { checkpoint_.log.silent = checkpoint_.log.untouched; }
  // Takes StreamItem::decided_branch and StreamItem::prepared_branch.
  void pass_branches(const std::string& decided, binlog::EmptyBranches prepared);
  void pass_part(const binlog::Commit& commit, const RowCounts& done);
  // Passes over events that belong to no transaction.
  void pass_to(const binlog::FilePosition& place) { read_->advance(place); }
  void learn(std::vector<binlog::SchemaStep> steps);
  void update_scan(const ScanUpdate& update);
  void update_tables(const TableUpdate& update);
  void note_dead_letter(DeadLetterRecord letter);
  void set_marks(Marks pending);
  // Moves `published` over all that has been passed, and `resume` as far as nothing holds it back.
  void advance();

  // Whether there is anything that `seal` has not yet handed out.
  bool is_unsealed() const { return unsealed_; }
  // Whether what is unsealed has work on snapshots or marks, which should be stored without waiting for a message.
  bool has_unsealed_work() const { return unsealed_work_; }
  // What the sink is to store.
  sinks::State seal();

 private:
  bool is_scanning() const;
  void note_published(const binlog::Commit& commit, const std::string& server_uuid, Impact impact);
  // Changes every position of the checkpoint.
  void change_positions(const std::function<void(binlog::Position&)>& change);

  Checkpoint checkpoint_;
  binlog::SchemaHistory history_;
  std::vector<binlog::SchemaStep> later_schemas_;
  std::optional<binlog::Position> read_;  // empty until `start_reading`
  std::shared_ptr<const binlog::Position> oldest_prepare_;

  std::optional<std::string> encoded_history_;     // empty once history_ has changed
  std::shared_ptr<const std::string> attachment_;  // as it was last encoded
  bool attachment_is_stale_ = true;
  ScanJournal journal_;
  bool unsealed_ = true;
  bool unsealed_work_ = false;
};

}  // namespace connector

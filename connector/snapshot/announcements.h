#pragma once

#include <map>
#include <optional>
#include <vector>

#include "connector/queue/transaction_sender.h"
#include "connector/snapshot/scan_plan.h"
#include "connector/snapshot/settled_rows.h"

namespace connector {

// Sees to it that an event's snapshot and the stream together announce each row once.
//
// A row is settled once the stream has fired the event for it, and the scan then passes over it. A row whose key
// changes is settled by that update, wherever it moves: it is announced there if the scan has yet to reach its old key.
// Being settled therefore depends only on the log and on the scan's epochs, so a restart finds it out again by reading
// the log from the first epoch.
//
// It borrows `attempt` and `plan`. One thread at a time. Calls throw Outage or Fault.
class Announcements {
 public:
  // `skipped` is the checkpoint's.
  Announcements(const Attempt& attempt, const ScanPlan& plan, PartialCounts skipped);

  // Takes each transaction of the stream, published or not, with a rising `number`. `sender` has begun on the item.
  void observe(const binlog::StreamItem& item, uint64_t number, TransactionSender& sender);

  // Call it when the plan has begun an epoch.
  void forget_epochs() { compiled_.clear(); }
  // Call it before asking about the rows of a definition.
  void note_table(size_t scan, const binlog::TableDef& table);
  // For a row that was selected after the transaction with that number was readable.
  bool excludes(size_t scan, const binlog::Row& row, uint64_t selected_after) {
    return settled_.excludes(scan, row, selected_after);
  }

 private:
  // One scan's interest in one table of the transaction.
  struct Watch {
    size_t scan = 0;
    size_t table = 0;  // an index into RowLog::tables()
    RuleConfig::Kind kind = RuleConfig::Kind::event;
    // Rows that have moved, and may be owed their announcement.
    binlog::RowSet moved_from;
    binlog::RowSet moved_to;
    std::vector<uint64_t> ordinals;
  };
  // What an epoch's rule was to one definition of a table.
  struct Compiled {
    binlog::TablePtr table;        // keeps its address from being used again
    std::optional<Filter> filter;  // empty if the rule did not match it, or did not fit it
    bool is_marked = false;
  };

  std::vector<Watch> watches_for(const binlog::Transaction& transaction);
  void observe_change(Watch& watch, const binlog::StreamItem& item, uint64_t number);
  const Epoch* epoch_at(size_t scan, const binlog::Commit& commit, const binlog::TableName& table) const;
  Compiled& compiled(const RuleConfig& event, const Epoch& epoch, const binlog::TablePtr& table);
  void announce_moved(Watch& watch, TransactionSender& sender);

  const Attempt& attempt_;
  const ScanPlan& plan_;
  const PartialCounts skipped_;
  ChangeWalk walk_;
  SettledRows settled_;
  std::map<std::pair<const Epoch*, const binlog::TableDef*>, Compiled> compiled_;
};

// The stop for an event's scan that can no longer tell which rows it has passed.
base::Fault lost_place(const RuleConfig& rule, const binlog::TableName& table, const binlog::CursorLost& lost);

}  // namespace connector

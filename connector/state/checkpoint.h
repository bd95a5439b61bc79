#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "binlog/scan/cursor.h"
#include "binlog/search/landmark.h"
#include "binlog/stream/transaction_source.h"
#include "connector/config/rule_config.h"
#include "connector/state/backfills.h"
#include "connector/state/marks.h"
#include "connector/state/table_records.h"

namespace connector {

// How far a large transaction has got: for each table, how many of its changes are done.
// Counting by table keeps it true on another server, and after rules for other tables are added.
using RowCounts = std::map<binlog::TableName, uint64_t>;
// By Commit::name().
using PartialCounts = std::map<std::string, RowCounts>;

// A rule that has run under the config's `name`. The record outlasts the rule, and tells it from its twins (rules with
// the same identity) however the config is edited.
struct RuleRecord {
  std::string identity;  // RuleConfig::identity
  uint32_t twin = 0;     // numbers the rules of one identity as they first came
  // As the rule last ran, to know it again by.
  std::string name;
  Trigger trigger;
  binlog::TableFilter tables;
  uint64_t digest = 0;
  bool retired = false;  // the last config did not have it

  // What its scans and marks are stored under.
  std::string key() const { return twin == 0 ? identity : identity + '\n' + std::to_string(twin); }
  bool operator==(const RuleRecord&) const = default;
};

// A stretch of the log in which an event ran unchanged while its snapshot was unfinished. A restart reads those
// stretches again, to learn which rows the stream has announced.
struct Epoch {
  // Where it begins: after this position, and after these changes of later transactions.
  binlog::Position from;
  PartialCounts partial;

  Trigger trigger;
  binlog::TableFilter tables;
  std::vector<binlog::TableFilter> marked;  // the tables on which the connector's own marks fired nothing
  bool announces_moves = true;              // false for a stretch that checkpoint format 1 covered

  bool operator==(const Epoch&) const = default;
};

struct TableProgress {
  bool done = false;
  binlog::ScanCursor cursor;
  uint64_t cause = 0;  // goes into the ids of a scan for [[changes]]; 0 for a table's first

  bool operator==(const TableProgress&) const = default;
};

// The snapshot of one rule with one condition, or a backfill. All [[changes]] count as one rule.
struct ScanRecord {
  std::string rule;  // RuleRecord::key
  std::string condition;
  // What the rule matched when it last ran. The log tells of each table that has been created there since.
  std::vector<binlog::TableFilter> reach;
  std::map<binlog::TableName, TableProgress> tables;
  std::vector<Epoch> epochs;  // only while an event has tables to scan; oldest first
  // Empty for a snapshot. A backfill's `condition` is an expression and not SQL, and its `reach` is what was asked for.
  std::string backfill;

  bool is_of_changes() const { return rule == RuleConfig::kChangesIdentity; }
  bool operator==(const ScanRecord&) const = default;
};

// One change of a ScanRecord.
struct ScanUpdate {
  size_t scan = 0;  // an index into Checkpoint::scans
  binlog::TableName table;
  std::optional<TableProgress> progress;  // empty to forget the table
  bool ends_epochs = false;               // no table is left to scan
  std::optional<Epoch> first_epoch;       // none was, until this table

  void apply_to(ScanRecord& record) const {
    progress ? void(record.tables[table] = *progress) : void(record.tables.erase(table));
    if (ends_epochs) record.epochs.clear();
    if (first_epoch) record.epochs = {*first_epoch};
  }
};

// A snapshot as format 1 stored it: by pattern, in the order of the tables' names. It becomes a ScanRecord at the next
// start, when the tables are known.
struct PatternScan {
  std::string rule;  // RuleConfig::identity
  std::string condition;
  binlog::TableFilter tables;
  bool done = false;
  binlog::TableName table;  // those before it are done
  binlog::ScanCursor cursor;

  bool operator==(const PatternScan&) const = default;
};

// What tells whether a server has the log that was read.
struct LogRecord {
  std::optional<binlog::Landmark> last;       // the last transaction that is published, or one before the start
  std::optional<binlog::Landmark> last_sent;  // the last that made messages
  // The latest published GTIDs that another server need not have: no message has come of them, or shows their rows.
  binlog::GtidSet silent;
  binlog::GtidSet untouched;  // those of `silent` that changed no captured table, so that no scan can show them

  bool operator==(const LogRecord&) const = default;
};

// An `offset set` or an `offset skip`.
struct OffsetMove {
  base::Instant time;
  std::string from;
  std::string to;
  std::string skipped;  // the transaction; empty for a set

  bool operator==(const OffsetMove&) const = default;
};

struct StoredFault {
  base::Instant time;
  std::string cause;
  std::string fix;
  bool holds = false;    // later writes could hide the cause, so every run stops until an `offset set`
  bool is_past = false;  // a stream has started since, or the offset was moved

  bool operator==(const StoredFault&) const = default;
};

struct DeadLetterRecord {
  base::Instant time;       // of the row's commit, or of its selection
  std::string transaction;  // Commit::name(); empty for a selected row
  binlog::TableName table;
  uint64_t ordinal = 0;
  std::string rule;         // Identities::key
  std::string text;         // the row and the reason
  bool is_refusal = false;  // by the sink, which rendering the row again would not show

  bool operator==(const DeadLetterRecord&) const = default;
};

struct DeadLetters {
  std::vector<DeadLetterRecord> latest;  // oldest first
  base::Instant refusals_forgotten_up_to;

  bool operator==(const DeadLetters&) const = default;
};

// How far one name has got: the sink stores a checkpoint under the config's `name`. Only Progress changes one.
struct Checkpoint {
  // Every message of every transaction up to here has been acknowledged.
  binlog::Position published;
  // Where a restart reads from. It stays behind `published` while earlier rows are still needed.
  binlog::Position resume;
  // Large transactions that are published in part.
  PartialCounts partial;
  // Rows whose messages are acknowledged, and which may not be marked yet.
  Marks marks;
  LogRecord log;
  binlog::EmptyBranches empty_branches;  // they do not hold `resume` back

  // Whether ids that are hashed from a row have the config's name in them. False for a name that began in format 1.
  bool named_ids = true;
  std::string id_secret;          // for ids that are hashed from a hidden key; empty for a name that began in format 1
  std::vector<RuleRecord> rules;  // oldest first; none until a stream has started in format 2
  std::vector<ScanRecord> scans;
  std::vector<PatternScan> pattern_scans;
  // Transactions that `offset skip` passed over, with the changes of each that had been sent.
  PartialCounts skipped;
  std::set<std::string> unfollowed;  // those of `skipped` whose DDL the stream has yet to follow
  TableRecords tables;

  // By RuleConfig::fingerprint, the position from which each rule has run unchanged. None until a stream has started in
  // format 2.
  std::map<uint64_t, std::string> rule_starts;
  std::vector<OffsetMove> offset_moves;  // the latest, oldest first
  std::optional<StoredFault> last_fault;
  std::string started;  // the position before which nothing was ever sent; empty if that is not known
  Backfills backfills;
  DeadLetters dead_letters;

  // Whether an event has tables to scan, and so holds `resume` back.
  bool has_epochs() const {
    return std::ranges::any_of(scans, [](const ScanRecord& scan) { return !scan.epochs.empty(); });
  }
  bool operator==(const Checkpoint&) const = default;
};

}  // namespace connector

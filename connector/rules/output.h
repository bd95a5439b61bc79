#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "binlog/value/row.h"
#include "connector/state/identities.h"
#include "sinks/batch.h"

namespace connector {

// One rule on one definition of one table. Immutable, so any thread may read it. It borrows the config.
struct BoundRule {
  size_t index = 0;  // into Config::rules
  const RuleConfig* config = nullptr;
  binlog::TablePtr table;
  std::string key;  // Identities::key
  IdSalts salts;
  std::vector<size_t> unchanged_for_mark;     // see check_writeback
  std::vector<size_t> kept_columns;           // all that a mark or a dead letter needs of a row
  std::vector<size_t> hidden_key;             // see hidden_key_columns
  std::vector<std::vector<size_t>> counters;  // for each of the rule's resends: its `count`, if it has one
  std::vector<size_t> change_key;             // see change_key_columns
};

// Why a row is rendered.
enum class Cause : uint8_t {
  log,
  snapshot,
  move,  // in place of a snapshot, at the update that moves its key
  resend,
};
// Another row may have had the same key during the snapshot, so a moved row's id is hashed from the transaction too.
inline bool has_transaction(Cause cause) { return cause == Cause::log || cause == Cause::move; }

// What one rule made of one row.
struct Outcome {
  enum class Kind : uint8_t { sent, filtered, unsendable };

  Kind kind = Kind::sent;
  Cause cause = Cause::log;
  binlog::Row::Origin origin = binlog::Row::Origin::log;
  bool has_row = true;       // false for a TRUNCATE
  bool row_remains = true;   // false for a delete
  bool changes_key = false;  // that of a [[changes]]
  uint32_t messages = 0;     // they follow those of the outcome before
  uint64_t ordinal = 0;      // counts the changes to this table in the transaction
  size_t cells = 0;          // where its Output has the kept columns
  const Resend* resend = nullptr;
  const BoundRule* rule = nullptr;  // its Output keeps it alive
  // If it is unsendable. The fix is empty where the rule or the row is at fault, and not the sink.
  std::shared_ptr<const base::Fault> why;
};

// Messages, and the outcomes that they belong to; those that are `filtered` are not kept. One thread at a time.
class Output {
 public:
  sinks::Batch messages;
  std::vector<Outcome> outcomes;

  // `row` is false for a TRUNCATE.
  void add(Outcome outcome, const std::shared_ptr<const BoundRule>& bound, const binlog::Row& row);
  // The outcome's row, with NULL in all but the kept columns. It borrows from this object and from `cells`.
  binlog::Row row_of(const Outcome& outcome, std::vector<std::string_view>& cells) const;

  size_t bytes() const { return messages.bytes() + cells_.size() + outcomes.size() * sizeof(Outcome); }
  // About what the marks of these outcomes will take in a checkpoint.
  size_t mark_bytes() const { return mark_bytes_; }

  void take_from(Output& other);
  // Keeps its buffers.
  void clear();

 private:
  void keep(const std::shared_ptr<const BoundRule>& rule) {
    if (rules_.empty() || rules_.back() != rule) rules_.push_back(rule);
  }

  // Once for each run of outcomes, since two threads that count references for every row slow each other down.
  std::vector<std::shared_ptr<const BoundRule>> rules_;
  std::string cells_;
  size_t mark_bytes_ = 0;
  std::string last_expected_;  // marks that expect the same values share a group
};

}  // namespace connector

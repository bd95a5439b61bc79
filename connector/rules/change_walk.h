#pragma once

#include <array>
#include <optional>
#include <vector>

#include "binlog/stream/net_changes.h"
#include "connector/config/config.h"

namespace connector {

// Goes through the changes of a transaction as each kind of rule sees them. One thread; no I/O but its spill files.
class ChangeWalk {
 public:
  // A stop cuts a large transaction short, with Stopped.
  ChangeWalk(const Config& config, std::stop_token stop);

  // Borrows the transaction until the next call. Follow it with `want`, and then with `next`.
  void open(const binlog::Transaction& transaction);
  // `table` is an index into RowLog::tables().
  void want(size_t table, RuleConfig::Kind kind);
  // Whether the transaction is this name's own mark. What a trigger writes along with it is still the application's.
  bool is_own_write() const;

  // The next change as it was logged; null at the end. What these give lasts until the next call of `next`.
  const binlog::Change* next();
  // Counts the changes to its table in the transaction.
  uint64_t ordinal() const { return seen_[logged_->table] - 1; }
  // The same change for a kind that is wanted on its table; null if that kind sees nothing here.
  const binlog::Change* as_seen_by(RuleConfig::Kind kind) const;

 private:
  // What an event or an outbox sees.
  struct View {
    binlog::NetChanges net_changes;
    std::vector<bool> wanted;  // by table; empty if none is
    std::optional<binlog::Change> current;
  };

  View& view_of(RuleConfig::Kind kind) { return kind == RuleConfig::Kind::event ? events_ : outboxes_; }

  std::string own_savepoint_;
  std::stop_token stop_;
  const binlog::Transaction* transaction_ = nullptr;
  bool started_ = false;
  binlog::ChangeCursor cursor_;
  const binlog::Change* logged_ = nullptr;
  std::vector<uint64_t> seen_;
  View events_;
  View outboxes_;
};

}  // namespace connector

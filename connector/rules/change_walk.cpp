#include "connector/rules/change_walk.h"

#include <algorithm>

#include "base/assert.h"
#include "connector/rules/writeback_plan.h"

namespace connector {

using binlog::NetChanges;

ChangeWalk::ChangeWalk(const Config& config, std::stop_token stop)
    : own_savepoint_(own_savepoint(config.name)),
      stop_(std::move(stop)),
      events_{NetChanges(spill_directory(config), NetChanges::Deletes::undo)},
      outboxes_{NetChanges(spill_directory(config), NetChanges::Deletes::tidy)} {}

void ChangeWalk::open(const binlog::Transaction& transaction) {
  transaction_ = &transaction;
  started_ = false;
  const size_t tables = transaction.rows.tables().size();
  seen_.assign(tables, 0);
  for (View* view : {&events_, &outboxes_}) view->wanted.clear();
}

void ChangeWalk::want(size_t table, RuleConfig::Kind kind) {
  ASSERT_HOLDS(!started_);
  if (kind == RuleConfig::Kind::changes) return;
  view_of(kind).wanted.resize(seen_.size());
  view_of(kind).wanted[table] = true;
}

bool ChangeWalk::is_own_write() const { return std::ranges::count(transaction_->savepoints, own_savepoint_) > 0; }

const binlog::Change* ChangeWalk::next() {
  if (!std::exchange(started_, true)) {
    for (View* view : {&events_, &outboxes_}) {
      if (!view->wanted.empty()) view->net_changes.open(transaction_->rows, view->wanted, stop_);
    }
    cursor_.open(transaction_->rows);
  }
  logged_ = cursor_.next();
  if (logged_ == nullptr) return nullptr;
  if (stop_.stop_requested()) throw base::Stopped();
  ++seen_[logged_->table];
  for (View* view : {&events_, &outboxes_}) {
    if (!view->wanted.empty() && view->wanted[logged_->table]) view->current = view->net_changes.next(*logged_);
  }
  return logged_;
}

const binlog::Change* ChangeWalk::as_seen_by(RuleConfig::Kind kind) const {
  if (kind == RuleConfig::Kind::changes) return logged_;
  const View& view = kind == RuleConfig::Kind::event ? events_ : outboxes_;
  ASSERT_HOLDS(!view.wanted.empty() && view.wanted[logged_->table]);
  return view.current ? &*view.current : nullptr;
}

}  // namespace connector

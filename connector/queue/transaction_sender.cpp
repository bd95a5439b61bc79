#include "connector/queue/transaction_sender.h"

#include <algorithm>

#include "base/assert.h"

namespace connector {

TransactionSender::TransactionSender(const Attempt& attempt, PartialCounts partial, Lookahead* stream)
    : attempt_(attempt),
      partial_at_start_(std::move(partial)),
      emitter_(attempt, Status::Holds::stream, stream),
      walk_(attempt.config, attempt.stop) {}

void TransactionSender::begin(const binlog::StreamItem& item) {
  item_ = &item;
  if (attempt_.known != nullptr) {
    for (const binlog::SchemaStep& step : item.schema_steps) attempt_.known->learn(step.changes);
  }
  counters_.clear();
  counter_names_.clear();
  done_at_start_ = nullptr;
  if (item.transaction == nullptr) return;
  if (!item.transaction->ddl.empty()) emitter_.forget_tables();
  if (partial_at_start_.empty()) return;
  const auto found = partial_at_start_.find(item.transaction->commit.name());
  if (found != partial_at_start_.end()) done_at_start_ = &found->second;
}

void TransactionSender::send_changes(std::span<const binlog::TableName> emptied) {
  ASSERT_HOLDS(!item_->published && counters_.empty());
  const binlog::Transaction& transaction = *item_->transaction;
  if (transaction.rows.empty() && emptied.empty()) return;
  emitter_.start_transaction(*item_);
  walk_.open(transaction);
  plans_.clear();
  for (const binlog::RowLog::Table& table : transaction.rows.tables()) {
    const size_t index = add_counter(table.definition->name);
    plans_.push_back(&emitter_.renderer().plan_for(table.definition));
    for (const CompiledRule& rule : plans_.back()->rules) walk_.want(index, rule.bound->config->kind);
  }
  const bool own_write = walk_.is_own_write();
  const auto writes_back = [](const CompiledRule& rule) { return rule.bound->config->writes_back(); };
  while (const binlog::Change* logged = walk_.next()) {
    if (walk_.ordinal() < counters_[logged->table].done) continue;
    std::vector<CompiledRule>& rules = plans_[logged->table]->rules;
    const bool is_mark = own_write && std::ranges::any_of(rules, writes_back);
    for (CompiledRule& rule : rules) {
      const RuleConfig& config = *rule.bound->config;
      const binlog::Change* change = walk_.as_seen_by(config.kind);
      if (change != nullptr && (!is_mark || config.is_changes())) send({&rule, {*change, walk_.ordinal()}});
    }
  }
  send_held();
  for (const binlog::TableName& table : emptied) emitter_.render_truncate(table);
}

void TransactionSender::send_as_scanned(size_t rule, const std::string& backfill, const binlog::TablePtr& table,
                                        std::span<const binlog::Row> rows, std::span<const uint64_t> ordinals) {
  ASSERT_HOLDS(!item_->published && held_.empty());
  const binlog::TableName name{"", backfill + attempt_.identities.key(rule) + '\n' + table->name.text()};
  size_t counter =
      std::ranges::find(counters_, name, [](const Counter& each) { return *each.name; }) - counters_.begin();
  if (counter == counters_.size()) counter = add_counter(counter_names_.emplace_back(name));

  emitter_.start_transaction(*item_, false);
  CompiledRule& compiled = emitter_.renderer().rule_for(rule, table);
  std::vector<Firing> firings;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (ordinals[i] >= counters_[counter].done)
      firings.push_back({&compiled, {{.after = rows[i]}, ordinals[i], Cause::move}});
  }
  for (size_t i = 0; i < firings.size(); ++i) render(std::span(firings).subspan(i), counter);
}

void TransactionSender::end(TableUpdate* table_update) {
  if (attempt_.known != nullptr) {
    for (const binlog::SchemaStep& step : item_->schema_steps) attempt_.known->forget(step.changes);
  }
  Entry entry;
  if (const binlog::Transaction* transaction = item_->transaction) {
    entry.commit = transaction->commit;
    entry.changes_tables = !transaction->rows.empty() || !transaction->ddl.empty();
    entry.oldest_prepare = item_->oldest_prepare;
  } else {
    entry.kind = Entry::Kind::gap;
    entry.commit.start = item_->here;
  }
  if (!item_->schema_steps.empty() || !scan_updates_.empty() || table_update != nullptr ||
      !item_->decided_branch.empty() || !item_->prepared_branch.empty()) {
    entry.extras = std::make_unique<Entry::Extras>(
        Entry::Extras{{},
                      item_->schema_steps,
                      std::exchange(scan_updates_, {}),
                      table_update != nullptr ? std::move(*table_update) : TableUpdate(),
                      item_->decided_branch,
                      item_->prepared_branch});
  }
  emitter_.put(std::move(entry), item_);
}

size_t TransactionSender::add_counter(const binlog::TableName& name) {
  const bool is_begun = done_at_start_ != nullptr && done_at_start_->contains(name);
  counters_.push_back({&name, is_begun ? done_at_start_->at(name) : 0});
  return counters_.size() - 1;
}

void TransactionSender::send(const Firing& firing) {
  if (held_.empty() && emitter_.is_at_hand(firing)) return render({&firing, 1}, firing.occasion.change.table);
  hold(firing);
  if (held_.size() == SourceRows::kMostParents || held_bytes_ >= 4 * attempt_.sizes.part_bytes) send_held();
}

void TransactionSender::hold(const Firing& firing) {
  binlog::RowSet& copies = held_rows_.emplace_back(firing.rule->bound->table, binlog::Row::Origin::log);
  binlog::Change& change = held_.emplace_back(firing).occasion.change;
  if (change.before) copies.add(change.before);
  if (change.after) copies.add(change.after);
  if (change.before) change.before = copies[0];
  if (change.after) change.after = copies[copies.size() - 1];
  held_bytes_ += copies.bytes();
}

void TransactionSender::send_held() {
  for (size_t i = 0; i < held_.size(); ++i) render(std::span(held_).subspan(i), held_[i].occasion.change.table);
  held_.clear();
  held_rows_.clear();
  held_bytes_ = 0;
}

void TransactionSender::render(std::span<const Firing> firings, size_t counter) {
  const uint64_t ordinal = firings.front().occasion.ordinal;
  // A part ends only between two changes, since the checkpoint does not count rules.
  if (ordinal >= counters_[counter].done && emitter_.has_part()) {
    Entry part{.kind = Entry::Kind::part, .commit = item_->transaction->commit};
    part.extras = std::make_unique<Entry::Extras>();
    part.extras->scan_updates = std::exchange(scan_updates_, {});
    for (const Counter& each : counters_) part.extras->done[*each.name] = each.done;
    emitter_.put(std::move(part));
  }
  emitter_.render(firings);
  counters_[counter].done = ordinal + 1;
}

}  // namespace connector

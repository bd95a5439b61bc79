#include "connector/queue/emitter.h"

#include <algorithm>
#include <utility>

namespace connector {
namespace {

IncludeResolver::Parent parent_of(const Firing& firing) {
  return {firing.occasion.change, firing.occasion.cause == Cause::log};
}

bool needs_rows(const Firing& firing) {
  return !firing.rule->bound->config->includes.empty() && firing.rule->fires(firing.occasion);
}

template <typename Work>
auto naming_the_row(const Firing& firing, const Work& work) {
  try {
    return work();
  } catch (const base::Fault& fault) {
    throw cannot_send(*firing.rule->bound, firing.occasion.row(), fault);
  }
}

}  // namespace

Emitter::Emitter(const Attempt& attempt, Status::Holds holds, Lookahead* stream)
    : attempt_(attempt),
      holds_(holds),
      stream_(stream),
      renderer_(attempt.config, attempt.identities, attempt.aliases, attempt.rendering),
      tables_(attempt.new_table_reader()),
      gate_(attempt.new_source_gate()),
      includes_(attempt.config, *tables_, attempt.status, holds, attempt.stop) {}

void Emitter::start_transaction(const binlog::StreamItem& item, bool positioned) {
  renderer_.forget_unused_plans();
  renderer_.begin(item.transaction->commit, positioned ? &item.before : nullptr, output_);
  includes_.start_transaction(*item.transaction);
  const bool is_new_window = stream_ == nullptr || std::exchange(window_, stream_->window()) != stream_->window();
  if (is_new_window) includes_.forget_rows();
  if (is_new_window || unreadable_ != nullptr) unreadable_ = &item.transaction->commit;
}

void Emitter::plan_ahead() {
  if (!has_queried_ || !stream_->upcoming().empty()) return;
  has_queried_ = false;
  stream_->want_more();
  if (!stream_->needs_end()) return;
  const auto waiting = attempt_.status.blocked("the source to tell where its log ends", holds_);
  stream_->read_ahead_to(tables_->log_end());
}

void Emitter::start_selection(binlog::FilePosition place) {
  selected_.start = std::move(place);
  selected_.time_us = attempt_.scheduler.wall().time_since_epoch().count();
  renderer_.forget_unused_plans();
  renderer_.begin(selected_, nullptr, output_);
  includes_.forget_rows();
  unreadable_ = nullptr;
}

bool Emitter::is_at_hand(const Firing& firing) {
  if (!needs_rows(firing)) return true;
  return naming_the_row(firing, [&] {
    return std::ranges::all_of(firing.rule->builder->includes(), [&](const CompiledInclude& include) {
      return includes_.is_at_hand(include, parent_of(firing));
    });
  });
}

void Emitter::prefetch(std::span<const Firing> firings) {
  if (firings.empty() || !needs_rows(firings.front())) return;
  const Firing& first = firings.front();
  naming_the_row(first, [&] {
    for (const CompiledInclude& include : first.rule->builder->includes()) {
      if (includes_.is_at_hand(include, parent_of(first))) continue;
      parents_.clear();
      for (const Firing& firing : firings.first(std::min(firings.size(), SourceRows::kMostParents))) {
        if (firing.rule != first.rule || !needs_rows(firing)) continue;
        if (includes_.reads_source(include, parent_of(firing))) parents_.push_back(firing.occasion.row());
      }
      if (stream_ != nullptr && !parents_.empty()) add_upcoming_parents(*first.rule, include);
      wait_for_transactions();
      includes_.fetch(include, parents_);
    }
  });
}

// A guess at the rows that will read the source. One too many costs little, and one too few another query.
void Emitter::add_upcoming_parents(CompiledRule& rule, const CompiledInclude& include) {
  has_queried_ = true;
  const binlog::TablePtr& table = rule.bound->table;
  binlog::RowSet& rows = upcoming_parents_.emplace(table, binlog::Row::Origin::log);
  const auto has_room = [&] { return parents_.size() + rows.size() < SourceRows::kMostParents; };
  try {
    for (const binlog::Transaction* transaction : stream_->upcoming()) {
      const auto& tables = transaction->rows.tables();
      const size_t index = std::ranges::find(tables, table, &binlog::RowLog::Table::definition) - tables.begin();
      if (index == tables.size()) continue;
      cursor_.open(transaction->rows);
      for (const binlog::Change* change = nullptr; has_room() && (change = cursor_.next()) != nullptr;) {
        if (change->table != index || !rule.fires({*change})) continue;
        if (IncludeResolver::may_read_source(include, {*change})) rows.add(Occasion{*change}.row());
      }
      if (!has_room()) break;
    }
  } catch (const base::Fault&) {
    return;  // the fault comes again in the turn of its own transaction
  }
  for (size_t i = 0; i < rows.size(); ++i) parents_.push_back(rows[i]);
}

template <typename Render>
auto Emitter::registering(const Render& render) {
  for (;;) {
    try {
      return render();
    } catch (const UnregisteredSchema& wanted) {
      const auto waiting = attempt_.status.blocked("the schema registry to take " + wanted.schema.subject, holds_);
      if (!registry_ && attempt_.open_registry) registry_ = attempt_.open_registry(attempt_.config, attempt_.stop);
      *wanted.id = registry_ ? registry_->id_of(wanted.schema) : 0;
    }
  }
}

Outcome::Kind Emitter::render(std::span<const Firing> firings) {
  const Firing& firing = firings.front();
  std::span<const IncludedRows> included;
  if (needs_rows(firing)) {
    prefetch(firings);
    included = includes_.resolve(firing.rule->builder->includes(), parent_of(firing));
  }
  return registering([&] { return renderer_.render(*firing.rule, firing.occasion, included); });
}

void Emitter::render_truncate(const binlog::TableName& table) {
  registering([&] { renderer_.render_truncate(table); });
}

// Rows that are fetched now serve the rest of the window too.
void Emitter::wait_for_transactions() {
  if (unreadable_ == nullptr) return;
  binlog::GateTarget target;
  target.add(*unreadable_, attempt_.source_id);
  if (stream_ != nullptr) {
    for (const binlog::Transaction* transaction : stream_->upcoming())
      target.add(transaction->commit, attempt_.source_id);
  }
  wait_until_readable(*gate_, std::move(target), attempt_.scheduler, attempt_.status, holds_);
  unreadable_ = nullptr;
}

void Emitter::put(Entry entry, const binlog::StreamItem* passed) {
  attempt_.queue.put(attempt_.stop, std::move(entry), output_, passed);
}

void Emitter::put_selection(std::vector<ScanUpdate> scan_updates, TableUpdate table_update) {
  Entry entry{.kind = Entry::Kind::selection, .commit = selected_};
  entry.extras = std::make_unique<Entry::Extras>();
  entry.extras->scan_updates = std::move(scan_updates);
  entry.extras->table_update = std::move(table_update);
  put(std::move(entry));
}

}  // namespace connector

#include "connector/queue/emitter.h"

#include <algorithm>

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

Emitter::Emitter(const Attempt& attempt, Status::Holds holds)
    : attempt_(attempt),
      holds_(holds),
      renderer_(attempt.config, attempt.identities, attempt.aliases, attempt.rendering),
      tables_(attempt.new_table_reader()),
      gate_(attempt.new_source_gate()),
      includes_(attempt.config, *tables_, attempt.status, holds, attempt.stop) {}

void Emitter::start_transaction(const binlog::StreamItem& item, bool positioned) {
  renderer_.forget_unused_plans();
  renderer_.begin(item.transaction->commit, positioned ? &item.before : nullptr, output_);
  includes_.start_transaction(*item.transaction);
  unreadable_ = &item.transaction->commit;
}

void Emitter::start_selection(binlog::FilePosition place) {
  selected_.start = std::move(place);
  selected_.time_us = attempt_.scheduler.wall().time_since_epoch().count();
  renderer_.forget_unused_plans();
  renderer_.begin(selected_, nullptr, output_);
  includes_.start_selection();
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
      wait_for_transaction();
      includes_.fetch(include, parents_);
    }
  });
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

void Emitter::wait_for_transaction() {
  if (unreadable_ == nullptr) return;
  binlog::GateTarget target;
  target.add(*unreadable_, attempt_.source_id);
  wait_until_readable(*gate_, std::move(target), attempt_.scheduler, attempt_.status, holds_);
  unreadable_ = nullptr;
}

void Emitter::put(Entry entry, const binlog::StreamItem* passed) {
  attempt_.queue.put(attempt_.stop, std::move(entry), output_, passed);
}

void Emitter::put_selection(std::vector<ScanUpdate> scan_updates) {
  Entry entry{.kind = Entry::Kind::selection, .commit = selected_};
  entry.extras = std::make_unique<Entry::Extras>();
  entry.extras->scan_updates = std::move(scan_updates);
  put(std::move(entry));
}

}  // namespace connector

#include "connector/snapshot/announcements.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "binlog/client/session.h"
#include "connector/backfill/failure.h"

namespace connector {
namespace {

constexpr size_t kMovesPerQuery = 200;

// Empty if `counts` does not have the transaction.
std::optional<uint64_t> count_in(const PartialCounts& counts, const binlog::Commit& commit,
                                 const binlog::TableName& table) {
  const auto transaction = counts.empty() ? counts.end() : counts.find(commit.name());
  if (transaction == counts.end()) return std::nullopt;
  const auto found = transaction->second.find(table);
  return found == transaction->second.end() ? 0 : found->second;
}

std::vector<std::string> names_of(const binlog::KeyRange& range) {
  std::vector<std::string> names;
  names.reserve(range.order.size());
  for (const binlog::KeyColumn& column : range.order) names.push_back(column.name);
  return names;
}

// A backfill lists its tables as they are named now, and the stream may have yet to reach a rename.
bool may_be_awaited(const ScanPlan& plan, size_t scan, const binlog::TableName& table) {
  const ScanRecord& record = plan.records()[scan];
  return plan.awaits(scan, table) ||
         (!record.backfill.empty() && !record.tables.contains(table) && plan.rule_for(scan, table));
}

}  // namespace

Announcements::Announcements(const Attempt& attempt, const ScanPlan& plan, PartialCounts skipped)
    : attempt_(attempt),
      plan_(plan),
      skipped_(std::move(skipped)),
      walk_(attempt.config, attempt.stop),
      settled_(spill_directory(attempt.config)) {}

void Announcements::observe(const binlog::StreamItem& item, uint64_t number, TransactionSender& sender) {
  const binlog::Transaction& transaction = *item.transaction;
  if (!transaction.ddl.empty()) settled_.follow_renames(transaction.effect);
  std::vector<Watch> watches = watches_for(transaction);
  if (watches.empty()) return;
  walk_.open(transaction);
  for (const Watch& watch : watches) walk_.want(watch.table, watch.kind);
  while (const binlog::Change* logged = walk_.next()) {
    for (Watch& watch : watches) {
      if (watch.table != logged->table) continue;
      observe_change(watch, item, number);
      const bool is_full =
          watch.ordinals.size() == kMovesPerQuery || watch.moved_to.bytes() >= attempt_.sizes.part_bytes;
      if (is_full) announce_moved(watch, sender);
    }
  }
  for (Watch& watch : watches) announce_moved(watch, sender);
}

void Announcements::note_table(size_t scan, const binlog::TableDef& table) {
  settled_.note_key(scan, table.name, table.key_names());
  // A change to the columns that the scan has gone by moves a row too.
  const binlog::ScanCursor cursor = plan_.cursor(scan, table.name);
  settled_.note_key(scan, table.name, names_of(cursor.scanned));
  for (const binlog::KeyRange& range : cursor.earlier) settled_.note_key(scan, table.name, names_of(range));
}

std::vector<Announcements::Watch> Announcements::watches_for(const binlog::Transaction& transaction) {
  std::vector<Watch> watches;
  const auto& tables = transaction.rows.tables();
  for (size_t scan = 0; scan < plan_.records().size() && !tables.empty(); ++scan) {
    const RuleConfig* rule = plan_.event_of(scan);
    for (size_t index = 0; rule != nullptr && index < tables.size(); ++index) {
      const binlog::TablePtr& table = tables[index].definition;
      // Even a table that is done may yet be renamed to one that is awaited.
      const auto has_matched = [&](const Epoch& epoch) {
        return epoch.tables.matches(table->name, attempt_.rendering.fold_case);
      };
      if (table->key.empty() || std::ranges::none_of(plan_.records()[scan].epochs, has_matched)) continue;
      note_table(scan, *table);
      watches.push_back(
          {scan, index, rule->kind, {table, binlog::Row::Origin::log}, {table, binlog::Row::Origin::log}});
    }
  }
  return watches;
}

void Announcements::observe_change(Watch& watch, const binlog::StreamItem& item, uint64_t number) {
  const binlog::Change* change = walk_.as_seen_by(watch.kind);
  const binlog::Commit& commit = item.transaction->commit;
  const binlog::TablePtr& table = watch.moved_to.table();
  const Epoch* epoch = change == nullptr ? nullptr : epoch_at(watch.scan, commit, table->name);
  if (epoch == nullptr) return;
  Compiled& rule = compiled(*plan_.event_of(watch.scan), *epoch, table);
  const binlog::Row& before = change->before;
  const binlog::Row& after = change->after;

  const bool was_lost = walk_.ordinal() >= count_in(skipped_, commit, table->name).value_or(UINT64_MAX);
  const bool fired =
      rule.filter && !was_lost && !(rule.is_marked && walk_.is_own_write()) && rule.filter->passes(before, after);
  const bool moves = before && after && settled_.is_move(watch.scan, before, after);
  const bool was_settled = moves && settled_.was_settled_before(watch.scan, before, number);
  const bool settles_here = moves && rule.filter && epoch->announces_moves;
  if (after && (fired || was_settled || settles_here)) settled_.settle(watch.scan, after, number);
  if (moves || !after) settled_.vacate(watch.scan, before, number);

  if (!settles_here || fired || was_settled || item.published || !may_be_awaited(plan_, watch.scan, table->name))
    return;
  watch.moved_from.add(before);
  watch.moved_to.add(after);
  watch.ordinals.push_back(walk_.ordinal());
}

// Null before the first.
const Epoch* Announcements::epoch_at(size_t scan, const binlog::Commit& commit, const binlog::TableName& table) const {
  for (const Epoch& epoch : plan_.records()[scan].epochs | std::views::reverse) {
    if (!epoch.from.covers(commit) && walk_.ordinal() >= count_in(epoch.partial, commit, table).value_or(0))
      return &epoch;
  }
  return nullptr;
}

Announcements::Compiled& Announcements::compiled(const RuleConfig& event, const Epoch& epoch,
                                                 const binlog::TablePtr& table) {
  const auto [found, is_new] = compiled_.try_emplace({&epoch, table.get()}, table);
  Compiled& rule = found->second;
  if (!is_new) return rule;
  const auto matches = [&](const auto& filter) { return filter.matches(table->name, attempt_.rendering.fold_case); };
  rule.is_marked = std::ranges::any_of(epoch.marked, matches);
  try {
    std::vector<base::ConfigError> doubts;
    if (matches(epoch.tables)) rule.filter.emplace(epoch.trigger, attempt_.rule_table(event, *table), doubts);
  } catch (const base::ConfigError&) {
    rule.filter.reset();  // the stream stopped at such rows, so it has sent none
  }
  return rule;
}

void Announcements::announce_moved(Watch& watch, TransactionSender& sender) {
  if (watch.ordinals.empty()) return;
  const binlog::TablePtr table = watch.moved_to.table();
  const size_t rule = *plan_.rule_for(watch.scan, table->name);
  const ScanRecord& record = plan_.records()[watch.scan];
  std::vector<bool> owed;
  try {
    const auto waiting = attempt_.status.blocked(
        fmt::format("the source to tell which moved rows of {} are scanned", table->name.text()),
        Status::Holds::stream);
    owed = sender.tables().awaits_scan(watch.moved_from, watch.moved_to,
                                       scan_condition(record, attempt_.rule_table(attempt_.config.rules[rule], *table)),
                                       plan_.cursor(watch.scan, table->name));
  } catch (const base::Fault& fault) {
    binlog::throw_if_passing(fault);
    if (!record.backfill.empty()) throw BackfillFailed(record.backfill, fault);
    const auto* lost = dynamic_cast<const binlog::CursorLost*>(&fault);
    if (lost == nullptr) throw;
    throw lost_place(attempt_.config.rules[rule], table->name, *lost);
  }
  std::vector<binlog::Row> rows;
  std::vector<uint64_t> ordinals;
  for (size_t i = 0; i < owed.size(); ++i) {
    if (!owed[i]) continue;
    rows.push_back(watch.moved_to[i]);
    ordinals.push_back(watch.ordinals[i]);
  }
  sender.send_as_scanned(rule, record.backfill, table, rows, ordinals);
  watch.moved_from = {table, binlog::Row::Origin::log};
  watch.moved_to = {table, binlog::Row::Origin::log};
  watch.ordinals.clear();
}

base::Fault lost_place(const RuleConfig& rule, const binlog::TableName& table, const binlog::CursorLost& lost) {
  return {fmt::format("{}: cannot go on with the snapshot of {}: {}", rule.origin, table.text(), lost.what()),
          "give `snapshot` a new condition that picks the rows which consumers still lack, or remove it"};
}

}  // namespace connector

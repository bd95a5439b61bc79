#include "connector/state/summary.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace connector {
namespace {

constexpr size_t kShown = 10;

void count_tables(const ScanRecord& record, StatusReport::Scan& scan) {
  scan.tables = record.tables.size();
  for (const auto& [table, progress] : record.tables) {
    if (progress.done) ++scan.tables_done;
    if (!progress.done && scan.table.empty()) scan.table = table.text();
  }
}

}  // namespace

std::string identity_in(const std::string& key) { return key.substr(0, key.find('\n')); }

Backfill::State state_of(const Backfill& backfill, const Checkpoint& checkpoint) {
  const auto record = std::ranges::find(checkpoint.scans, backfill.id, &ScanRecord::backfill);
  const bool is_done = record != checkpoint.scans.end() &&
                       std::ranges::all_of(record->tables | std::views::values, &TableProgress::done);
  return is_done ? Backfill::State::done : backfill.state;
}

StatusReport::Stored summarise(const Checkpoint& checkpoint) {
  StatusReport::Stored stored;
  for (const ScanRecord& record : checkpoint.scans) {
    if (!record.backfill.empty() || record.reach.empty()) continue;
    StatusReport::Scan& scan = stored.scans.emplace_back(StatusReport::Scan{.rule = identity_in(record.rule)});
    count_tables(record, scan);
    scan.state = scan.tables_done == scan.tables ? "done" : "running";
  }
  const std::vector<Backfill>& backfills = checkpoint.backfills.list;
  for (size_t i = 0; i < backfills.size(); ++i) {
    constexpr std::array kStates{"running", "done", "cancelled", "failed"};
    const Backfill& backfill = backfills[i];
    const Backfill::State state = state_of(backfill, checkpoint);
    if (state != Backfill::State::running && i + kShown < backfills.size()) continue;
    StatusReport::Scan& scan = stored.scans.emplace_back(StatusReport::Scan{
        backfill.id, identity_in(backfill.rule), kStates.at(static_cast<size_t>(state)), backfill.reason});
    const auto record = std::ranges::find(checkpoint.scans, backfill.id, &ScanRecord::backfill);
    if (record != checkpoint.scans.end()) count_tables(*record, scan);
    if (scan.table.empty()) scan.table = backfill.tables.text();
  }
  const std::vector<DeadLetterRecord>& letters = checkpoint.dead_letters.latest;
  for (auto letter = letters.rbegin(); letter != letters.rend() && stored.dead_letters.size() < kShown; ++letter)
    stored.dead_letters.push_back({letter->time, letter->text});
  if (const auto& fault = checkpoint.last_fault)
    stored.last_fault = {fault->time, fault->cause, fault->fix, fault->is_past};
  return stored;
}

}  // namespace connector

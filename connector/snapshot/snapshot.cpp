#include "connector/snapshot/snapshot.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/letter_case.h"
#include "binlog/schema/information_schema.h"
#include "connector/config/times.h"
#include "connector/expression/columns.h"

namespace connector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// While a scan cannot go on, it holds the stream up for this long at a time, and then gives it a turn.
constexpr auto kGateSlice = 20ms;
constexpr auto kStreamTurn = 100ms;
constexpr auto kTurnAfterLock = 5s;
constexpr int kMostMisses = 3;

// A name's quotes are doubled in SQL, so only what comes before one is sure to be there.
bool may_name(const std::string& ddl, const binlog::TableName& table) {
  const std::string name = base::lower_case(table.table);
  return base::lower_case(ddl).find(name.substr(0, name.find_first_of("`\""))) != std::string::npos;
}

}  // namespace

Snapshot::Snapshot(const Config& config, ScanPlan plan, binlog::Source& source, binlog::Stream& stream, RuleSet& rules,
                   BatchQueue& handoff, Status& status)
    : config_(config),
      plan_(std::move(plan)),
      source_(source),
      stream_(stream),
      rules_(rules),
      handoff_(handoff),
      status_(status),
      gate_(source, {}, no_writers_, source.stop()),
      event_tasks_(std::ranges::count_if(plan_.tasks(), [&](const auto& each) { return is_event(each); })),
      changed_(spill_directory(config)),
      announced_(spill_directory(config)) {
  if (!needs_earlier_log()) return;
  handoff_.put(source.stop(), [&](PendingBatch& parcel) { parcel.progress.scans_from = stream.position(); });
  rules_.watch_events([this](size_t rule, const binlog::Row& row) {
    if (config_.rules[rule].snapshot) announced_.set(identity(rule, row), 0);
  });
}

bool Snapshot::advance() {
  if (done()) return false;
  if (phase_ == Phase::overtaking) {
    if (!stream_.here().covers(log_end_)) return false;
    send_chunk();
    return true;
  }
  if (Clock::now() < next_try_) return false;
  if (phase_ == Phase::start) {
    changed_.clear();
    any_changed_ = false;
    phase_ = Phase::settling;
    if (next_chunk_.valid()) return read_chunk();
    claim_position();
  }
  if (!gate_.wait(Clock::now() + kGateSlice)) return read_chunk();
  next_try_ = Clock::now() + kStreamTurn;
  return false;
}

void Snapshot::observe(const binlog::Transaction& transaction) {
  if (done()) return;
  if (!transaction.ddl.empty() && may_name(transaction.ddl, task().table)) {
    scan_.reset();
    chunk_.reset();
    phase_ = Phase::start;
  }
  const auto& tables = transaction.rows.tables();
  const auto is_scanned = [&](const binlog::RowLog::Table& table) { return table.definition->name == task().table; };
  if (phase_ == Phase::start || is_event(task()) || std::ranges::none_of(tables, is_scanned)) return;
  any_changed_ = true;
  cursor_.open(transaction.rows);
  while (const binlog::Change* change = cursor_.next()) {
    if (!is_scanned(tables[change->table])) continue;
    if (change->before) changed_.set(identity(task().rule, change->before), 0);
    if (change->after) changed_.set(identity(task().rule, change->after), 0);
  }
}

void Snapshot::claim_position() {
  binlog::GateTarget claim;
  claim.add(stream_.position());
  gate_.open(std::move(claim));
}

// The stream stands still from here until the next step takes the chunk, so its position is the chunk's.
void Snapshot::read_ahead() {
  claim_position();
  if (gate_.wait(Clock::now() + kGateSlice)) return;
  binlog::ScanCursor cursor = plan_.cursor();
  cursor.after = *chunk_->end;
  next_chunk_ = std::async(std::launch::async, [this, cursor]() mutable { return scan_->read(cursor); });
}

bool Snapshot::read_chunk() {
  try {
    if (!scan_ && !open_scan()) {
      finish_task();
      return true;
    }
    chunk_ = next_chunk_.valid() ? next_chunk_.get() : scan_->read(plan_.cursor());
  } catch (const binlog::SqlError& error) {
    // DDL that the stream has yet to reach explains a missing column, but not again and again.
    if (!error.contended() && (!error.missing() || ++misses_ > kMostMisses)) {
      const RuleConfig& rule = config_.rules[task().rule];
      throw base::Fault(fmt::format("{}: cannot scan {}: {}", rule.origin, task().table.text(), error.what()),
                        rule.snapshot->empty() || error.denied() ? error.fix() : "correct the condition in `snapshot`");
    }
    scan_.reset();
    if (!error.contended()) return true;
    spdlog::warn("waiting for a lock on {} to be released, to scan it", task().table.text());
    next_try_ = Clock::now() + kTurnAfterLock;
    return false;
  }
  misses_ = 0;
  log_end_ = log_status(source_.session()).end;
  phase_ = Phase::overtaking;
  return true;
}

bool Snapshot::open_scan() {
  const auto definitions = read_tables(source_.session(), {&task().table, 1});
  if (definitions.empty()) return false;
  if (!session_) prepare_for_selection(session_.emplace(source_.connect(source_.stop(), binlog::Session::kPatience)));
  if (rows_read_ == 0 && misses_ == 0) {
    rows_estimated_ = estimated_rows(source_.session(), task().table);
    spdlog::info("scanning {} (about {} rows)", task().table.text(), rows_estimated_);
  }
  scan_.emplace(*session_, definitions.front(),
                binlog::ScanFilter{*config_.rules[task().rule].snapshot, sql_time_zone(config_.source.time_zone)});
  return true;
}

void Snapshot::send_chunk() {
  const binlog::Selection& rows = chunk_->rows;
  const binlog::Commit at{.start = log_end_, .time_us = wall_clock().time_since_epoch().count()};
  if (chunk_->end) read_ahead();
  rules_.begin_scanned(at, output_);
  base::SpillMap* told = is_event(task()) ? &announced_ : any_changed_ ? &changed_ : nullptr;
  for (size_t i = 0; i < rows.size(); ++i) {
    const binlog::Row row = rows[i];
    if (told != nullptr && told->find(identity(task().rule, row))) continue;
    rules_.render_scanned(task().rule, rows.table(), row, output_);
    if (output_.bytes() < RuleSet::kPartBytes) continue;
    plan_.cursor().after = scan_key(row);
    hand_off();
  }
  rows_read_ += rows.size();
  status_.update(
      [&](StatusReport& figures) { figures.task = {"scanning " + task().table.text(), rows_read_, rows_estimated_}; });
  if (!chunk_->end) return finish_task();
  plan_.cursor().after = *chunk_->end;
  phase_ = Phase::start;
  hand_off();
}

void Snapshot::finish_task() {
  spdlog::info("scanned {}: {} rows", task().table.text(), std::exchange(rows_read_, 0));
  status_.update([](StatusReport& figures) { figures.task = {}; });
  if (is_event(task()) && --event_tasks_ == 0) {
    rules_.watch_events({});
    announced_.clear();
  }
  plan_.finish_task();
  scan_.reset();
  chunk_.reset();
  phase_ = Phase::start;
  hand_off();
}

void Snapshot::hand_off() {
  handoff_.put(source_.stop(), [&](PendingBatch& parcel) {
    parcel.has_selected_rows |= !output_.messages.empty();
    parcel.output.take_from(output_);
    parcel.progress.scans = plan_.records();
    if (!needs_earlier_log()) parcel.progress.scans_from.reset();
  });
}

base::Hash Snapshot::identity(size_t rule, const binlog::Row& row) {
  key_ = fmt::format_int(rule).c_str();
  key_.append(1, '\0').append(row.table().name.database).append(1, '\0').append(row.table().name.table).append(1, '\0');
  append_identity(key_, row, scratch_);
  return base::hash_bytes(key_);
}

}  // namespace connector

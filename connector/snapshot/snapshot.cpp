#include "connector/snapshot/snapshot.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/interrupt.h"
#include "binlog/client/session.h"
#include "binlog/scan/table_scan.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseAfterLock = 500ms;
constexpr size_t kMostDdl = 1000;

}  // namespace

Snapshot::Snapshot(const Attempt& attempt, ScanPlan plan, binlog::Position start, PartialCounts skipped)
    : attempt_(attempt),
      turn_(attempt.scheduler),
      scanning_(plan.next_task().has_value()),
      plan_(std::move(plan)),
      announcements_(attempt, plan_, std::move(skipped)),
      position_(std::move(start)),
      changed_(spill_directory(attempt.config)),
      emitter_(attempt, Status::Holds::aside),
      tables_(attempt.new_table_reader()),
      gate_(attempt.new_source_gate()) {}

std::unique_lock<base::FairLock> Snapshot::hold() {
  return scanning_ ? std::unique_lock(turn_) : std::unique_lock<base::FairLock>();
}

std::vector<ScanUpdate> Snapshot::observe(const binlog::StreamItem& item, TransactionSender& sender) {
  const binlog::Transaction& transaction = *item.transaction;
  if (scanning_) {
    position_.advance(transaction.commit);
    announcements_.observe(item, ++observed_, sender);
    if (low_watermark_) note_changed_rows(transaction);
    if (low_watermark_ && !transaction.ddl.empty()) ddl_.push_back(base::lower_case(transaction.ddl));
    if (ddl_.size() > kMostDdl) low_watermark_.reset();
  }
  return item.published || transaction.ddl.empty() ? std::vector<ScanUpdate>() : plan_.follow(transaction);
}

void Snapshot::note_changed_rows(const binlog::Transaction& transaction) {
  std::vector<bool> awaited;
  for (const binlog::RowLog::Table& table : transaction.rows.tables()) {
    awaited.push_back(false);
    for (size_t scan = 0; scan < plan_.records().size(); ++scan) {
      if (plan_.awaits(scan, table.definition->name) && plan_.event_of(scan) == nullptr) awaited.back() = true;
    }
  }
  if (std::ranges::count(awaited, true) == 0) return;
  cursor_.open(transaction.rows);
  while (const binlog::Change* change = cursor_.next()) {
    if (!awaited[change->table]) continue;
    if (change->before) changed_.set(hash_of(change->before), 0);
    if (change->after) changed_.set(hash_of(change->after), 0);
    ++changed_rows_;
  }
}

base::Hash Snapshot::hash_of(const binlog::Row& row) {
  const binlog::TableName& table = row.table().name;
  text_.assign(table.database).append(1, '\0').append(table.table).append(1, '\0');
  append_identity(text_, row, scratch_);
  return base::hash_bytes(text_);
}

// Whether DDL since the low watermark may have been about the table.
bool Snapshot::is_altered(const binlog::TableName& table) const {
  if (!low_watermark_) return true;
  if (ddl_.empty()) return false;
  // A name's quotes are doubled in SQL, so only what comes before one is sure to be there.
  std::string name = base::lower_case(table.table);
  name = name.substr(0, name.find_first_of("`\""));
  return std::ranges::any_of(ddl_, [&](const std::string& sql) { return sql.find(name) != std::string::npos; });
}

void Snapshot::run() {
  catch_up(log_end());
  while (const std::optional<Task> task = next_task()) scan(*task);
  attempt_.status.update([](StatusReport& report) { report.task = {}; });
  attempt_.status.flowing(Status::Part::snapshot);
  tables_.reset();
  gate_.reset();
}

std::optional<Snapshot::Task> Snapshot::next_task() {
  const std::scoped_lock turn(turn_);
  std::optional<Task> task = plan_.next_task();
  if (!task) scanning_ = false;
  return task;
}

// Returns, with the task done or not, whenever the plan has to be asked again.
void Snapshot::scan(const Task& task) {
  const RuleConfig& rule = attempt_.config.rules[task.rule];
  if (needs_low_watermark(task.table)) return take_low_watermark();
  try {
    return scan_from_cursor(task);
  } catch (const binlog::CursorLost& lost) {
    if (is_explained_by_ddl(task)) return;
    if (!rule.is_changes()) throw lost_place(rule, task.table, lost);
    // A row that [[changes]] sends twice does no harm.
    const std::scoped_lock turn(turn_);
    return emitter_.put_selection({plan_.advance(task, {})});
  } catch (const binlog::SqlError& error) {
    if (!error.contended() && is_explained_by_ddl(task)) return;
    if (error.timed_out()) throw base::Outage(fmt::format("rows of {}: {}", task.table.text(), error.what()));
    if (!error.contended()) {
      throw base::Fault(fmt::format("{}: cannot scan {}: {}", rule.origin, task.table.text(), error.what()),
                        rule.snapshot->empty() || error.denied() ? error.fix() : "correct the condition in `snapshot`");
    }
  }
  attempt_.status.waiting(Status::Part::snapshot,
                          fmt::format("a lock on {} to be released, to scan it", task.table.text()));
  if (!attempt_.scheduler.pause(attempt_.stop, kPauseAfterLock)) throw base::Stopped();
}

void Snapshot::scan_from_cursor(const Task& task) {
  const binlog::TablePtr table = open_table(task);
  if (!table || table->key.empty()) {
    if (is_explained_by_ddl(task)) return;
    if (table) throw binlog::keyless_fault(task.table);
    const std::scoped_lock turn(turn_);
    return emitter_.put_selection({plan_.abandon(task)});
  }
  std::unique_lock turn(turn_);
  const binlog::ScanCursor cursor = plan_.cursor(task.scan, task.table);
  turn.unlock();

  ChunkReader reader(attempt_, *tables_, table, *attempt_.config.rules[task.rule].snapshot, cursor);
  for (bool more = true; more;) {
    more = !needs_low_watermark(task.table);
    const ChunkReader::Read read = reader.next(more);
    attempt_.status.flowing(Status::Part::snapshot);
    catch_up(read.high_watermark);
    if (!send(task, read)) return;
    base::pass_step("chunk-queued");
    rows_read_ += read.chunk.rows.size();
    attempt_.status.update(
        [&](StatusReport& report) { report.task = {"scanning " + task.table.text(), rows_read_, rows_estimated_}; });
    if (read.chunk.more) continue;
    spdlog::info("scanned {}: {} rows", task.table.text(), rows_read_);
    return begun_.reset();
  }
}

binlog::TablePtr Snapshot::open_table(const Task& task) {
  const auto waiting = attempt_.status.blocked("the source to describe " + task.table.text(), Status::Holds::aside);
  binlog::TablePtr table = tables_->definition(task.table);
  if (!table || begun_ == std::pair(task.scan, task.table)) return table;
  begun_ = {task.scan, task.table};
  rows_read_ = 0;
  rows_estimated_ = tables_->estimated_rows(task.table);
  spdlog::info("scanning {} (about {} rows)", task.table.text(), rows_estimated_);
  return table;
}

// DDL that is logged may not show yet, so a definition is read only once all DDL that was seen is readable.
bool Snapshot::needs_low_watermark(const binlog::TableName& table) {
  const std::scoped_lock turn(turn_);
  return is_altered(table) ||
         (changed_rows_ >= attempt_.sizes.changed_rows && attempt_.scheduler.now() >= next_watermark_at_);
}

void Snapshot::take_low_watermark() {
  binlog::GateTarget target;
  {
    const std::scoped_lock turn(turn_);
    target.add(position_);
    low_watermark_ = observed_;
    changed_.clear();
    changed_rows_ = 0;
    ddl_.clear();
  }
  emitter_.forget_tables();
  const base::Time began = attempt_.scheduler.now();
  wait_until_readable(*gate_, std::move(target), attempt_.scheduler, attempt_.status, Status::Holds::aside);
  // However slow the source is to confirm one, watermarks take a tenth of the time at most.
  next_watermark_at_ = began + 10 * (attempt_.scheduler.now() - began);
}

binlog::FilePosition Snapshot::log_end() {
  const auto waiting = attempt_.status.blocked("the source to tell where its log ends", Status::Holds::aside);
  return tables_->log_end();
}

void Snapshot::catch_up(const binlog::FilePosition& place) {
  const auto waiting = attempt_.status.blocked("the stream to catch up, for a snapshot", Status::Holds::nothing);
  attempt_.queue.wait_until_read(attempt_.stop, place);
}

// A read can fail because of DDL that the stream has yet to reach.
bool Snapshot::is_explained_by_ddl(const Task& task) {
  catch_up(log_end());
  const std::scoped_lock turn(turn_);
  return is_altered(task.table);
}

// A few rows at a time, so that the stream gets its turns. Returns false if the rest of the chunk is out of date.
bool Snapshot::send(const Task& task, const ChunkReader::Read& read) {
  const auto& [rows, end, more] = read.chunk;
  emitter_.start_selection(read.high_watermark);
  CompiledRule& rule = emitter_.renderer().rule_for(task.rule, rows.table());
  const bool is_event = !rule.bound->config->is_changes();
  std::vector<Firing> firings;
  size_t next = 0;
  do {
    firings.clear();
    for (size_t i = next; i < std::min(rows.size(), next + SourceRows::kMostParents); ++i) {
      firings.push_back({&rule, {{.after = rows[i]}, 0, Cause::snapshot}});
    }
    emitter_.prefetch(firings);

    const std::scoped_lock turn(turn_);
    if (is_altered(task.table) || !plan_.awaits(task.scan, task.table)) return false;
    if (is_event) announcements_.note_table(task.scan, *rows.table());
    for (const Firing& firing : firings) {
      if (emitter_.has_part() || !emitter_.is_at_hand(firing)) break;
      const binlog::Row row = rows[next++];
      const bool is_left_out = is_event ? announcements_.excludes(task.scan, row, *low_watermark_)
                                        : changed_rows_ > 0 && changed_.find(hash_of(row));
      if (!is_left_out) emitter_.render({&firing, 1});
    }
    binlog::ScanCursor cursor = end;
    if (next < rows.size()) cursor.scanned.after = scan_key(rows[next - 1]);
    emitter_.put_selection(
        {next == rows.size() && !more ? plan_.finish(task) : plan_.advance(task, std::move(cursor))});
  } while (next < rows.size());
  return true;
}

}  // namespace connector

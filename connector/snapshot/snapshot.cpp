#include "connector/snapshot/snapshot.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/interrupt.h"
#include "base/words.h"
#include "binlog/client/session.h"
#include "binlog/scan/table_scan.h"
#include "connector/backfill/failure.h"
#include "connector/format/columns.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseAfterLock = 500ms;
constexpr size_t kMostDdl = 1000;

// The server logs these in its own spelling, or as they were typed.
bool may_grant(std::string_view ddl) {
  const std::string start = base::lower_case(ddl.substr(0, 16));
  return start.starts_with("grant") || start.starts_with("set default role") || start.starts_with("alter user");
}

}  // namespace

Snapshot::Snapshot(const Attempt& attempt, ScanPlan plan, const binlog::Position& start, PartialCounts skipped,
                   TableWatch& watch, FinishLine& finish)
    : attempt_(attempt),
      turn_(attempt.scheduler),
      is_enabled_(has_snapshots(attempt.config) || plan.awaits_any()),
      skipped_(std::move(skipped)),
      watch_(watch),
      finish_(finish),
      woken_(attempt.scheduler.make_condition()),
      plan_(std::move(plan)),
      changed_(spill_directory(attempt.config)),
      emitter_(attempt, Status::Holds::aside) {
  if (plan_.awaits_any()) wake(start);
}

std::unique_lock<base::FairLock> Snapshot::hold() {
  return is_enabled_ ? std::unique_lock(turn_) : std::unique_lock<base::FairLock>();
}

std::vector<ScanUpdate> Snapshot::follow(const binlog::StreamItem& item, const TableNews& news) {
  const binlog::Transaction& transaction = *item.transaction;
  std::vector<ScanUpdate> updates;
  if (!transaction.ddl.empty()) plan_.follow(transaction, news.turnovers, item.before, updates);
  if (!news.noticed.empty()) plan_.notice(news.noticed, item.before, updates);
  has_new_grants_ |= is_enabled_ && !transaction.ddl.empty() && may_grant(transaction.ddl);
  if (!updates.empty() || has_new_grants_) take_up(updates, item.before);
  return updates;
}

void Snapshot::observe(const binlog::StreamItem& item, TransactionSender& sender) {
  if (!announcements_) return;
  const binlog::Transaction& transaction = *item.transaction;
  position_.advance(transaction.commit);
  announcements_->observe(item, ++observed_, sender);
  if (low_watermark_) note_changed_rows(transaction);
  if (low_watermark_ && !transaction.ddl.empty()) ddl_.push_back(base::lower_case(transaction.ddl));
  if (ddl_.size() > kMostDdl) low_watermark_.reset();
}

void Snapshot::take_up(std::span<const ScanUpdate> updates, const binlog::Position& at) {
  if (has_new_grants_ || plan_.awaits_any()) wake(at);
  for (const ScanUpdate& update : updates) {
    if (update.first_epoch) announcements_->forget_epochs();
    // The rows that the stream has changed are known only for tables that were awaited all along.
    if (plan_.awaits(update.scan, update.table)) low_watermark_.reset();
  }
}

void Snapshot::wake(const binlog::Position& at) {
  if (!announcements_) {
    announcements_.emplace(attempt_, plan_, skipped_);
    position_ = at;
  }
  if (is_busy_) return;
  finish_.add_job();
  const std::scoped_lock lock(mutex_);
  is_busy_ = true;
  woken_->notify_all();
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
  for (;;) {
    std::unique_lock lock(mutex_);
    woken_->wait(lock, attempt_.stop, [&] { return is_busy_; });
    lock.unlock();
    tables_ = attempt_.new_table_reader();
    gate_ = attempt_.new_source_gate();
    catch_up(log_end());
    while (work()) continue;
    tables_.reset();
    gate_.reset();
  }
}

// Returns false once there is nothing to do.
bool Snapshot::work() {
  std::unique_lock turn(turn_);
  const bool has_new_grants = std::exchange(has_new_grants_, false);
  const std::optional<Task> task = plan_.next_task();
  if (!task && !has_new_grants) return rest(), false;
  turn.unlock();
  if (has_new_grants) return look_for_tables(), true;
  try {
    scan(*task);
  } catch (const base::Fault& fault) {
    if (plan_.backfill(task->scan).empty()) throw;
    binlog::throw_if_passing(fault);
    throw BackfillFailed(plan_.backfill(task->scan), fault);
  }
  return true;
}

void Snapshot::rest() {
  low_watermark_.reset();
  changed_.clear();
  ddl_.clear();
  if (!plan_.awaits_any()) announcements_.reset();
  attempt_.status.update([](StatusReport& report) { report.task = {}; });
  attempt_.status.flowing(Status::Part::snapshot);
  {
    const std::scoped_lock lock(mutex_);
    is_busy_ = false;
  }
  finish_.job_is_done();
}

void Snapshot::look_for_tables() {
  take_low_watermark();
  // A global privilege holds only for new sessions.
  tables_ = attempt_.new_table_reader();
  std::vector<binlog::TableName> tables;
  {
    const auto waiting = attempt_.status.blocked("the source to list its tables", Status::Holds::aside);
    tables = tables_->list_tables();
  }
  // Those that were created in the log need no scan.
  catch_up(log_end());

  const std::scoped_lock turn(turn_);
  plan_.unpark();
  std::vector<ScanUpdate> updates;
  plan_.notice(tables, position_, updates);
  take_up(updates, position_);
  if (updates.empty()) return;
  TableUpdate table_update;
  for (const ScanUpdate& update : updates) watch_.notice_scan(update.table, table_update);
  emitter_.put_selection(std::move(updates), std::move(table_update));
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
    if (!is_altered(task.table) && plan_.awaits(task.scan, task.table))
      emitter_.put_selection({plan_.advance(task, {})});
    return;
  } catch (const binlog::SqlError& error) {
    if (!error.contended() && is_explained_by_ddl(task)) return;
    if (error.timed_out()) throw base::Outage(fmt::format("rows of {}: {}", task.table.text(), error.what()));
    if (!error.contended()) {
      throw error.reworded(
          fmt::format("{}: cannot scan {}: {}", rule.origin, task.table.text(), error.what()),
          rule.snapshot.value_or("").empty() || error.denied() ? error.fix() : "correct the condition in `snapshot`");
    }
  } catch (const base::Fault& fault) {
    // The stream forgets the former names of a dropped table's columns.
    if (fault.lacks_column && is_explained_by_ddl(task)) return;
    throw;
  }
  attempt_.status.waiting(Status::Part::snapshot,
                          fmt::format("a lock on {} to be released, to scan it", task.table.text()));
  if (!attempt_.scheduler.pause(attempt_.stop, kPauseAfterLock)) throw base::Stopped();
}

void Snapshot::scan_from_cursor(const Task& task) {
  const binlog::TablePtr table = open_table(task);
  if (!table) return leave_table(task);
  if (table->key.empty()) {
    if (is_explained_by_ddl(task)) return;
    throw binlog::keyless_fault(task.table);
  }
  std::unique_lock turn(turn_);
  if (!plan_.awaits(task.scan, task.table)) return;
  const binlog::ScanCursor cursor = plan_.cursor(task.scan, task.table);
  const uint64_t cause = plan_.cause(task);
  turn.unlock();

  const RuleConfig& rule = attempt_.config.rules[task.rule];
  ChunkReader reader(attempt_, *tables_, table,
                     scan_condition(plan_.records()[task.scan], attempt_.rule_table(rule, *table)), cursor);
  for (bool more = true; more;) {
    more = !needs_low_watermark(task.table);
    const ChunkReader::Read read = reader.next(more);
    attempt_.status.flowing(Status::Part::snapshot);
    catch_up(read.high_watermark);
    if (!send(task, cause, read)) return;
    base::pass_step("chunk-queued");
    rows_read_ += read.chunk.rows.size();
    attempt_.status.update(
        [&](StatusReport& report) { report.task = {"scanning " + task.table.text(), rows_read_, rows_estimated_}; });
    if (read.chunk.more) continue;
    spdlog::info("scanned {}: {}", task.table.text(), base::counted(rows_read_, "row"));
    return begun_.reset();
  }
}

// For a table that the source does not describe.
void Snapshot::leave_table(const Task& task) {
  bool is_hidden = false;
  {
    const auto waiting = attempt_.status.blocked("the source to describe " + task.table.text(), Status::Holds::aside);
    is_hidden = tables_->is_hidden(task.table);
  }
  catch_up(log_end());
  const std::scoped_lock turn(turn_);
  if (is_altered(task.table) || has_new_grants_ || !plan_.awaits(task.scan, task.table)) return;

  const RuleConfig& rule = attempt_.config.rules[task.rule];
  if (const binlog::TableName* name = rule.is_changes() ? nullptr : watch_.name_since_departure(task.table)) {
    throw base::Fault(fmt::format("{}: {} was renamed to {} before its snapshot had ended", rule.origin,
                                  task.table.text(), name->text()),
                      fmt::format("add {} to the rule's `table`, or remove `snapshot`", name->text()));
  }
  if (!is_hidden) return emitter_.put_selection({plan_.abandon(task)});
  spdlog::warn("{}: the snapshot of {} waits for this account to be granted SELECT on it", rule.origin,
               task.table.text());
  plan_.park(task);
}

binlog::TablePtr Snapshot::open_table(const Task& task) {
  const auto waiting = attempt_.status.blocked("the source to describe " + task.table.text(), Status::Holds::aside);
  const auto [table, rows] = descriptions_.take(*tables_, task.table, [&](size_t most) {
    const std::scoped_lock turn(turn_);
    return plan_.next_tables(most);
  });
  if (!table || begun_ == std::pair(task.scan, task.table)) return table;
  begun_ = {task.scan, task.table};
  rows_read_ = 0;
  rows_estimated_ = rows;
  spdlog::info("scanning {} (about {})", task.table.text(), base::counted(rows_estimated_, "row"));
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
  descriptions_.forget();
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
  return is_altered(task.table) || !plan_.awaits(task.scan, task.table);
}

// A few rows at a time, so that the stream gets its turns. Returns false if the rest of the chunk is out of date.
bool Snapshot::send(const Task& task, uint64_t cause, const ChunkReader::Read& read) {
  const auto& [rows, end, more] = read.chunk;
  emitter_.start_selection(read.high_watermark);
  CompiledRule& rule = emitter_.renderer().rule_for(task.rule, rows.table());
  const bool is_event = !rule.bound->config->is_changes();
  std::vector<Firing> firings;
  size_t next = 0;
  do {
    firings.clear();
    for (size_t i = next; i < std::min(rows.size(), next + SourceRows::kMostParents); ++i) {
      firings.push_back({&rule, {{.after = rows[i]}, cause, Cause::snapshot}});
    }
    emitter_.prefetch(firings);

    const std::scoped_lock turn(turn_);
    if (is_altered(task.table) || !plan_.awaits(task.scan, task.table)) return false;
    if (is_event) announcements_->note_table(task.scan, *rows.table());
    for (const Firing& firing : firings) {
      if (emitter_.has_part() || !emitter_.is_at_hand(firing)) break;
      const binlog::Row row = rows[next++];
      const bool is_left_out = is_event ? announcements_->excludes(task.scan, row, *low_watermark_)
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

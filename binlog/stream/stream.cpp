#include "binlog/stream/stream.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "binlog/search/logged_statements.h"
#include "binlog/search/statement_search.h"
#include "binlog/value/table_map.h"

namespace binlog {
namespace {

// What all prepared XA branches may keep in memory; the rest wait on disk.
constexpr size_t kPreparedMemory = size_t{16} << 20;

base::Fault statement_fault(const std::string& cause) {
  return {cause + ", so its rows are not in the log",
          "keep binlog_format = 'ROW' in every session; then pass this transaction with `aftercommit offset CONFIG "
          "skip`, and send its rows another way"};
}

// For a transaction whose end is not yet known.
bool lies_before(const Commit& commit, const Position& position) {
  return position.gtids() != nullptr ? position.covers(commit) : !commit.start.covers(position.place());
}

}  // namespace

Stream::Stream(Source& source, LastCommitByThread& last_commits, StreamOptions options)
    : source_(source),
      last_commits_(last_commits),
      source_id_(source.settings().server_id()),
      item_{.before = options.from, .after = options.from},
      published_(std::move(options.published)),
      rows_after_(std::move(options.rows_after)),
      captures_(options.captures),
      spill_directory_(std::move(options.spill_directory)),
      definitions_(source, options),
      prepare_search_(source),
      log_(source, options.from, Dump::End::follow),
      indirect_writes_([&source]() -> Session& { return source.session(); }, search_around(source, log_, item_.before),
                       source.settings().fold_case(), {captures_, std::move(options.captures_in)}),
      group_(spill_directory_) {
  log_.begin();
  if (options.learn_schemas) definitions_.learn(options.from, options.is_behind);
  yield(nullptr);
}

const StreamItem& Stream::next() {
  Transaction& transaction = group_.transaction();
  if (item_.transaction != nullptr) item_.before.advance(transaction.commit);
  item_.idle = false;
  for (;;) {
    const LogEntry& entry = *log_.next();
    const Commit& commit = log_.state().commit();
    if (entry.role == Role::between) {
      item_.before.advance(here());
      item_.after.advance(here());
      const EventType type = entry.event.type;
      item_.idle = (type == EventType::heartbeat || type == EventType::heartbeat_v2) && is_at_log_end();
      return yield(nullptr);
    }
    if (entry.role == Role::start) {
      // A dump that could not start beyond 4 GiB brings the file's earlier transactions too.
      if (item_.before.gtids() == nullptr && lies_before(commit, item_.before)) {
        while (log_.next()->ending == Ending::none) continue;
        continue;
      }
      group_.clear();
      item_.published = lies_before(commit, published_);
    }
    try {
      gather(group_, entry, log_.state());
      if (entry.ending == Ending::none) continue;
      finish(entry.ending);
    } catch (const base::Fault& fault) {
      throw fault.in_transaction(commit.description());
    }
    transaction.commit = commit;
    if (!commit.gtid && commit.server_id == source_id_) last_commits_.note(commit);
    item_.after.advance(commit);
    return yield(&transaction);
  }
}

const StreamItem& Stream::yield(const Transaction* transaction) {
  item_.transaction = transaction;
  item_.here = here();
  item_.oldest_prepare = prepared_.empty() ? nullptr : prepared_.front().before;
  item_.open_branches = prepared_.size();
  item_.schema_steps = definitions_.take_steps();
  return item_;
}

// A heartbeat alone does not show that, as one also stands in for the transactions that a GTID dump skips.
bool Stream::is_at_log_end() const {
  const auto waiting = source_.waiting_to("tell where its log ends");
  return here().covers(log_status(source_.session()).end);
}

void Stream::gather(Group& group, const LogEntry& entry, const LogParser& log) {
  const bool wanted = !group.has_fault();
  try {
    if (entry.role == Role::statement) {
      const Statement statement = read_statement(entry, log, scratch_);
      const Effect effect = definitions_.apply(statement);
      indirect_writes_.follow(statement);
      Transaction& transaction = group.transaction();
      if (!effect.is_dml) transaction.ddl = statement.sql;
      std::ranges::copy(effect.successions, std::back_inserter(transaction.successions));
      std::ranges::copy(effect.renamed_columns, std::back_inserter(transaction.renamed_columns));
      if (wanted) check_statement(group, statement, effect);
    }
    if (!wanted) return;
    if (entry.role == Role::table_map) {
      group.map_table(parse_table_map_head(entry.event.body).table_id,
                      definitions_.resolve(entry.event.body, item_.before, here()));
    }
    if (entry.role == Role::rows) group.add_rows(entry);
    if (entry.role == Role::savepoint) group.set_savepoint(entry.query.sql);
    if (entry.role == Role::rollback_to_savepoint) group.roll_back_to(entry.query.sql);
    if (entry.role == Role::incident) {
      throw base::Fault("the server has logged an incident: changes are missing from its log",
                        "find them in the server's error log, then go on with `aftercommit offset CONFIG skip`");
    }
  } catch (const base::Fault& fault) {
    throw_if_passing(fault);
    if (!wanted) throw;
    group.defer_fault(std::current_exception());
  }
}

void Stream::check_statement(Group& group, const Statement& statement, const Effect& effect) {
  for (const TableName& table : effect.written) {
    if (!captures_(table)) continue;
    throw statement_fault(fmt::format("a session whose binlog_format is not ROW wrote {}", table.text()));
  }
  const auto waiting = source_.waiting_to("tell what a logged statement can have written");
  if (const auto reason = effect.is_dml ? indirect_writes_.reason(statement, effect) : std::nullopt) {
    throw statement_fault("a session whose binlog_format is not ROW may have written a captured table: " + *reason);
  }
  if (item_.published) return;
  std::ranges::copy_if(effect.truncated, std::back_inserter(group.transaction().truncated), captures_);
}

void Stream::finish(Ending ending) {
  definitions_.end_transaction(log_.state().commit(), item_.before);
  if (ending == Ending::xa_prepare) return hold_prepared();
  if (ending == Ending::xa_commit || ending == Ending::xa_rollback) decide_prepared(ending == Ending::xa_commit);
  // After a ROLLBACK too: it is logged only when a statement changed a table that cannot roll back.
  if (!item_.published) group_.throw_deferred_fault();
  if (group_.has_fault() || ending == Ending::rollback) group_.clear();
}

void Stream::hold_prepared() {
  decide_prepared(false);  // an earlier branch of this id can only have ended unlogged
  prepared_.push_back({std::make_shared<const Position>(item_.before), std::exchange(group_, Group(spill_directory_))});
  branches_[log_.state().xid()] = std::prev(prepared_.end());
  RowLog& rows = prepared_.back().group.transaction().rows;
  if (prepared_memory_ + rows.memory() > kPreparedMemory) rows.spill();
  prepared_memory_ += rows.memory();
}

void Stream::decide_prepared(bool committed) {
  const auto found = branches_.extract(log_.state().xid());
  if (!found) {
    if (!committed || lies_before(log_.state().commit(), rows_after_)) return;
    try {
      reread_prepared();
    } catch (const base::Fault&) {
      group_.defer_fault(std::current_exception());
    }
    return;
  }
  Group& group = found.mapped()->group;
  prepared_memory_ -= group.transaction().rows.memory();
  if (committed) group_ = std::move(group);
  prepared_.erase(found.mapped());
}

void Stream::reread_prepared() {
  // The branch has kept DDL away from its tables, so their definitions are still those of its rows.
  const FilePosition start = prepare_search_.find(log_.state().xid(), log_.state().commit().start);
  LogReader log(source_, start);
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::between || log.state().commit().start != start) continue;
    gather(group_, *entry, log.state());
    if (entry->ending != Ending::none) return;
  }
  throw Malformed("an XA PREPARE is cut short");
}

}  // namespace binlog

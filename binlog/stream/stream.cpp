#include "binlog/stream/stream.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "binlog/search/locate.h"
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

Stream::Stream(Source& source, LatestTransactions& latest, StreamOptions options)
    : source_(source),
      latest_(latest),
      source_id_(source.settings().server_id()),
      item_{.before = options.from, .after = options.from},
      published_(std::move(options.published)),
      rows_after_(std::move(options.rows_after)),
      captures_(options.captures),
      watched_(options.watched),
      spill_directory_(std::move(options.spill_directory)),
      definitions_(source, options),
      prepare_search_(source),
      log_(source, options.from, Dump::End::follow),
      indirect_writes_([&source]() -> Session& { return source.session(); }, search_around(source, log_, item_.before),
                       source.settings().fold_case(), {captures_, std::move(options.captures_in)}),
      group_(spill_directory_),
      empty_branches_(std::move(options.empty_branches)) {
  log_.begin();
  if (options.learn_schemas) definitions_.learn(options.from, options.is_behind);
  yield(nullptr);
}

const StreamItem& Stream::next() {
  Transaction& transaction = group_.transaction();
  if (item_.transaction != nullptr) item_.before.advance(transaction.commit);
  item_.idle = false;
  item_.unreadable = nullptr;
  item_.decided_branch.clear();
  item_.prepared_branch.clear();
  for (;;) {
    const LogEntry& entry = *log_.next();
    const Commit& commit = log_.state().commit();
    if (entry.role == Role::between) {
      if (here().file != item_.here.file) require_log_up_to(item_.here);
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
      watched_maps_.clear();
      branch_tables_.clear();
      has_statement_ = false;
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
    if (!commit.gtid && commit.server_id == source_id_) latest_.note(commit);
    item_.after.advance(commit);
    return yield(&transaction);
  }
}

const StreamItem& Stream::yield(const Transaction* transaction) {
  item_.transaction = transaction;
  item_.here = here();
  item_.oldest_prepare = prepared_.empty() ? nullptr : prepared_.front().before;
  item_.open_branches = prepared_.size() + empty_branches_.size();
  item_.schema_steps = definitions_.take_steps();
  return item_;
}

// A heartbeat alone does not show the end, as one also stands in for the transactions that a GTID dump skips.
bool Stream::is_at_log_end() const {
  const auto waiting = source_.waiting_to("tell where its log ends");
  const FilePosition end = log_status(source_.session()).end;
  if (!end.covers(here())) require_log_up_to(here());
  return here().covers(end);
}

// After a reset, a dump goes on with heartbeats from a file that is deleted, or with the next file of the new log.
void Stream::require_log_up_to(const FilePosition& place) const {
  const auto waiting = source_.waiting_to("list its logs");
  if (!ends_before(source_.session(), place)) return;
  throw base::Outage(
      fmt::format("MySQL at {}: its log no longer reaches {}", source_.endpoint().label(), place.text()));
}

void Stream::gather(Group& group, const LogEntry& entry, const LogParser& log) {
  const bool wanted = !group.has_fault();
  try {
    if (entry.role == Role::statement) gather_statement(group, read_statement(entry, log, scratch_));
    if (!wanted) return;
    if (entry.role == Role::table_map) map_table(group, entry.event.body, !log.xid().empty());
    if (entry.role == Role::rows && !watched_maps_.empty()) map_watched_table(group, entry.event);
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

void Stream::gather_statement(Group& group, const Statement& statement) {
  has_statement_ = true;
  Effect effect = definitions_.apply(statement);
  indirect_writes_.follow(statement);
  if (!group.has_fault()) check_statement(statement, effect);
  if (effect.is_dml && effect.successions.empty()) return;
  group.transaction().ddl = statement.sql;
  group.transaction().effect = std::move(effect);
}

void Stream::check_statement(const Statement& statement, const Effect& effect) {
  for (const TableName& table : effect.written) {
    if (!captures_(table)) continue;
    throw statement_fault(fmt::format("a session whose binlog_format is not ROW wrote {}", table.text()));
  }
  const auto waiting = source_.waiting_to("tell what a logged statement can have written");
  if (const auto reason = effect.is_dml ? indirect_writes_.reason(statement, effect) : std::nullopt) {
    throw statement_fault("a session whose binlog_format is not ROW may have written a captured table: " + *reason);
  }
}

void Stream::map_table(Group& group, std::string_view table_map, bool is_in_branch) {
  const TableMapHead head = parse_table_map_head(table_map);
  if (is_in_branch || (watched_ != nullptr && !watched_->empty())) {
    const TableName name{std::string(head.database), std::string(head.table)};
    if (is_in_branch) branch_tables_.insert(name);
    watched_maps_.erase(head.table_id);
    if (watched_ != nullptr && watched_->contains(name) && !captures_(name)) {
      watched_maps_[head.table_id] = table_map;
      return group.map_table(head.table_id, nullptr);
    }
  }
  group.map_table(head.table_id, definitions_.resolve(table_map, item_.before, here()));
}

// Only at an update, since the account may be unable to name the columns of a table that is not captured.
void Stream::map_watched_table(Group& group, const Event& rows) {
  if (inserts_rows(rows.type) || deletes_rows(rows.type)) return;
  const auto map = watched_maps_.extract(rows_table_id(rows.body));
  if (!map) return;
  try {
    group.map_table(map.key(), definitions_.resolve(map.mapped(), item_.before, here()));
  } catch (const base::Fault& fault) {
    throw_if_passing(fault);
    throw base::Fault(
        fmt::format("an update may have cascaded into a captured table: {}", fault.what()),
        fmt::format(R"({}; or accept what foreign keys change with unlogged = ["cascades"])", fault.fix()));
  }
}

void Stream::finish(Ending ending) {
  definitions_.end_transaction(log_.state().commit(), item_.before);
  if (ending == Ending::xa_prepare) return hold_prepared();
  if (ending == Ending::xa_commit || ending == Ending::xa_rollback) decide_prepared(ending == Ending::xa_commit);
  // After a ROLLBACK too: it is logged only when a statement changed a table that cannot roll back.
  if (!item_.published) group_.throw_deferred_fault();
  item_.unreadable = group_.fault();
  if (group_.has_fault() || ending == Ending::rollback) group_.clear();
}

void Stream::hold_prepared() {
  latest_.note_prepared(log_.state().xid(), log_.state().commit().start);
  decide_prepared(false);  // an earlier branch of this id can only have ended unlogged
  if (group_.transaction().rows.empty() && !group_.has_fault() && !has_statement_) {
    item_.prepared_branch[log_.state().xid()] = empty_branches_[log_.state().xid()] = branch_tables_;
    return;
  }
  prepared_.push_back({std::make_shared<const Position>(item_.before), std::exchange(group_, Group(spill_directory_))});
  branches_[log_.state().xid()] = std::prev(prepared_.end());
  RowLog& rows = prepared_.back().group.transaction().rows;
  if (prepared_memory_ + rows.memory() > kPreparedMemory) rows.spill();
  prepared_memory_ += rows.memory();
}

void Stream::decide_prepared(bool committed) {
  if (empty_branches_.erase(log_.state().xid()) > 0) {
    item_.decided_branch = log_.state().xid();
    return;
  }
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

#include "binlog/search/later_ddl.h"

#include <algorithm>
#include <ranges>

#include "binlog/client/log_reader.h"
#include "binlog/schema/table_edit.h"
#include "binlog/search/logged_statements.h"

namespace binlog {
namespace {

void undo(const Effect& effect, Schemas& schemas) {
  if (effect.alteration) {
    const auto after = schemas.extract(effect.schemas.back().table);
    const bool is_known = after && !after.mapped()->is_outline();
    apply_change({effect.schemas.front().table, is_known ? before_edit(*after.mapped(), *effect.alteration) : nullptr},
                 schemas);
    return;
  }
  if (effect.successions.empty() || !std::ranges::all_of(effect.successions, &Succession::is_rename)) {
    return forget_changed(effect, schemas);
  }
  for (const auto& [from, to] : effect.successions | std::views::reverse) {
    const auto after = schemas.extract(*to);
    apply_change({*from, after ? after.mapped() : nullptr}, schemas);
  }
}

}  // namespace

void forget_changed(const Effect& effect, Schemas& schemas) {
  for (const SchemaChange& change : effect.entries) schemas.erase(change.table);
  for (const std::string& database : effect.dropped_databases) {
    std::erase_if(schemas, [&](const auto& known) { return known.first.database == database; });
  }
}

void LaterDdl::move_to(const Position& at, const FilePosition& here) {
  at_ = at;
  here_ = here;
  std::erase_if(statements_, [&](const Ddl& ddl) { return at.covers(ddl.commit) || here.covers(ddl.place); });
  if (read_place_.file.empty() || at.covers(read_to_)) {
    read_to_ = at;
    read_place_ = {};
  }
}

Schemas LaterDdl::pass(const Commit& commit) {
  Schemas after;
  for (; !statements_.empty() && commit.start.covers(statements_.front().commit.start); statements_.pop_front()) {
    if (statements_.front().commit.start == commit.start) after = std::move(statements_.front().after);
  }
  return after;
}

bool LaterDdl::foresees(const TableName& table) const {
  return std::ranges::any_of(statements_ | std::views::reverse,
                             [&](const Ddl& ddl) { return ddl.after.contains(table); });
}

void LaterDdl::read(const std::function<bool()>& is_enough) {
  if (is_enough()) return;
  LogReader log(source_, read_place_.file.empty() ? read_to_ : Position(source_.settings().uuid(), read_place_),
                Dump::End::stop);
  std::vector<Ddl> open;
  std::string scratch;
  while (const LogEntry* entry = log.next()) {
    const LogParser& state = log.state();
    if (entry->role == Role::statement && !here_.covers(state.here())) {
      Effect effect = Catalog(source_.settings().fold_case()).apply(read_statement(*entry, state, scratch));
      if (!effect.entries.empty() || !effect.dropped_databases.empty()) {
        open.push_back({.before = read_to_, .place = state.here(), .effect = std::move(effect)});
      }
    }
    if (entry->role != Role::between && entry->ending == Ending::none) continue;
    for (Ddl& ddl : std::exchange(open, {})) {
      ddl.commit = state.commit();
      // A dump may start earlier than it was asked to.
      if (!read_to_.covers(ddl.commit) && !at_.covers(ddl.commit)) statements_.push_back(std::move(ddl));
    }
    if (entry->ending != Ending::none) read_to_.advance(state.commit());
    read_to_.advance(state.here());
    if (!read_place_.covers(state.here())) read_place_ = state.here();
    if (is_enough()) return;
  }
}

bool LaterDdl::has_read(const Position& position) const {
  if (position.gtids() != nullptr || read_to_.gtids() == nullptr) return read_to_.covers(position);
  return position.server_uuid() == source_.settings().uuid() && read_place_.covers(position.place());
}

Schemas LaterDdl::trace_back(const SchemaStep& known) {
  Schemas schemas;
  for (const SchemaChange& change : known.changes) apply_change(change, schemas);
  for (Ddl& ddl : statements_ | std::views::reverse) {
    if (!known.from.covers(ddl.commit)) {
      // A set of GTIDs need not be a point in this server's order.
      if (known.from.gtids() != nullptr && !ddl.before.covers(known.from)) forget_changed(ddl.effect, schemas);
      continue;
    }
    for (const SchemaChange& change : ddl.effect.schemas) {
      const auto found = schemas.find(change.table);
      if (found != schemas.end() && !found->second->is_outline()) ddl.after.insert(*found);
    }
    undo(ddl.effect, schemas);
  }
  return schemas;
}

}  // namespace binlog

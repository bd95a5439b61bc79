#include "binlog/search/schema_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "binlog/schema/information_schema.h"
#include "binlog/search/logged_statements.h"

namespace binlog {
namespace {

// The names that some tables come to have, as the DDL ahead is read.
class LaterNames {
 public:
  LaterNames(const LaterDdl& later, std::span<const TableName> tables)
      : later_(later), names_(tables.begin(), tables.end()) {}

  const std::set<TableName>& latest() {
    for (; followed_ < later_.statements().size(); ++followed_) {
      const Effect& effect = later_.statements()[followed_].effect;
      for (const auto& [from, to] : effect.successions) {
        const bool is_ours = from && names_.erase(*from) > 0;
        if (to) names_.erase(*to);
        if (to && is_ours) names_.insert(*to);
      }
      for (const std::string& database : effect.dropped_databases) {
        std::erase_if(names_, [&](const TableName& name) { return name.database == database; });
      }
      for (const SchemaChange& change : effect.entries) {
        if (change.table.table.empty()) names_.erase(change.table);
      }
    }
    return names_;
  }

 private:
  const LaterDdl& later_;
  std::set<TableName> names_;
  size_t followed_ = 0;
};

Position log_end(const Source& source, Session& session) { return {source.settings().uuid(), log_status(session).end}; }

// A database's outline without its promise about tables.
SchemaPtr charset_only(const TableSchema& outline) {
  return std::make_shared<const TableSchema>(TableSchema{.charset = outline.charset});
}

// The names that may be taken where the stream is: today's, and those that DDL frees first. One that DDL takes first is
// free.
std::set<TableName> taken_names(std::span<const TableName> today, const LaterDdl& later) {
  std::map<TableName, bool> is_taken;
  for (const LaterDdl::Ddl& ddl : later.statements()) {
    for (const auto& [from, to] : ddl.effect.successions) {
      if (from) is_taken.emplace(*from, true);
      if (to) is_taken.emplace(*to, false);
    }
  }
  for (const TableName& table : today) is_taken.emplace(table, true);
  std::set<TableName> names;
  for (const auto& [name, taken] : is_taken) {
    if (taken) names.insert(name);
  }
  return names;
}

// Empty if the table is gone, hidden or locked.
std::optional<SchemaStep> read_pinned(const Source& source, Session& session, const TableName& table) {
  std::optional<SchemaStep> step;
  session.execute("START TRANSACTION");
  try {
    session.query(fmt::format("SELECT * FROM {} LIMIT 0", quote_name(table)));
    step = {log_end(source, session), read_schemas(session, {&table, 1})};
  } catch (const SqlError& error) {
    if (!error.missing() && !error.denied() && !error.contended()) throw;
  }
  session.execute("COMMIT");
  return step;
}

}  // namespace

Schemas recall_schemas(LaterDdl& later, std::span<const SchemaStep> steps) {
  Schemas found;
  std::set<TableName> seen;
  for (const SchemaStep& step : steps) {
    // A later schema of a name follows from its first, and cannot be traced further back.
    SchemaStep first{step.from};
    for (const auto& [name, schema] : step.changes) {
      const bool is_database = name.table.empty();
      if (!schema || (schema->is_outline() && !is_database) || !seen.insert(name).second) continue;
      first.changes.push_back({name, is_database ? charset_only(*schema) : schema});
    }
    if (first.changes.empty()) continue;
    later.read([&] { return later.has_read(step.from); });
    if (!later.has_read(step.from)) break;
    found.merge(later.trace_back(first));
  }
  return found;
}

Schemas survey_schemas(Source& source, LaterDdl& later, std::span<const TableName> tables,
                       std::span<const SchemaChange> databases) {
  Session& session = source.session();
  std::vector<SchemaChange> today = read_schemas(session, tables);
  today.insert(today.end(), databases.begin(), databases.end());
  if (today.empty()) return {};
  const std::vector<TableName> listed = databases.empty() ? std::vector<TableName>() : list_tables(session);
  // DDL is logged before it shows, so all that the catalogue has just shown lies before `end`.
  const Position end = log_end(source, session);

  std::vector<TableName> names(today.size());
  std::ranges::transform(today, names.begin(), &SchemaChange::table);
  LaterNames survivors(later, names);
  later.read([&] { return later.has_read(end) || survivors.latest().empty(); });
  if (!later.has_read(end)) return {};

  // DDL up to `end` may or may not have shown, so its tables are left out.
  Schemas found;
  for (const SchemaChange& change : today) apply_change(change, found);
  for (const LaterDdl::Ddl& ddl : later.statements()) forget_changed(ddl.effect, found);
  const auto outline = std::make_shared<const TableSchema>();
  for (const TableName& table : taken_names(listed, later)) {
    const auto database = found.find(database_entry(table.database));
    if (database != found.end() && database->second->lists_tables) found.emplace(table, outline);
  }
  return found;
}

Schemas pin_schemas(Source& source, LaterDdl& later, std::span<const TableName> tables) {
  if (tables.empty()) return {};
  LaterNames names(later, tables);
  const Position end = log_end(source, source.session());
  later.read([&] { return later.has_read(end) || names.latest().empty(); });
  if (names.latest().empty()) return {};

  Session session = source.connect(source.stop(), Session::kPatience);
  session.execute("SET lock_wait_timeout = 1");
  std::vector<SchemaStep> steps;
  for (const TableName& table : names.latest()) {
    if (auto step = read_pinned(source, session, table)) steps.push_back(std::move(*step));
  }
  Schemas found;
  if (!steps.empty()) later.read([&] { return later.has_read(steps.back().from); });
  for (const SchemaStep& step : steps) found.merge(later.trace_back(step));
  return found;
}

Schemas schemas_made_before(Source& source, const FilePosition& at, Schemas databases) {
  for (;;) {
    Catalog catalog(source.settings().fold_case());
    for (const auto& [name, outline] : databases) catalog.set({name, charset_only(*outline)});
    Schemas made;
    // An outline does not hold before an ALTER or a DROP of its database, so then the search starts over without it.
    size_t outdated = 0;
    visit_older_statements(source, at, [&](const Statement& statement) {
      const Effect effect = catalog.apply(statement);
      for (const SchemaChange& change : effect.schemas) apply_change(change, made);
      for (const auto& [name, schema] : effect.entries) {
        if (databases.erase(name) > 0 && (!schema || !schema->lists_tables)) ++outdated;
      }
    });
    if (outdated == 0) return made;
  }
}

}  // namespace binlog

#include "binlog/search/schema_search.h"

#include <set>

#include "binlog/client/log_reader.h"
#include "binlog/schema/information_schema.h"
#include "binlog/search/logged_statements.h"

namespace binlog {

std::vector<SchemaChange> schemas_unchanged_since(Source& source, const Position& at, std::span<const TableName> tables,
                                                  const FilePosition& here) {
  std::vector<SchemaChange> schemas = read_schemas(source.session(), tables);
  if (schemas.empty()) return schemas;
  // DDL is logged before it shows, so all that those schemas reflect lies before this.
  const FilePosition end = log_status(source.session()).end;

  std::set<TableName> changed;
  std::set<std::string> dropped;
  std::string scratch;
  LogReader log(source, at, Dump::End::stop);
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::statement && !here.covers(log.state().here())) {
      const Effect effect = Catalog(source.settings().fold_case()).apply(read_statement(*entry, log.state(), scratch));
      for (const SchemaChange& change : effect.schemas) changed.insert(change.table);
      dropped.insert(effect.dropped_databases.begin(), effect.dropped_databases.end());
    }
    if (log.state().here().covers(end)) break;
  }
  std::erase_if(schemas, [&](const SchemaChange& schema) {
    return changed.contains(schema.table) || dropped.contains(schema.table.database);
  });
  return schemas;
}

Catalog schemas_made_before(Source& source, const FilePosition& at) {
  Catalog catalog(source.settings().fold_case());
  visit_older_statements(source, at, [&](const Statement& statement) { catalog.apply(statement); });
  return catalog;
}

}  // namespace binlog

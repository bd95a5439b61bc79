#include "binlog/stream/shape_search.h"

#include <set>

#include "binlog/schema/information_schema.h"
#include "binlog/stream/log_reader.h"
#include "binlog/stream/statements.h"

namespace binlog {

std::vector<ShapeChange> shapes_unchanged_since(Source& source, const Position& at, std::span<const TableName> tables,
                                                const FilePosition& here) {
  std::vector<ShapeChange> shapes = read_shapes(source.session(), tables);
  if (shapes.empty()) return shapes;
  // DDL is logged before it shows, so all that those shapes reflect lies before this.
  const FilePosition end = log_status(source.session()).end;

  std::set<TableName> changed;
  std::set<std::string> dropped;
  std::string scratch;
  LogReader log(source, at, Dump::End::stop);
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::statement && !here.covers(log.state().here())) {
      const Effect effect = Catalog(source.settings().fold_case()).apply(read_statement(*entry, log.state(), scratch));
      for (const ShapeChange& change : effect.shapes) changed.insert(change.table);
      dropped.insert(effect.dropped_databases.begin(), effect.dropped_databases.end());
    }
    if (log.state().here().covers(end)) break;
  }
  std::erase_if(shapes, [&](const ShapeChange& shape) {
    return changed.contains(shape.table) || dropped.contains(shape.table.database);
  });
  return shapes;
}

Catalog shapes_made_before(Source& source, const FilePosition& at) {
  Catalog catalog(source.settings().fold_case());
  visit_older_statements(source, at, [&](const Statement& statement) { catalog.apply(statement); });
  return catalog;
}

}  // namespace binlog

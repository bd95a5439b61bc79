#include "connector/writeback/server_row_writer.h"

#include <spdlog/spdlog.h>

#include "connector/writeback/statements.h"

namespace connector {

std::vector<std::string> ServerRowWriter::mark(const Naming& naming, const RuleConfig& rule, const MarkGroup& group) {
  try {
    return try_mark(naming, rule, group);
  } catch (const base::Fault& fault) {
    if (!fault.lacks_column) throw;
    writer().forget_table(group.table);
    return try_mark(naming, rule, group);
  }
}

std::vector<std::string> ServerRowWriter::try_mark(const Naming& naming, const RuleConfig& rule,
                                                   const MarkGroup& group) {
  const binlog::TablePtr table = writer().table(group.table);
  if (!table) {
    spdlog::warn("{} sent rows of {} stay unmarked: their table is gone", group.rows(), group.table.text());
    return {};
  }
  const RuleTable named(naming, rule, *table);
  const auto statement = mark_statement(named, group);
  if (!statement) return {};
  std::vector<std::string> key_columns = group.key_columns;
  for (std::string& column : key_columns) column = named.current({column, rule.origin}).name;
  return writer().change(group.table, key_columns, group.keys, *statement);
}

void ServerRowWriter::give_up(const Resend& resend, const binlog::TableDef& table, std::span<const std::string> keys) {
  writer().change(table.name, table.key_names(), keys, give_up_statement(resend, table));
}

}  // namespace connector

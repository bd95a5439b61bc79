#include "connector/writeback/server_row_writer.h"

#include <spdlog/spdlog.h>

#include "connector/writeback/statements.h"

namespace connector {

std::vector<std::string> ServerRowWriter::mark(const RuleConfig& rule, const MarkGroup& group) {
  const binlog::TablePtr table = writer().table(group.table);
  if (!table) {
    spdlog::warn("{} sent rows of {} stay unmarked: their table is gone", group.rows(), group.table.text());
    return {};
  }
  const auto statement = mark_statement(rule, *table, group);
  return statement ? writer().change(group.table, group.key_columns, group.keys, *statement)
                   : std::vector<std::string>();
}

void ServerRowWriter::give_up(const Resend& resend, const binlog::TableDef& table, std::span<const std::string> keys) {
  writer().change(table.name, table.key_names(), keys, give_up_statement(resend, table));
}

}  // namespace connector

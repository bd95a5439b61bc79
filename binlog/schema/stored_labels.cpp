#include "binlog/schema/stored_labels.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/schema/labels.h"

namespace binlog {
namespace {

// A recursive query stores its rows under the type that its first members give. NULL united with the column keeps the
// column's own type, so the numbers that follow come back as labels, and nothing is read from the table or written.
std::vector<std::string> ask_server(Session& session, const TableName& table, std::string_view column, bool is_set,
                                    size_t count) {
  std::vector<std::string> labels;
  session.each_row(
      fmt::format("WITH RECURSIVE labels (n, label) AS (SELECT CAST(0 AS UNSIGNED), NULL "
                  "UNION ALL SELECT 0, {} FROM {} WHERE FALSE "
                  "UNION ALL SELECT n + 1, {} FROM labels WHERE n < {}) "
                  "SELECT /*+ SET_VAR(cte_max_recursion_depth = 70000) */ CAST(label AS BINARY) FROM labels "
                  "WHERE n > 0 ORDER BY n",
                  quote_name(column), quote_name(table), is_set ? "1 << n" : "n + 1", count),
      [&](std::span<const std::string_view> row) { labels.emplace_back(row[0]); });
  return labels;
}

}  // namespace

void read_stored_labels(Session& session, const TableName& table, std::string_view declared_type,
                        const std::string& charset, SchemaColumn& column) {
  const Statement type{declared_type};
  Lexer sql(type, false);
  sql.take();
  const LabelLiterals shown = read_labels(sql, type, true);
  declare_labels(shown, charset, column);
  if (!column.lacks_labels()) return;

  if (session.dialect().has_recursion)
    store_labels(ask_server(session, table, column.name, column.type == ColumnType::set, shown.size()), charset,
                 column);
  // A server that does not keep the type gives back the numbers.
  const auto agrees = [](const std::optional<LabelLiteral>& seen, const std::string& label) {
    return (seen && seen->bytes == label) || label.find_first_not_of("0123456789") != std::string::npos;
  };
  if (!std::ranges::equal(shown, column.labels, agrees)) {
    throw base::Fault(
        fmt::format("the server does not tell the exact labels of {}.{}", table.text(), column.name),
        session.dialect().has_row_metadata
            ? "SET PERSIST binlog_row_metadata = 'FULL', or give a schema dump that has the true labels"
            : "give a schema dump that has the true labels, or change the labels that have an emoji or a `?`");
  }
}

}  // namespace binlog

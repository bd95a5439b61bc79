#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "binlog/schema/catalog.h"
#include "binlog/schema/table_clauses.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

constexpr std::string_view kRemake = "make the file with `mysqldump --no-data --databases DATABASE`";

std::string_view first_line(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

// From `-- Host: localhost    Database: shop`.
std::string header_database(std::string_view text) {
  constexpr std::string_view kLabel = "Database: ";
  const size_t host = text.find("-- Host: ");
  const std::string_view line = host == std::string_view::npos ? "" : first_line(text.substr(host));
  const size_t label = line.find(kLabel);
  return label == std::string_view::npos ? "" : std::string(line.substr(label + kLabel.size()));
}

class DumpReader {
 public:
  DumpReader(std::string_view text, bool fold_case)
      : text_(text), database_(header_database(text)), fold_case_(fold_case), catalog_(fold_case) {}

  std::vector<SchemaChange> read() && {
    for (std::string_view rest = text_; !rest.empty();) rest.remove_prefix(follow_first(rest));
    if (schemas_.empty()) throw base::Fault("the schema dump defines no table", std::string(kRemake));
    return as_changes(schemas_);
  }

 private:
  // Returns how much of `rest` it has used.
  size_t follow_first(std::string_view rest) {
    Lexer sql({rest}, fold_case_);
    const Token first = sql.peek();
    if (first.is("DELIMITER")) return programs_length(rest, first.raw.end() - rest.begin());
    while (!sql.done() && !sql.peek().is(";")) sql.take();
    const size_t length = sql.peek().raw.end() - rest.begin();
    try {
      follow({.sql = rest.substr(0, length), .database = database_, .has_xid = true}, first);
    } catch (const Unreadable&) {
      refuse(first, "a statement cannot be read");
    }
    return length;
  }

  // Another delimiter is for triggers and routines, so all is skipped until the usual one is back.
  size_t programs_length(std::string_view rest, size_t offset) const {
    for (;;) {
      const std::string_view line = first_line(rest.substr(offset));
      Lexer delimiter({line}, fold_case_);
      offset += line.size();
      if (delimiter.accept(";") && delimiter.done()) return offset;
      Lexer sql({rest.substr(offset)}, fold_case_);
      while (!sql.done() && !sql.peek().is("DELIMITER")) sql.take();
      offset = sql.peek().raw.end() - rest.begin();
      if (sql.done()) return offset;
    }
  }

  void follow(const Statement& statement, const Token& first) {
    Lexer sql(statement, fold_case_);
    if (sql.accept("USE")) {
      database_ = sql.name();
    } else if (!sql.accept_all({"CREATE", "TABLE"}) || !create_table(sql, first)) {
      const Effect effect = catalog_.apply(statement);
      for (const SchemaChange& change : effect.schemas) apply_change(change, schemas_);
    }
  }

  // Unlike the catalog, keeps a table whose labels are in doubt: they matter only if the table is captured.
  bool create_table(Lexer& sql, const Token& first) {
    accept_condition(sql);
    const TableName table = sql.table_name();
    if (table.database.empty()) refuse(first, fmt::format("nothing says which database has the table {}", table.table));
    if (sql.peek().is("LIKE")) return false;
    TableEdit edit;
    read_table_elements(sql, {}, true, edit);
    const SchemaChange change{table, edited(TableSchema(), edit)};
    if (!change.schema) throw Unreadable();
    catalog_.set(change);
    apply_change(change, schemas_);
    return true;
  }

  [[noreturn]] void refuse(const Token& at, std::string_view cause) const {
    const auto line = std::count(text_.begin(), at.raw.begin(), '\n') + 1;
    throw base::Fault(fmt::format("line {} of the schema dump: {}", line, cause), std::string(kRemake));
  }

  std::string_view text_;
  std::string database_;
  bool fold_case_;
  Catalog catalog_;
  Schemas schemas_;
};

}  // namespace

std::vector<SchemaChange> read_schema_dump(std::string_view text, bool fold_case) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return DumpReader(text, fold_case).read();
}

}  // namespace binlog

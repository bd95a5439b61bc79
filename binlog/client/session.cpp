#include "binlog/client/session.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "binlog/client/connection.h"
#include "binlog/client/errors.h"

namespace binlog {
namespace {

// All that our SQL relies on, whatever the server's defaults are. None of it needs a privilege.
constexpr std::string_view kSettings =
    // How text is read and written. Some errors are told apart by their English words.
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', sql_quote_show_create = 1, lc_messages = 'en_US', "
    // Each statement reads committed rows, and leaves no lock or transaction behind.
    "autocommit = 1, completion_type = 'NO_CHAIN', sql_auto_is_null = 0, sql_buffer_result = 0, "
    // No result is cut short or refused for its size.
    "sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615, sql_big_selects = 1, "
    "sql_safe_updates = 0, group_concat_max_len = 16777216, "
    "max_sort_length = CAST(GREATEST(@@max_sort_length, 1024) AS UNSIGNED), "
    "sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 262144) AS UNSIGNED), "
    // An idle session must last as long as the stream does, and our own patience ends a wait.
    "wait_timeout = 2147483, lock_wait_timeout = 31536000, net_read_timeout = 60, net_write_timeout = 60";

using ResultHandle = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

// Null for a statement without rows.
ResultHandle run(const Connection& connection, std::string_view sql) {
  MYSQL* handle = connection.handle();
  std::string scratch;
  sql = connection.flavor().with_time_limit(sql, scratch);
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) connection.fail();
  ResultHandle result(mysql_use_result(handle), mysql_free_result);
  if (!result && mysql_field_count(handle) != 0) connection.fail();
  return result;
}

void read_rows(const Connection& connection, MYSQL_RES* result, const Session::RowHandler& handler) {
  std::vector<std::string_view> cells(mysql_num_fields(result));
  while (MYSQL_ROW row = mysql_fetch_row(result)) {
    const unsigned long* lengths = mysql_fetch_lengths(result);
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = {row[i], lengths[i]};
    handler(cells);
  }
  if (mysql_errno(connection.handle()) != 0) connection.fail();
}

std::string enclose(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote || (c == '\\' && quote == '\'') ? 2 : 1, c);
  return out + quote;
}

}  // namespace

SqlError::SqlError(unsigned code, const std::string& cause, std::string fix)
    : base::Fault(cause, std::move(fix)), code_(code) {
  lacks_column = code == ER_BAD_FIELD_ERROR;
}

bool SqlError::denied() const {
  return code_ == ER_SPECIFIC_ACCESS_DENIED_ERROR || code_ == ER_DBACCESS_DENIED_ERROR ||
         code_ == ER_TABLEACCESS_DENIED_ERROR || code_ == ER_COLUMNACCESS_DENIED_ERROR;
}

bool SqlError::contended() const {
  return code_ == ER_LOCK_WAIT_TIMEOUT || code_ == ER_LOCK_NOWAIT || code_ == ER_LOCK_DEADLOCK ||
         code_ == ER_TABLE_DEF_CHANGED;
}

bool SqlError::read_only() const { return code_ == ER_OPTION_PREVENTS_STATEMENT || code_ == ER_READ_ONLY_MODE; }

bool SqlError::timed_out() const { return code_ == ER_QUERY_TIMEOUT || code_ == kStatementTimeout; }

bool SqlError::missing() const {
  return code_ == ER_NO_SUCH_TABLE || code_ == ER_BAD_DB_ERROR || code_ == ER_BAD_FIELD_ERROR;
}

void throw_if_passing(const base::Fault& fault) {
  const auto* error = dynamic_cast<const SqlError*>(&fault);
  if (error != nullptr && (error->contended() || error->timed_out())) throw base::Outage(error->what());
}

std::string Result::at(size_t row, std::string_view column) const {
  const auto found = std::ranges::find(columns, column);
  return found == columns.end() ? "" : rows.at(row).at(found - columns.begin());
}

Session::Session(const Endpoint& endpoint, const std::stop_token& stop, std::chrono::seconds patience)
    : connection_(std::make_unique<Connection>(endpoint, stop, patience)) {
  execute(std::string(kSettings).append(flavor().session_settings()));
  execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Result Session::query(std::string_view sql) {
  Result out;
  const ResultHandle result = run(*connection_, sql);
  if (!result) return out;
  while (const MYSQL_FIELD* field = mysql_fetch_field(result.get())) out.columns.emplace_back(field->name);
  read_rows(*connection_, result.get(), [&](auto cells) { out.rows.emplace_back(cells.begin(), cells.end()); });
  return out;
}

std::string Session::value(std::string_view sql) {
  const Result result = query(sql);
  return result.rows.empty() ? "" : result.rows[0][0];
}

void Session::each_row(std::string_view sql, const RowHandler& handler) {
  if (const ResultHandle result = run(*connection_, sql)) read_rows(*connection_, result.get(), handler);
}

uint64_t Session::execute(std::string_view sql) {
  run(*connection_, sql);
  return mysql_affected_rows(connection_->handle());
}

const Endpoint& Session::endpoint() const { return connection_->endpoint(); }

const Flavor& Session::flavor() const { return connection_->flavor(); }

std::string quote_name(std::string_view name) { return enclose(name, '`'); }

std::string quote_name(const TableName& name) { return quote_name(name.database) + '.' + quote_name(name.table); }

std::string quote_text(std::string_view utf8) { return enclose(utf8, '\''); }

std::string quote_bytes(std::string_view bytes) {
  std::string hex(bytes.size() * 2 + 1, '\0');
  hex.resize(mysql_hex_string(hex.data(), bytes.data(), bytes.size()));
  return "X'" + hex + '\'';
}

std::string quote_account(std::string_view user) { return quote_text(user) + "@'%'"; }

}  // namespace binlog

#include "binlog/search/logged_statements.h"

#include "base/letter_case.h"
#include "binlog/client/charset.h"
#include "binlog/client/log_reader.h"
#include "binlog/sql/lexer.h"

namespace binlog {
namespace {

// Empty for a collation that the client library does not know, which matters only if a label depends on it.
std::optional<Charset> known_charset(uint16_t collation) {
  try {
    return Charset::of_collation(collation);
  } catch (const base::Fault&) {
    return {};
  }
}

}  // namespace

Statement read_statement(const LogEntry& entry, const LogParser& log, std::string& scratch) {
  QuerySettings settings = parse_query_settings(entry.query.settings);
  Statement statement{.sql = entry.query.sql,
                      .database = entry.query.database,
                      .sql_mode = settings.sql_mode,
                      .writer = log.writer(),
                      .thread_id = entry.query.thread_id,
                      .thread_specific = entry.event.thread_specific(),
                      .has_xid = settings.has_xid,
                      .databases_used = std::move(settings.databases_used)};
  statement.has_implicit_timestamps = !settings.explicit_timestamp_defaults.value_or(
      !log.writer().has_implicit_timestamps || (settings.flags & log.writer().explicit_timestamps_flag) != 0);
  statement.is_verbatim = entry.query.is_verbatim;
  // The server prints in one way, whatever the event says of the session.
  const bool printed = is_printed(statement);
  if (printed) statement.sql_mode &= ~kNoBackslashEscapes;
  Charset client;
  if (settings.client_collation != 0 && !printed) {
    client = Charset::of_collation(settings.client_collation);
    statement.client_charset = client.name();
    const std::optional<Charset> connection = known_charset(settings.connection_collation);
    statement.connection_charset = connection ? connection->name() : "";
    if (const auto server = known_charset(settings.server_collation))
      statement.server_charset = server->collation_name();
  }
  statement.sql = client.to_utf8(entry.query.sql, scratch);
  statement.is_lossy = !base::is_ascii(entry.query.sql) && client.encode(statement.sql) != entry.query.sql;
  return statement;
}

void visit_older_statements(Source& source, const FilePosition& at,
                            const std::function<void(const Statement&)>& visit) {
  std::string scratch;
  LogReader log(source, top_of(list_logs(source.session()).front().file));
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::statement) visit(read_statement(*entry, log.state(), scratch));
    if (log.state().here().covers(at)) break;
  }
}

}  // namespace binlog

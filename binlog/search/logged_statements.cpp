#include "binlog/search/logged_statements.h"

#include "binlog/client/charset.h"
#include "binlog/client/log_reader.h"

namespace binlog {

Statement read_statement(const LogEntry& entry, const LogParser& log, std::string& scratch) {
  QuerySettings settings = parse_query_settings(entry.query.settings);
  const Charset charset = settings.client_collation == 0 ? Charset() : Charset::of_collation(settings.client_collation);
  return {.sql = charset.to_utf8(entry.query.sql, scratch),
          .database = entry.query.database,
          .sql_mode = settings.sql_mode,
          .server_version = log.server_version(),
          .thread_id = entry.query.thread_id,
          .thread_specific = entry.event.thread_specific(),
          .has_xid = settings.has_xid,
          .databases_used = std::move(settings.databases_used)};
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

#include "binlog/stream/statements.h"

#include "binlog/client/charset.h"

namespace binlog {

Statement read_statement(const LogEntry& entry, const LogParser& log, std::string& scratch) {
  const QuerySettings settings = parse_query_settings(entry.query.settings);
  const Charset charset = settings.client_collation == 0 ? Charset() : Charset::of_collation(settings.client_collation);
  return {charset.to_utf8(entry.query.sql, scratch), entry.query.database, settings.sql_mode, log.server_version()};
}

}  // namespace binlog

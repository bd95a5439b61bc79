#include "binlog/search/statement_search.h"

#include <spdlog/spdlog.h>

#include "binlog/search/logged_statements.h"

namespace binlog {

StatementSearch search_around(Source& source, const LogReader& stream, const Position& position) {
  const auto read_before = [&source, &stream](const StatementSearch::Visitor& visit) {
    spdlog::info("searching the older logs for triggers, views and functions");
    visit_older_statements(source, stream.state().here(), visit);
  };
  const auto read_ahead = [&source, &stream, &position,
                           seen = FilePosition()](const StatementSearch::Visitor& visit) mutable {
    const FilePosition end = log_status(source.session()).end;
    // Reading can begin only between transactions.
    FilePosition from = seen;
    if (stream.state().here().covers(seen)) {
      from = stream.state().commit().start;
      seen = stream.state().here();
    }
    if (seen.covers(end)) return;
    std::string scratch;
    LogReader log(source, from);
    while (const LogEntry* entry = log.next()) {
      const LogParser& state = log.state();
      if (entry->role == Role::statement && !seen.covers(state.here()) && !position.covers(state.commit())) {
        visit(read_statement(*entry, state, scratch));
      }
      if (state.here().covers(end)) break;
    }
    seen = end;
  };
  return {read_before, read_ahead};
}

}  // namespace binlog

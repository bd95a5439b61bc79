#include "binlog/search/prepare_search.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "binlog/client/log_reader.h"

namespace binlog {

FilePosition PrepareSearch::find(const std::string& xid, const FilePosition& commit) {
  const auto logs = list_logs(source_.session());
  for (const FilePosition& log : logs | std::views::reverse) {
    if (prepares_.contains(xid)) break;
    const FilePosition end = searched_from_.value_or(commit);
    if (top_of(log.file).covers(end)) continue;
    spdlog::info("searching {} for the XA PREPARE of {}", log.file, xid);
    read(log.file, end);
    searched_from_ = top_of(log.file);
  }
  const auto found = prepares_.extract(xid);
  if (found) return found.mapped();
  throw base::Fault(
      fmt::format("XA COMMIT {} has no XA PREPARE in the logs of {}: the log with its rows was purged", xid,
                  source_.endpoint().label()),
      "read from a server that still has it, or go on without its rows with `aftercommit offset CONFIG skip`");
}

void PrepareSearch::read(const std::string& file, const FilePosition& end) {
  std::map<std::string, FilePosition> open;
  LogReader log(source_, top_of(file));
  while (const LogEntry* entry = log.next()) {
    const LogParser& state = log.state();
    if (entry->ending == Ending::xa_prepare) open[state.xid()] = state.commit().start;
    if (entry->ending == Ending::xa_commit || entry->ending == Ending::xa_rollback) open.erase(state.xid());
    if (state.here().covers(end)) break;
  }
  prepares_.merge(open);  // an id can be used again, and the newer file's prepare stands
}

}  // namespace binlog

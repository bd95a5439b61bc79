#include "binlog/search/summary.h"

#include <fmt/format.h>

#include <map>

#include "binlog/client/log_reader.h"
#include "binlog/value/rows_reader.h"
#include "binlog/value/table_map.h"

namespace binlog {
namespace {

const char* verb_of(EventType type) {
  if (inserts_rows(type)) return "inserts into";
  return deletes_rows(type) ? "deletes from" : "updates of";
}

}  // namespace

std::optional<Summary> summarise_next(const Source& source, const Position& position) {
  LogReader log(source, position, Dump::End::stop);
  std::set<std::string> contents;
  std::map<uint64_t, std::string> tables;
  while (const LogEntry* entry = log.next()) {
    const Event& event = entry->event;
    if (entry->role == Role::start) contents.clear();
    if (entry->role == Role::table_map) {
      const TableMapHead head = parse_table_map_head(event.body);
      tables[head.table_id] = fmt::format("{}.{}", head.database, head.table);
    }
    if (entry->role == Role::rows)
      contents.insert(fmt::format("{} {}", verb_of(event.type), tables[rows_table_id(event.body)]));
    if (entry->role == Role::statement) contents.insert("a statement");
    if (entry->role == Role::incident) contents.insert("an incident");
    if (entry->ending == Ending::xa_commit) contents.insert("the rows of the XA branch " + log.state().xid());
    if (entry->ending == Ending::none || position.covers(log.state().commit())) continue;
    if (contents.empty()) contents.insert("no changes");
    return Summary{log.state().commit(), contents};
  }
  return std::nullopt;
}

}  // namespace binlog

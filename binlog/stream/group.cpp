#include "binlog/stream/group.h"

#include <algorithm>

#include "base/letter_case.h"
#include "binlog/wire/bytes.h"

namespace binlog {
namespace {

// The quotes depend on the session's settings, and the server ignores letter case.
std::string savepoint_name(std::string_view logged) {
  if (logged.size() >= 2 && (logged[0] == '`' || logged[0] == '"')) logged = logged.substr(1, logged.size() - 2);
  return base::lower_case(logged);
}

bool ends_statement(std::string_view rows_body) {
  ByteReader in(rows_body);
  in.skip(6);
  return (in.u16() & 1) != 0;
}

}  // namespace

void Group::clear() {
  transaction_.rows.clear();
  if (!transaction_.ddl.empty()) transaction_.effect = {};
  transaction_.ddl.clear();
  transaction_.savepoints.clear();
  statement_tables_.clear();
  savepoint_sizes_.clear();
  fault_ = nullptr;
}

void Group::map_table(uint64_t id, TablePtr table) { statement_tables_.emplace_back(id, std::move(table)); }

void Group::add_rows(const LogEntry& entry) {
  const Event& event = entry.event;
  const uint64_t id = rows_table_id(event.body);
  const auto found = std::find_if(statement_tables_.rbegin(), statement_tables_.rend(),
                                  [&](const auto& mapped) { return mapped.first == id; });
  if (found == statement_tables_.rend()) throw Malformed("a rows event has no table map");
  if (const TablePtr& table = found->second) {
    require_full_image(*table, event.type, event.body);
    transaction_.rows.append(table, event, entry.offset);
  }
  if (ends_statement(event.body)) statement_tables_.clear();
}

void Group::set_savepoint(std::string_view logged_name) {
  transaction_.savepoints.push_back(savepoint_name(logged_name));
  savepoint_sizes_.push_back(transaction_.rows.size());
}

void Group::roll_back_to(std::string_view logged_name) {
  auto& names = transaction_.savepoints;
  const size_t kept = names.rend() - std::find(names.rbegin(), names.rend(), savepoint_name(logged_name));
  // A savepoint that was set before the first write is not logged.
  transaction_.rows.cut(kept == 0 ? 0 : savepoint_sizes_[kept - 1]);
  names.resize(kept);
  savepoint_sizes_.resize(kept);
}

}  // namespace binlog

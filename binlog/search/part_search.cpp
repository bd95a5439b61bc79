#include "binlog/search/part_search.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/client/log_reader.h"
#include "binlog/value/rows_reader.h"
#include "binlog/value/table_map.h"

namespace binlog {
namespace {

// Counts the changes of one transaction that lie before a point.
class PartCounter {
 public:
  explicit PartCounter(const Within& point) : point_(point) {}

  // Takes each entry from BEGIN on.
  void take(const LogEntry& entry) {
    const uint64_t index = events_++;
    if (entry.role == Role::table_map)
      tables_[parse_table_map_head(entry.event.body).table_id] =
          parse_table_map(entry.event.body, RowMetadata::ignored).table;
    if (entry.role == Role::rollback_to_savepoint) is_plain_ = false;
    if (entry.role != Role::rows) return;
    const TableDef& table = tables_[rows_table_id(entry.event.body)];
    reader_.open(table, entry.event.type, entry.event.body);
    uint64_t rows = 0;
    for (Row before, after; reader_.next(before, after);) ++rows;
    const bool is_cut = index == point_.events && point_.rows > 0;
    if (is_cut) has_row_ = point_.rows <= rows;
    const uint64_t done = is_cut ? std::min(rows, point_.rows) : index <= point_.events ? rows : 0;
    if (done > 0) done_[table.name] += done;
    is_whole_ &= done == rows;
  }

  bool has_point() const { return point_.rows > 0 ? has_row_ : point_.events <= events_; }
  bool is_whole() const { return is_whole_; }
  // Whether the changes that were counted are those that the transaction commits.
  bool is_plain() const { return is_plain_; }
  const std::map<TableName, uint64_t>& done() const { return done_; }

 private:
  const Within& point_;
  std::map<uint64_t, TableDef> tables_;
  RowsReader reader_;
  std::map<TableName, uint64_t> done_;
  uint64_t events_ = 0;
  bool has_row_ = false;
  bool is_whole_ = true;
  bool is_plain_ = true;
};

}  // namespace

Split split_at(Source& source, const Within& point) {
  const FilePosition& begin = point.begin;
  if (std::ranges::count(list_logs(source.session()), begin.file, &FilePosition::file) == 0) return {begin};
  LogReader log(source, top_of(begin.file));
  const LogEntry* entry = log.next();
  while (entry != nullptr && begin.covers(log.state().here())) entry = log.next();
  const auto is_inside = [&] { return entry != nullptr && entry->role != Role::between && entry->role != Role::start; };
  // Outside a transaction the counts mean nothing.
  if (!is_inside()) return {begin};

  PartCounter counter(point);
  const bool is_begin = entry->offset == begin.offset && entry->role != Role::table_map && entry->role != Role::rows;
  for (counter.take(*entry); entry->ending == Ending::none; counter.take(*entry)) {
    entry = log.next();
    if (entry == nullptr) throw Malformed("a transaction is cut short");
  }
  const Commit& commit = log.state().commit();
  const FilePosition end{commit.start.file, commit.end_offset};
  const std::string choice = fmt::format("give its start, {}, or its end, {}", commit.start.text(), end.text());
  if (!is_begin || !counter.has_point()) {
    throw base::Fault(fmt::format("the transaction around {} has no such event and row", begin.text()),
                      "read from the server that Debezium read, or " + choice);
  }
  const bool is_prepare = entry->ending == Ending::xa_prepare;
  if (counter.done().empty()) return {commit.start};
  if (counter.is_whole() && !is_prepare) return {end};
  if (is_prepare || !counter.is_plain()) {
    throw base::Fault(fmt::format("{} lies inside {}, so it cannot be told which of its rows were sent", begin.text(),
                                  is_prepare ? "an XA PREPARE" : "a transaction that rolls back to a savepoint"),
                      choice);
  }
  return {commit.start, TransactionPart{commit, counter.done()}};
}

}  // namespace binlog

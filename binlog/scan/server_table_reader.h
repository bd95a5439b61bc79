#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "binlog/client/source.h"
#include "binlog/scan/table_reader.h"
#include "binlog/scan/table_scan.h"

namespace binlog {

// Reads tables over one connection of its own, which it makes when it is first needed. It borrows `source`.
// One thread at a time. After an Outage it is of no more use.
class ServerTableReader final : public TableReader {
 public:
  // `time_zone_sql` is what NOW() is in a condition, as SET time_zone takes it.
  ServerTableReader(const Source& source, std::stop_token stop, std::string time_zone_sql)
      : source_(source), stop_(std::move(stop)), time_zone_(std::move(time_zone_sql)) {}
  ServerTableReader(const ServerTableReader&) = delete;
  ServerTableReader& operator=(const ServerTableReader&) = delete;

  std::vector<TableName> list_tables() override;
  TablePtr definition(const TableName& table) override;
  bool is_hidden(const TableName& table) override;
  std::map<TableName, Description> describe(std::span<const TableName> tables) override;
  FilePosition log_end() override;
  // A failure that DDL since `table` was read explains is a `contended` one.
  Chunk read_chunk(const TablePtr& table, const std::string& condition, const ScanCursor& cursor) override;
  std::vector<bool> awaits_scan(const RowSet& before, const RowSet& after, const std::string& condition,
                                const ScanCursor& cursor) override;
  RowSet find(const Lookup& lookup) override;

 private:
  Session& session();
  // The session, with results in a character set, and in a time zone unless that is empty.
  Session& session(std::string_view results, const std::string& time_zone = "");

  const Source& source_;
  std::stop_token stop_;
  std::string time_zone_;
  std::optional<Session> session_;
  std::string session_results_ = "binary";
  std::string session_zone_;  // empty if it is not known

  // Of the tables that were last described, until their scans begin.
  std::map<TablePtr, std::vector<Index>> indexes_;
  bool has_many_ = false;
  // The latest scan, which is kept for its pace, and what it is of.
  std::optional<TableScan> scan_;
  TablePtr scanned_table_;
  std::string scanned_condition_;
};

}  // namespace binlog

#pragma once

#include "connector/state/checkpoint.h"
#include "connector/state/stored_json.h"

// The JSON of what a checkpoint records of the log, the tables and the operator.
namespace connector::stored {

json write_log_record(const LogRecord& log);
LogRecord read_log_record(const json& in);

json write_branches(const binlog::EmptyBranches& branches);
binlog::EmptyBranches read_branches(const json& in);

json write_table_records(const TableRecords& records);
TableRecords read_table_records(const json& in);

json write_offset_move(const OffsetMove& move);
OffsetMove read_offset_move(const json& in);

json write_fault(const StoredFault& fault);
StoredFault read_fault(const json& in);

}  // namespace connector::stored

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

json write_backfill(const Backfill& backfill);
Backfill read_backfill(const json& in);
json write_backfills(const Backfills& backfills);
Backfills read_backfills(const json& in);
json write_dead_letters(const DeadLetters& letters);
DeadLetters read_dead_letters(const json& in);

}  // namespace connector::stored

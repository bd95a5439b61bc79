#pragma once

#include <span>
#include <vector>

#include "binlog/client/source.h"

namespace binlog {

// Each setting of the server that keeps its log from telling all that happens to `tables`.
std::vector<base::Fault> source_problems(Source& source, std::span<const TableName> tables);

// Those of the `source_problems` under which a write leaves no trace in the log at all.
std::vector<base::Fault> log_omissions(Source& source, std::span<const TableName> tables);

// Throws Rebuff for a server that has no log and has taken no writes, so that nothing is missed yet. After a failover,
// the address can lead for a while to an old writer that has come back as a reader.
void rebuff_if_idle_without_log(Source& source);

// Throws Fault for a server whose log cannot be read at all.
void require_supported(const Source& source);

// What a user should know, though the stream can run.
std::vector<std::string> source_warnings(Source& source);

}  // namespace binlog

#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "connector/config/config.h"
#include "connector/monitor/history.h"
#include "connector/monitor/status_report.h"

namespace connector {

// The bodies of /status, for a report that has its config, and of /history.
std::string status_json(const StatusReport& report);
std::string history_json(const std::deque<History::Point>& points, base::Instant now);

// What `aftercommit status` has found out, from the running instance, the sink and the source.
struct StatusInquiry {
  std::optional<std::string> live;  // the running instance's /status
  std::optional<std::string> published;
  std::optional<std::string> resume;
  std::vector<std::string> scans;  // the tables that are being scanned
  StatusReport::Stored stored;
  size_t pending_marks = 0;
  std::optional<std::string> source_position;
  std::optional<uint64_t> transactions_behind;
  std::vector<std::string> unreachable;
};

std::string describe_inquiry(const Config& config, const StatusInquiry& inquiry, bool as_json);

}  // namespace connector

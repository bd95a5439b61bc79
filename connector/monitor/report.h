#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connector/config/config.h"
#include "connector/monitor/status_report.h"

namespace connector {

// A label for each rule, all different: its `name`, or its type if that is fixed, or else its first table.
std::vector<std::string> rule_labels(const Config& config);

// The body of /status.
std::string status_json(const Config& config, const StatusReport& report);

// What `aftercommit status` has found out, from the running instance, the sink and the source.
struct StatusInquiry {
  std::optional<std::string> live;  // its /status
  std::optional<std::string> published;
  std::optional<std::string> resume;
  std::vector<std::string> scans;  // the tables that are being scanned
  size_t pending_marks = 0;
  std::optional<std::string> source_position;
  std::optional<uint64_t> transactions_behind;
  std::vector<std::string> unreachable;
};

std::string describe_inquiry(const Config& config, const StatusInquiry& inquiry, bool as_json);

}  // namespace connector

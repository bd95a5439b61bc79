#include "connector/monitor/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/printable.h"

namespace connector {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// A server's error text need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json heading(const Config& config, std::string_view state) {
  return {{"name", config.name},
          {"state", state},
          {"source", config.source.endpoint.label()},
          {"sink", config.sink.label()},
          {"waiting_for", Json::array()}};
}

std::string as_lines(const Json& status) {
  std::string text;
  const auto add = [&](std::string label, const Json& value) {
    std::ranges::replace(label, '_', ' ');
    text +=
        fmt::format("{:<21}{}\n", label, base::printable(value.is_string() ? value.get<std::string>() : dump(value)));
  };
  for (const auto& [name, value] : status.items()) {
    if (value.is_null() || name == "rules") continue;
    if (!value.is_array())
      add(name, value.is_number_float() ? Json(fmt::format("{:.3f}", value.get<double>())) : value);
    for (const Json& item : value.is_array() ? value : Json::array())
      add(name, item.is_object() ? item.at("reason") : item);
  }
  return text;
}

}  // namespace

std::vector<std::string> rule_labels(const Config& config) {
  std::vector<std::string> labels;
  std::map<std::string, int> uses;
  for (const RuleConfig& rule : config.rules) uses[rule.name] = 1;
  for (const RuleConfig& rule : config.rules) {
    const bool has_fixed_type = !rule.is_changes() && rule.type.columns.empty();
    const std::string label = !rule.name.empty() ? rule.name
                              : has_fixed_type   ? rule.type.written
                                                 : rule.tables.include.front().text();
    const int use = rule.name.empty() ? ++uses[label] : 1;
    labels.push_back(use == 1 ? label : fmt::format("{}#{}", label, use));
  }
  return labels;
}

std::string status_json(const Config& config, const StatusReport& report) {
  Json status = heading(config, report.state());
  for (const StatusReport::Wait& wait : report.waits) {
    status["waiting_for"].push_back({{"reason", wait.reason}, {"seconds", base::in_seconds(wait.lasted)}});
  }
  Json rules = Json::array();
  uint64_t messages = 0;
  for (const std::string& label : rule_labels(config)) {
    const StatusReport::RuleCounts counts = report.counts_of(rules.size());
    messages += counts.messages;
    rules.push_back({{"rule", label}, {"messages", counts.messages}, {"resends", counts.resends}});
  }
  const StatusReport::Task& task = report.task;
  status.update(
      {{"healthy", !report.trouble()},
       {"published", report.published},
       {"resume", report.resume},
       {"lag_seconds", report.lag_seconds()},
       {"purge_in_seconds", or_null(report.seconds_until_purge())},
       {"messages", messages},
       {"dead_letters", report.dead_letters},
       {"queue_bytes", report.queue_bytes},
       {"open_xa_branches", report.open_branches},
       {"pending_marks", report.pending_marks},
       {"task", task.label.empty() ? Json() : Json{{"label", task.label}, {"done", task.done}, {"total", task.total}}},
       {"rules", rules},
       {"version", AFTERCOMMIT_VERSION}});
  return dump(status);
}

std::string describe_inquiry(const Config& config, const StatusInquiry& inquiry, bool as_json) {
  Json status = Json::parse(inquiry.live.value_or(""), nullptr, false);
  if (!status.is_object() || status["name"] != config.name) {
    status = heading(config, !inquiry.published && inquiry.unreachable.empty() ? "never run"
                             : config.http                                     ? "not running here"
                                                                               : "unknown");
    if (!config.http) status["hint"] = "with [http] in the config, this also tells what a running instance is doing";
    status["pending_marks"] = inquiry.pending_marks;
  }
  // A standby knows no position, and the stored one is what counts.
  if (inquiry.published || !status.contains("published")) {
    status.update({{"published", or_null(inquiry.published)}, {"resume", or_null(inquiry.resume)}});
  }
  status.update({{"source_position", or_null(inquiry.source_position)},
                 {"transactions_behind", or_null(inquiry.transactions_behind)},
                 {"scans", inquiry.scans},
                 {"unreachable", inquiry.unreachable}});
  return as_json ? dump(status) + '\n' : as_lines(status);
}

}  // namespace connector

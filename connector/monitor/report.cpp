#include "connector/monitor/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "base/words.h"
#include "connector/config/times.h"

namespace connector {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// A server's error text need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json heading(const Config& config, std::string_view state) {
  return {{"name", config.name},
          {"state", state},
          {"source", config.source.endpoint.label()},
          {"sink", config.sink.label()},
          {"waiting_for", Json::array()}};
}

Json stored_json(const Config& config, const StatusReport::Stored& stored) {
  Json json{{"snapshots", Json::array()},
            {"backfills", Json::array()},
            {"recent_dead_letters", Json::array()},
            {"last_fault", nullptr}};
  for (const StatusReport::Scan& scan : stored.scans) {
    Json each{{"rule", scan.rule},
              {"state", scan.state},
              {"table", or_null(scan.table)},
              {"tables", scan.tables},
              {"tables_done", scan.tables_done}};
    if (!scan.backfill.empty()) each.update({{"id", scan.backfill}, {"reason", or_null(scan.reason)}});
    json[scan.backfill.empty() ? "snapshots" : "backfills"].push_back(std::move(each));
  }
  for (const auto& [time, text] : stored.dead_letters)
    json["recent_dead_letters"].push_back({{"time", instant_text(time)}, {"reason", text}});
  if (const auto& fault = stored.last_fault) {
    json["last_fault"] = {{"time", instant_text(fault->time)},
                          {"cause", fault->cause},
                          {"fix", naming_config(fault->fix, config.file)},
                          {"past", fault->is_past}};
  }
  return json;
}

Json rule_json(const RuleConfig& rule, const std::string& label, const StatusReport::RuleCounts& counts) {
  constexpr std::array kKinds{"event", "outbox", "changes"};
  Json tables = Json::array();
  for (const binlog::TablePattern& pattern : rule.tables.include) tables.push_back(pattern.text());
  return {{"rule", label},
          {"kind", kKinds.at(static_cast<size_t>(rule.kind))},
          {"tables", tables},
          {"messages", counts.messages},
          {"resends", counts.resends},
          {"last_message", counts.last_message ? Json(instant_text(*counts.last_message)) : Json()}};
}

std::string in_round_units(double seconds) {
  for (const auto& [size, unit] : {std::pair(86400.0, "day"), {3600.0, "hour"}, {60.0, "minute"}}) {
    if (seconds >= 2 * size) return base::counted(std::llround(seconds / size), unit);
  }
  return fmt::format("{:.0f} s", seconds);
}

std::string scan_line(const Json& scan) {
  const auto text = [&](const char* name) {
    return scan.contains(name) && scan[name].is_string() ? scan[name].get<std::string>() : "";
  };
  const std::string id = text("id");
  const std::string line = fmt::format("{}{}{} for {}", id, id.empty() ? "" : " ", text("state"), text("rule"));
  if (text("state") != "running")
    return fmt::format("{}{}{}{}{}", line, id.empty() ? "" : ", ", text("table"), text("reason").empty() ? "" : ": ",
                       text("reason"));
  return fmt::format("{}, at {}, with {} of {} done", line, text("table"), scan.at("tables_done").get<size_t>(),
                     base::counted(scan.at("tables"), "table"));
}

std::string as_lines(const Json& status) {
  std::string text;
  const auto add = [&](std::string label, const Json& value) {
    std::ranges::replace(label, '_', ' ');
    text +=
        fmt::format("{:<21}{}\n", label, base::printable(value.is_string() ? value.get<std::string>() : dump(value)));
  };
  for (const auto& [name, value] : status.items()) {
    if (value.is_null() || name == "rules" || name == "time") continue;
    if (name == "last_fault") {
      add(value.at("past") ? name : "stopped_by", value.value("time", "") + ' ' + value.value("cause", ""));
      if (!value.at("past")) add("fix", value.at("fix"));
    } else if (name == "purge_in_seconds") {
      add("log_purged_in", in_round_units(value));
    } else if (name == "snapshots" || name == "backfills") {
      for (const Json& scan : value) add(name.substr(0, name.size() - 1), scan_line(scan));
    } else if (value.is_array()) {
      for (const Json& item : value) add(name, item.is_object() ? item.at("reason") : item);
    } else {
      add(name, value.is_number_float() ? Json(fmt::format("{:.3f}", value.get<double>())) : value);
    }
  }
  return text;
}

const char* state_without_instance(const Config& config, const StatusInquiry& inquiry) {
  if (!inquiry.published && inquiry.unreachable.empty()) return "never run";
  if (inquiry.stored.last_fault && !inquiry.stored.last_fault->is_past) return "stopped";
  return config.http ? "not running here" : "unknown";
}

}  // namespace

std::string status_json(const StatusReport& report) {
  const Config& config = *report.config;
  Json status = heading(config, report.state());
  for (const StatusReport::Wait& wait : report.waits) {
    status["waiting_for"].push_back(
        {{"reason", naming_config(wait.reason, config.file)}, {"seconds", base::in_seconds(wait.lasted)}});
  }
  Json rules = Json::array();
  const std::vector<std::string> labels = rule_labels(config);
  for (size_t rule = 0; rule < labels.size(); ++rule)
    rules.push_back(rule_json(config.rules[rule], labels[rule], report.counts_of(rule)));
  const StatusReport::Task& task = report.task;
  status.update(
      {{"healthy", !report.trouble()},
       {"time", instant_text(report.taken_at)},
       {"published", report.published},
       {"resume", report.resume},
       {"lag_seconds", report.lag_seconds()},
       {"purge_in_seconds", or_null(report.seconds_until_purge())},
       {"messages", report.total_messages()},
       {"dead_letters", report.dead_letters},
       {"queue_bytes", report.queue_bytes},
       {"open_xa_branches", report.open_branches},
       {"pending_marks", report.pending_marks},
       {"task", task.label.empty() ? Json() : Json{{"label", task.label}, {"done", task.done}, {"total", task.total}}},
       {"rules", rules},
       {"refused_reload", or_null(report.refused_reload)},
       {"version", AFTERCOMMIT_VERSION}});
  status.update(stored_json(config, report.stored));
  return dump(status);
}

std::string history_json(const std::deque<History::Point>& points, base::Instant now) {
  Json list = Json::array();
  for (const auto& [time, rate, lag] : points)
    list.push_back({{"seconds_ago", std::round(base::in_seconds(now - time))}, {"rate", rate}, {"lag", lag}});
  return dump(list);
}

std::string describe_inquiry(const Config& config, const StatusInquiry& inquiry, bool as_json) {
  Json status = Json::parse(inquiry.live.value_or(""), nullptr, false);
  if (!status.is_object() || status["name"] != config.name) {
    status = heading(config, state_without_instance(config, inquiry));
    if (status["state"] == "unknown")
      status["hint"] = "with [http] in the config, this also tells what a running instance is doing";
    status["pending_marks"] = inquiry.pending_marks;
  }
  // A standby knows no position, and the stored one is what counts.
  if (inquiry.published || !status.contains("published")) {
    status.update({{"published", or_null(inquiry.published)}, {"resume", or_null(inquiry.resume)}});
    status.update(stored_json(config, inquiry.stored));
  }
  status.update({{"source_position", or_null(inquiry.source_position)},
                 {"transactions_behind", or_null(inquiry.transactions_behind)},
                 {"scans", inquiry.scans},
                 {"unreachable", inquiry.unreachable}});
  return as_json ? dump(status) + '\n' : as_lines(status);
}

}  // namespace connector

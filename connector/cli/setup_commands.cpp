#include <fmt/format.h>

#include <algorithm>

#include "base/deadline.h"
#include "base/printable.h"
#include "binlog/search/locate.h"
#include "connector/backfill/request_watch.h"
#include "connector/cli/commands.h"
#include "connector/http/routes.h"
#include "connector/monitor/report.h"
#include "connector/setup/check.h"
#include "connector/setup/init.h"
#include "connector/state/codec.h"
#include "connector/state/summary.h"

namespace connector {
namespace {

// `work` may find a server away, which is itself a finding.
template <typename Work>
void try_to(StatusInquiry& inquiry, const Work& work) {
  try {
    work();
  } catch (const base::Rebuff&) {
    throw;
  } catch (const base::Outage& outage) {
    inquiry.unreachable.emplace_back(outage.what());
  }
}

void add_request(const Request& request, std::vector<StatusReport::Scan>& scans) {
  const Backfill& backfill = request.backfill;
  auto scan = std::ranges::find(scans, backfill.id, &StatusReport::Scan::backfill);
  if (scan == scans.end())
    scan = scans.insert(scan, {backfill.id, identity_in(backfill.rule), "requested", "", backfill.tables.text()});
  if (request.cancels && scan->state != "done") scan->state = "cancelled";
}

}  // namespace

void init(const Arguments& arguments, const base::Shutdown& shutdown) {
  fmt::print("{}",
             propose_config(arguments.url, arguments.sink.empty() ? "stdout:" : arguments.sink, shutdown.wind_down));
}

void check(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  size_t problems = 0;
  const Reporter print = [&](const Finding& finding) {
    constexpr std::array kLabels{"ok", "note", "warning", "problem", "problem"};
    problems += finding.level >= Finding::Level::hold ? 1 : 0;
    fmt::print("{:>7}: {}\n", kLabels.at(static_cast<size_t>(finding.level)),
               base::printable(naming_config(finding.text, arguments.config)));
    if (!finding.fix.empty())
      fmt::print("    fix: {}\n", base::printable(naming_config(finding.fix, arguments.config)));
    std::fflush(stdout);
  };
  passes(print, [&] { require_address(config); });
  check_config(config, Forecasts::with, shutdown.wind_down, print);
  if (problems == 0) return;
  throw base::Fault(fmt::format("{} problem{} in the way of `run`", problems, problems == 1 ? " is" : "s are"),
                    "each has its fix above");
}

void status(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  StatusInquiry inquiry;
  if (config.http) inquiry.live = http_get(config.http->host, config.http->port, "/status");

  std::optional<Checkpoint> checkpoint;
  try_to(inquiry, [&] {
    const base::Deadline deadline(shutdown.wind_down, std::chrono::seconds(5));
    const auto stored = sinks::make_sink(config.sink)->peek(deadline.token());
    if (!stored) return;
    checkpoint = decode_state(*stored).checkpoint;
    inquiry.stored = summarise(*checkpoint);
    inquiry.published = checkpoint->published.text();
    inquiry.resume = checkpoint->resume.text();
    inquiry.pending_marks = checkpoint->marks.rows();
    for (const ScanRecord& scan : checkpoint->scans) {
      const auto next = std::ranges::find_if(scan.tables, [](const auto& table) { return !table.second.done; });
      if (next != scan.tables.end() && !scan.reach.empty()) inquiry.scans.push_back(next->first.text());
    }
    for (const PatternScan& scan : checkpoint->pattern_scans) {
      if (!scan.done) inquiry.scans.push_back(scan.table.text());
    }
    const auto open_mailbox = [&] { return config.sink.driver->make_mailbox(config.sink); };
    for (const Request& request : RequestWatch(open_mailbox, *checkpoint).peek(deadline.token()))
      add_request(request, inquiry.stored.scans);
  });
  try_to(inquiry, [&] {
    const base::Deadline deadline(shutdown.wind_down);
    binlog::Source source(config.source.endpoint, deadline.token());
    const binlog::Position end = locate(source, binlog::Now());
    inquiry.source_position = end.text();
    if (checkpoint && checkpoint->published.gtids() != nullptr && end.gtids() != nullptr) {
      inquiry.transactions_behind = end.gtids()->minus(*checkpoint->published.gtids()).count();
    }
  });
  fmt::print("{}", describe_inquiry(config, inquiry, arguments.json));
}

}  // namespace connector

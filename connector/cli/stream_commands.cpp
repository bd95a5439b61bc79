#include "connector/cli/commands.h"
#include "connector/cli/progress_bar.h"
#include "connector/monitor/retry.h"
#include "connector/pipeline/pipeline.h"

namespace connector {
namespace {

Job make_job(const Arguments& arguments, binlog::Point from) {
  Job job{.from = arguments.from.empty() ? std::move(from) : parse_point(arguments.from, "--from"),
          .schema_dump = arguments.schema};
  if (!arguments.to.empty()) job.to = parse_point(arguments.to, "--to");
  return job;
}

}  // namespace

void tail(const Arguments& arguments, const Shutdown& shutdown) {
  const Config config = tail_config(arguments.url, arguments.tables, arguments.format);
  Status status;
  const auto sink = sinks::make_sink(config.sink);
  Store store(*sink, Store::Keeping::in_memory, status, shutdown);
  Pipeline(config, make_job(arguments, binlog::Now()), store, status, shutdown).run();
}

void run(const Arguments& arguments, const Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  Job job = make_job(arguments, config.source.start);
  job.writes_back = !arguments.dry_run;
  Status status;
  const ProgressBar bar(status);
  const auto sink = sinks::make_sink(config.sink);
  if (!arguments.dry_run) {
    Store store(*sink, Store::Keeping::in_sink, status, shutdown);
    Pipeline(config, job, store, status, shutdown).run();
    return;
  }

  const auto printer = sinks::make_sink({});
  Store store(*printer, Store::Keeping::in_memory, status, shutdown);
  const auto start_where_run_would = [&] {
    if (const auto stored = sink->peek(shutdown.wind_down)) store.begin(Ledger(*stored));
  };
  if (outlast_outages(status, Status::Part::stream, shutdown.wind_down, start_where_run_would)) {
    Pipeline(config, job, store, status, shutdown).run();
  }
}

}  // namespace connector

#include "connector/pipeline/pipeline.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/rebuff.h"
#include "binlog/schema/catalog.h"
#include "connector/monitor/retry.h"
#include "connector/pipeline/log_follower.h"
#include "connector/pipeline/publisher.h"
#include "connector/rules/compile.h"

namespace connector {
namespace {

std::vector<binlog::SchemaChange> read_dump_file(const std::filesystem::path& path, bool fold_case) {
  if (path.empty()) return {};
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  try {
    return binlog::read_schema_dump(text.view(), fold_case);
  } catch (const base::Fault& fault) {
    throw base::ConfigError(fmt::format("{}: {}", path.string(), fault.what()), fault.fix());
  }
}

// An event's snapshot needs the rows of all transactions since its first epoch, though they are published.
binlog::Position first_needed(const Checkpoint& checkpoint) {
  binlog::Position first = checkpoint.published;
  for (const ScanRecord& scan : checkpoint.scans) {
    if (!scan.epochs.empty() && first.covers(scan.epochs.front().from)) first = scan.epochs.front().from;
  }
  return first;
}

// The threads that fill the queue. The first that fails closes the queue, and all are stopped with this object.
class Feeders {
 public:
  Feeders(const Attempt& attempt, std::stop_source reading) : attempt_(attempt), reading_(std::move(reading)) {}
  ~Feeders() { reading_.request_stop(); }

  void start(const std::function<void()>& work) {
    threads_.push_back(attempt_.scheduler.spawn([&queue = attempt_.queue, work] {
      try {
        work();
      } catch (...) {
        queue.close(std::current_exception());
      }
    }));
  }

 private:
  const Attempt& attempt_;
  std::stop_source reading_;
  std::vector<std::unique_ptr<base::Thread>> threads_;
};

}  // namespace

Pipeline::Pipeline(const Config& config, Job job, Connect connect, Committer& committer, base::Scheduler& scheduler,
                   Status& status, base::Shutdown shutdown)
    : config_(config),
      job_(std::move(job)),
      connect_(std::move(connect)),
      committer_(committer),
      scheduler_(scheduler),
      status_(status),
      shutdown_(std::move(shutdown)) {
  if (job_.writes_back && !ends_in_past()) turns_ = resend_turns(config);
}

bool Pipeline::run() {
  std::error_code reported_by_preflight;
  std::filesystem::create_directories(config_.state_dir, reported_by_preflight);
  const base::Worker watchdog(scheduler_, [&](const std::stop_token& stop) {
    while (scheduler_.pause(stop, std::chrono::seconds(1))) status_.log_blocked_calls();
  });
  return outlast_outages(scheduler_, status_, Status::Part::stream, shutdown_.wind_down, [&] {
    try {
      attempt();
    } catch (const base::Rebuff& rebuff) {
      if (has_streamed_) throw;
      throw rebuff.as_fault();
    } catch (const binlog::SqlError& error) {
      throw_if_passing(error);
      throw;
    }
  });
}

void Pipeline::attempt() {
  const std::optional<sinks::State> committed = committer_.open();
  status_.update([](StatusReport& report) {
    if (report.role == StatusReport::Role::standby) report.role = StatusReport::Role::starting;
  });
  const std::stop_source reading;
  const std::stop_callback wind_down(shutdown_.wind_down, [&] { reading.request_stop(); });
  Start start;
  {
    const auto waiting = status_.blocked(
        fmt::format("MySQL at {} to start the stream", config_.source.endpoint.label()), Status::Holds::stream);
    start.database = connect_(reading.get_token());
    inspect(start, committed);
    open_stream(start);
  }
  const Checkpoint& checkpoint = start.progress->checkpoint();
  committer_.commit({}, start.progress->seal());
  has_streamed_ = true;
  status_.update([&](StatusReport& report) {
    report.published = checkpoint.published.text();
    report.resume = checkpoint.resume.text();
    report.retention = start.database->facts().log_retention;
  });
  status_.streaming();
  spdlog::info("streaming from {} on {}", checkpoint.published.text(), start.database->facts().label);
  stream(start, reading);
}

void Pipeline::inspect(Start& start, const std::optional<sinks::State>& committed) {
  Database& database = *start.database;
  const bool fold_case = database.facts().fold_case;
  std::vector<binlog::TableName> tables = database.list_tables();
  std::vector<binlog::TableName> captured;
  std::ranges::copy_if(tables, std::back_inserter(captured),
                       [&](const auto& table) { return captures(config_, table, fold_case); });
  database.require_full_log(captured);
  if (config_.source.gate) start.gate = database.open_gate(shutdown_.abort);

  const Progress& progress = start.progress.emplace(committed ? Progress(*committed) : first_progress(start));
  const Checkpoint& checkpoint = progress.checkpoint();
  database.require_reachable(checkpoint.published);
  if (job_.to && !stop_position_) stop_position_ = database.stop_position(*job_.to, checkpoint.published);
  if (std::ranges::any_of(config_.rules, [](const RuleConfig& rule) { return rule.snapshot.has_value(); })) {
    // The stream will not tell of a table that was created before its start.
    wait_for_catalogue(start, checkpoint.published);
    tables = database.list_tables();
  }
  using enum ScanPlan::NewTables;
  start.scans.emplace(config_, start.identities.emplace(config_, checkpoint, fold_case), checkpoint, tables, fold_case,
                      ends_in_past() ? leave : scan_unless_created);
  if (has_streamed_) return;

  const std::vector<binlog::TablePtr> definitions = database.definitions(captured);
  validate_rules(config_, definitions, progress.schemas_at_resume(), fold_case);
  if (const auto problems = scan_problems(*start.scans, definitions); !problems.empty())
    throw base::Fault(problems.front());
  database.inspect(definitions, {.scans = start.scans->next_task().has_value(), .writes_back = job_.writes_back});
}

// DDL that is logged but still committing does not show in the server's catalogue.
void Pipeline::wait_for_catalogue(const Start& start, const binlog::Position& position) {
  if (!start.gate) return;
  binlog::GateTarget target;
  target.add(position);
  wait_until_readable(*start.database->new_source_gate(), std::move(target), scheduler_, status_,
                      Status::Holds::stream);
}

Progress Pipeline::first_progress(const Start& start) {
  Database& database = *start.database;
  std::optional<Progress> progress;
  if (job_.live) progress.emplace(*job_.live);
  if (job_.ends_where_live_is) database.require_reachable(progress->checkpoint().published);
  // An outage before the first commit does not move `now`.
  if (!first_position_) {
    first_position_ = database.locate(job_.from);
    if (std::holds_alternative<binlog::Now>(job_.from)) {
      wait_for_catalogue(start, *first_position_);
      binlog::SchemaStep settled = database.settle_start(*first_position_);
      first_position_ = std::move(settled.from);
      first_schemas_ = std::move(settled.changes);
    }
  }
  if (!progress) progress.emplace(*first_position_);
  progress->move_to(*first_position_);
  if (!first_schemas_.empty()) progress->learn({{*first_position_, first_schemas_}});
  return std::move(*progress);
}

void Pipeline::open_stream(Start& start) {
  Database& database = *start.database;
  Progress& progress = *start.progress;
  const bool fold_case = database.facts().fold_case;
  progress.adopt(start.identities->records(), start.scans->records(), start.identities->marks());
  binlog::StreamOptions options{
      .from = progress.start_reading(database.facts().uuid),
      .published = progress.checkpoint().published,
      .rows_after = first_needed(progress.checkpoint()),
      .captures = [this, fold_case](const binlog::TableName& table) { return captures(config_, table, fold_case); },
      .captures_in = [this, fold_case](std::string_view name) { return captures_in(config_, name, fold_case); },
      .known_schemas = progress.catalog_at_resume(),
      .later_schemas = progress.later_schemas(),
      // The dump describes the first start only.
      .dumped_schemas = read_dump_file(has_streamed_ ? "" : job_.schema_dump, fold_case),
      .spill_directory = spill_directory(config_)};
  const bool starts_now = first_position_ && std::holds_alternative<binlog::Now>(job_.from);
  options.is_behind = !has_streamed_ && !starts_now && !options.from.covers(database.locate(binlog::Now()));
  options.learn_schemas = !has_streamed_ && !(options.is_behind && ends_in_past());
  if (options.learn_schemas) wait_for_catalogue(start, options.from);
  start.stream = database.follow(std::move(options));
  progress.learn(start.stream->current().schema_steps);
}

void Pipeline::stream(Start& start, const std::stop_source& reading) {
  Database& database = *start.database;
  Progress& progress = *start.progress;
  const Checkpoint& checkpoint = progress.checkpoint();
  const Database::Facts& facts = database.facts();
  BatchQueue queue(scheduler_, job_.sizes, status_, start.stream->current().here);
  const Attempt attempt{config_,
                        *start.identities,
                        {facts.uuid, facts.fold_case, job_.replay},
                        facts.server_id,
                        job_.sizes,
                        scheduler_,
                        status_,
                        queue,
                        reading.get_token(),
                        [&] { return database.new_table_reader(); },
                        [&] { return database.new_source_gate(); }};
  const Marker::NewWriter new_writer = [&](const std::stop_token& stop) { return database.new_row_writer(stop); };
  std::optional<Marker> marker;
  const bool has_marks = !checkpoint.marks.empty() || std::ranges::any_of(config_.rules, &RuleConfig::writes_back);
  if (job_.writes_back && has_marks) marker.emplace(attempt, checkpoint.marks, new_writer);
  Snapshot snapshot(attempt, std::move(*start.scans), progress.read(), checkpoint.skipped);
  std::vector<std::function<void()>> side_jobs;
  if (snapshot.is_scanning()) side_jobs.emplace_back([&] { snapshot.run(); });
  if (!turns_.empty()) {
    side_jobs.emplace_back([&] {
      Resender(attempt, *marker, [&] { return database.new_due_rows(); }, new_writer).run(turns_, job_.to.has_value());
    });
  }
  FinishLine finish(queue, side_jobs.size());

  Feeders feeders(attempt, reading);
  for (const auto& job : side_jobs) {
    feeders.start([&] {
      job();
      finish.job_is_done();
    });
  }
  feeders.start([&, partial = checkpoint.partial] {
    follow_log(attempt, *start.stream, partial, snapshot, stop_position_, finish);
  });
  Publisher(attempt, progress, committer_, start.gate.get(), marker ? &*marker : nullptr, shutdown_.wind_down)
      .run([&](const Vitals& vitals) { show_replay(progress, vitals); });
}

void Pipeline::show_replay(const Progress& progress, const Vitals& vitals) {
  if (!job_.replay || !vitals.time) return;
  const uint64_t left = stop_position_->distance(progress.read(), vitals.here, *vitals.time);
  replay_length_ = std::max(replay_length_, left);
  status_.update([&](StatusReport& report) { report.task = {"replaying", replay_length_ - left, replay_length_}; });
}

}  // namespace connector

#include "connector/pipeline/pipeline.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <ranges>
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

std::vector<binlog::TableName> captured_among(std::vector<binlog::TableName> tables, const Config& config,
                                              bool fold_case) {
  std::erase_if(tables, [&](const auto& table) { return !captures(config, table, fold_case); });
  return tables;
}

std::set<uint64_t> fingerprints_of(const Config& config) {
  std::set<uint64_t> fingerprints;
  for (const RuleConfig& rule : config.rules) fingerprints.insert(rule.fingerprint);
  return fingerprints;
}

bool runs_unchanged(const Config& config, const Checkpoint& checkpoint) {
  return std::ranges::equal(fingerprints_of(config), checkpoint.rule_starts | std::views::keys);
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
      store_fault(rebuff.as_fault());
      throw rebuff.as_fault();
    } catch (const base::Fault& fault) {
      binlog::throw_if_passing(fault);
      store_fault(fault);
      throw;
    }
  });
}

// Only a HeldFault is worth waiting for the sink, or worth turning a checkpoint of format 1 into one of format 2.
void Pipeline::store_fault(const base::Fault& fault) {
  const bool holds = dynamic_cast<const HeldFault*>(&fault) != nullptr;
  try {
    if (!committer_.is_settled() || !committer_.open()) return;
    Progress progress(*committer_.open());
    if (!holds && progress.checkpoint().rule_starts.empty()) return;
    progress.note_fault({scheduler_.wall(), fault.what(), fault.fix(), holds});
    committer_.commit({}, progress.seal());
  } catch (const base::Outage& outage) {
    if (holds) throw;
    spdlog::warn("the checkpoint will not have this fault: {}", outage.what());
  }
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
    find_place(start, committed);
    take_up_config(start, reading.get_token());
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

void Pipeline::find_place(Start& start, const std::optional<sinks::State>& committed) {
  Database& database = *start.database;
  if (committed) start.progress.emplace(*committed);
  const bool has_read_here = committed &&
                             start.progress->checkpoint().published.server_uuid() == database.facts().uuid &&
                             runs_unchanged(config_, start.progress->checkpoint());
  start.visible = database.list_tables();
  database.require_full_log(captured_among(start.visible, config_, database.facts().fold_case), has_read_here);
  if (config_.source.gate) start.gate = database.open_gate(shutdown_.abort);

  Progress& progress = committed ? *start.progress : start.progress.emplace(first_progress(start));
  const Checkpoint& checkpoint = progress.checkpoint();
  progress.fit(confirm_log(checkpoint, database.log()));
  if (!checkpoint.log.last && job_.writes_back)
    progress.set_landmark(database.log().landmark_before(checkpoint.published));
  if (job_.to && !stop_position_) stop_position_ = database.stop_position(*job_.to, checkpoint.published);
}

void Pipeline::take_up_config(Start& start, const std::stop_token& stop) {
  Database& database = *start.database;
  const bool fold_case = database.facts().fold_case;
  const Checkpoint& checkpoint = start.progress->checkpoint();
  if (has_snapshots(config_)) {
    // The stream will not tell of a table that was created before its start.
    wait_for_catalogue(start, checkpoint.published);
    start.visible = database.list_tables();
  }
  using enum ScanPlan::NewTables;
  start.scans.emplace(config_, start.identities.emplace(config_, checkpoint, fold_case), checkpoint, start.visible,
                      fold_case, ends_in_past() ? leave : scan_unless_created);
  const std::vector<binlog::TableName> captured = captured_among(start.visible, config_, fold_case);
  Aliases aliases = checkpoint.tables.aliases;
  aliases.track(config_);

  if (!has_streamed_) {
    const std::vector<binlog::TablePtr> definitions = database.definitions(captured);
    validate(start, definitions, aliases);
    if (const auto problems = scan_problems(*start.scans, definitions); !problems.empty())
      throw base::Fault(problems.front());
    database.inspect(definitions, {.scans = start.scans->next_task().has_value(), .writes_back = job_.writes_back});
  }
  start.aliases.emplace(std::move(aliases));
  watch_tables(start, captured, stop);
  start.progress->adopt(start.identities->records(), start.scans->records(), start.identities->marks());
}

// An exclusion may have a name from before the log that is still to be read, or from after it. That log is read ahead
// for its renames only where something has changed.
void Pipeline::validate(const Start& start, std::span<const binlog::TablePtr> definitions, Aliases& aliases) {
  const bool fold_case = start.database->facts().fold_case;
  const Checkpoint& checkpoint = start.progress->checkpoint();
  const std::vector<binlog::SchemaChange> at_resume = start.progress->schemas_at_resume();
  if (!aliases.empty() && (job_.replay || !runs_unchanged(config_, checkpoint) ||
                           !exclusions_fit(config_, definitions, aliases, fold_case)))
    aliases.trace(start.database->log().renames_since(checkpoint.resume), fold_case);
  validate_rules(config_, definitions, at_resume, aliases, fold_case);
  validated_at_ = scheduler_.wall();
}

void Pipeline::watch_tables(Start& start, std::span<const binlog::TableName> captured, const std::stop_token& stop) {
  const Database::Facts& facts = start.database->facts();
  const Checkpoint& checkpoint = start.progress->checkpoint();
  TableRecords stored = checkpoint.tables;
  if (checkpoint.rule_starts.empty()) {
    // Format 1 did not record them, and some may have been dropped since.
    for (const binlog::SchemaChange& known : start.progress->schemas_at_resume()) {
      if (changes_rule_for(config_, known.table, facts.fold_case) != nullptr) stored.filled.insert(known.table);
    }
  }
  const Cascades::ReadKeys read_keys = [this, &start](std::span<const binlog::TableName> tables) {
    if (start.stream) wait_for_catalogue(start, start.stream->current().after);
    return start.database->cascading_keys(tables);
  };
  using enum WatchOptions::Purpose;
  const WatchOptions options{config_, facts.fold_case, job_.is_tail ? tail : job_.replay ? replay : run};
  TableWatch& tables =
      start.tables.emplace(options, stored, *start.aliases, facts.logs_cascades ? nullptr : read_keys, stop);
  TableRecords records = tables.start(captured);

  binlog::EmptyBranches branches = checkpoint.empty_branches;
  const auto is_wanted = [&](const auto& table) { return tables.captures(table) || tables.watched().contains(table); };
  std::erase_if(branches, [&](const auto& branch) { return std::ranges::any_of(branch.second, is_wanted); });
  start.progress->adopt_tables(fingerprints_of(config_), std::move(records), std::move(branches));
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
  if (job_.ends_where_live_is) confirm_log(progress->checkpoint(), database.log());
  // An outage before the first commit does not move `now`.
  if (!first_position_) {
    first_position_ = database.log().locate(job_.from);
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
  // An event's scan also asks what the stream has announced of tables that the rule no longer names.
  std::vector<binlog::TableFilter> former;
  for (const ScanRecord& scan : progress.checkpoint().scans) {
    for (const Epoch& epoch : scan.epochs) former.push_back(epoch.tables);
  }
  const auto is_captured = [&tables = *start.tables, former, fold_case](const binlog::TableName& table) {
    return tables.captures(table) ||
           std::ranges::any_of(former, [&](const auto& filter) { return filter.matches(table, fold_case); });
  };
  binlog::StreamOptions options{
      .from = progress.start_reading(database.facts().uuid),
      .published = progress.checkpoint().published,
      .rows_after = first_needed(progress.checkpoint()),
      .captures = is_captured,
      .captures_in = [this, fold_case](std::string_view name) { return captures_in(config_, name, fold_case); },
      .watched = &start.tables->watched(),
      .empty_branches = progress.checkpoint().empty_branches,
      .known_schemas = progress.catalog_at_resume(),
      .later_schemas = progress.later_schemas(),
      // The dump describes the first start only.
      .dumped_schemas = read_dump_file(has_streamed_ ? "" : job_.schema_dump, fold_case),
      .spill_directory = spill_directory(config_)};
  const bool starts_now = first_position_ && std::holds_alternative<binlog::Now>(job_.from);
  options.is_behind = !has_streamed_ && !starts_now && !options.from.covers(database.log().locate(binlog::Now()));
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
                        *start.aliases,
                        {facts.uuid, facts.fold_case, job_.replay, validated_at_},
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
  FinishLine finish(queue);
  Snapshot snapshot(attempt, std::move(*start.scans), progress.read(), checkpoint.skipped, *start.tables, finish);
  LogFollower follower(attempt, checkpoint, *start.stream, *start.tables, snapshot);

  Feeders feeders(attempt, reading);
  if (snapshot.is_enabled()) feeders.start([&] { snapshot.run(); });
  if (!turns_.empty()) {
    finish.add_job();
    feeders.start([&] {
      Resender(attempt, *marker, [&] { return database.new_due_rows(); }, new_writer).run(turns_, job_.to.has_value());
      finish.job_is_done();
    });
  }
  feeders.start([&] { follower.run(stop_position_, finish); });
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

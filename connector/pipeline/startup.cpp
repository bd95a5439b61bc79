#include "connector/pipeline/startup.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <set>
#include <sstream>

#include "base/rebuff.h"
#include "binlog/schema/catalog.h"
#include "connector/rules/compile.h"
#include "connector/rules/validate.h"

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

// Format 1 knew only patterns, so a table that was granted since it scanned one is taken for scanned too.
void log_migrated_scans(const std::vector<ScanRecord>& scans) {
  std::set<std::string> tables;
  for (const ScanRecord& scan : scans) {
    for (const auto& [table, progress] : scan.tables) {
      if (progress.done) tables.insert(table.text());
    }
  }
  if (!tables.empty())
    spdlog::info("the checkpoint is of format 1, and these tables need no snapshot: {}", fmt::join(tables, ", "));
}

}  // namespace

void Startup::prepare(Start& start, const std::optional<sinks::State>& committed, const std::stop_token& stop) {
  is_first_start_ = !committed;
  find_place(start, committed);
  take_up_config(start, stop);
  open_stream(start);
}

Attempt Startup::attempt_of(Start& start, BatchQueue& queue, std::optional<ReplayFilter> replay,
                            std::stop_token stop) const {
  Database& database = *start.database;
  const Database::Facts& facts = database.facts();
  return {config_,
          *start.identities,
          *start.aliases,
          {facts.uuid, facts.fold_case, std::move(replay), validated_at_, start.known.get()},
          facts.server_id,
          job_.sizes,
          scheduler_,
          status_,
          queue,
          std::move(stop),
          [&database] { return database.new_table_reader(); },
          [&database] { return database.new_source_gate(); },
          job_.open_registry,
          start.known.get()};
}

void Startup::note_streaming() {
  unexplained_ = nullptr;
  has_unstored_renames_ = false;
  has_streamed_ = true;
  backfill_news_ = {};
}

void Startup::add_requests(std::span<const Request> requests) {
  std::ranges::copy(requests, std::back_inserter(backfill_news_.requests));
}

void Startup::add_failure(const BackfillFailed& failure) {
  backfill_news_.failures.push_back(failure);
  unexplained_ = nullptr;
}

void Startup::find_place(Start& start, const std::optional<sinks::State>& committed) {
  Database& database = *start.database;
  if (committed) start.progress.emplace(*committed);
  const bool has_read_here = committed &&
                             start.progress->checkpoint().published.server_uuid() == database.facts().uuid &&
                             runs_unchanged(config_, start.progress->checkpoint());
  start.visible = database.list_tables();
  database.require_full_log(captured_among(start.visible, config_, database.facts().fold_case), has_read_here);
  if (config_.source.gate) start.gate = database.open_gate(abort_);

  Progress& progress = committed ? *start.progress : start.progress.emplace(first_progress(start));
  const Checkpoint& checkpoint = progress.checkpoint();
  progress.fit(confirm_log(checkpoint, database.log()));
  if (!checkpoint.log.last && job_.writes_back)
    progress.set_landmark(database.log().landmark_before(checkpoint.published));
  if (job_.to && !stop_position_) stop_position_ = database.stop_position(*job_.to, checkpoint.published);
}

Progress Startup::first_progress(const Start& start) {
  Database& database = *start.database;
  std::optional<Progress> progress;
  if (job_.live) progress.emplace(*job_.live);
  if (job_.ends_where_live_is) confirm_log(progress->checkpoint(), database.log());
  if (!first_position_) {
    first_part_ = database.log().part_before(job_.from);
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
  if (first_part_) progress->count_as_published(*first_part_);
  if (!first_schemas_.empty()) progress->learn({{*first_position_, first_schemas_}});
  return std::move(*progress);
}

void Startup::take_up_config(Start& start, const std::stop_token& stop) {
  Database& database = *start.database;
  const bool fold_case = database.facts().fold_case;
  const Checkpoint& checkpoint = start.progress->checkpoint();
  if (has_snapshots(config_)) {
    // The stream will not tell of a table that was created before its start.
    wait_for_catalogue(start, checkpoint.published);
    start.visible = database.list_tables();
  }
  start.identities.emplace(config_, checkpoint, fold_case);
  take_up_backfills(start, stop);
  using enum ScanPlan::NewTables;
  start.scans.emplace(config_, *start.identities, checkpoint, start.visible, fold_case,
                      job_.ends_in_past() ? leave : scan_unless_created);
  if (!checkpoint.pattern_scans.empty()) log_migrated_scans(start.scans->records());
  const std::vector<binlog::TableName> captured = captured_among(start.visible, config_, fold_case);
  Aliases aliases = checkpoint.tables.aliases;
  aliases.track(config_);
  if (unexplained_) {
    explain(start, aliases);
  } else if (has_unstored_renames_) {
    look_ahead(start, aliases);
  }
  last_aliases_ = aliases;

  if (!has_streamed_) {
    const std::vector<binlog::TablePtr> definitions = database.definitions(captured);
    validate(start, definitions, aliases);
    if (const auto problems = scan_problems(*start.scans, definitions); !problems.empty())
      throw base::Fault(problems.front());
    database.inspect({&config_, std::make_shared<const Aliases>(aliases), fold_case}, definitions,
                     {.scans = start.scans->next_task().has_value(),
                      .writes_back = job_.writes_back,
                      .takes_over = is_first_start_ && job_.writes_back});
  }
  start.aliases.emplace(std::move(aliases));
  watch_tables(start, captured, stop);
  start.progress->adopt(start.identities->records(), start.scans->records(), start.identities->marks());
}

void Startup::take_up_backfills(Start& start, const std::stop_token& stop) {
  const Checkpoint& checkpoint = start.progress->checkpoint();
  if (!job_.open_mailbox) return start.progress->adopt_backfills({});
  // A run that ends at `now` might end before RequestWatch has looked, so it looks first.
  if (!has_streamed_ && job_.to && !job_.ends_in_past()) {
    const auto waiting = status_.blocked("the sink to tell which backfills are asked for", Status::Holds::stream);
    add_requests(RequestWatch(job_.open_mailbox, checkpoint).peek(stop));
  }
  start.progress->adopt_backfills(take_in(backfill_news_, checkpoint, config_, *start.identities, start.visible,
                                          start.database->facts().fold_case));
}

void Startup::explain(const Start& start, Aliases& aliases) {
  look_ahead(start, aliases);
  if (aliases == last_aliases_ && job_.writes_back && std::ranges::any_of(config_.rules, &RuleConfig::writes_back)) {
    try {
      // The writer has a rename before the source's log does.
      start.database->new_due_rows()->source_end();
      look_ahead(start, aliases);
    } catch (const base::Rebuff& rebuff) {
      spdlog::warn("cannot tell whether the writer has renamed a column: {}", rebuff.what());
    }
  }
  if (aliases == last_aliases_) {
    if (has_streamed_) std::rethrow_exception(unexplained_);
    // The catalogue may have shown a table whose DROP the checkpoint has passed. A second such fault is final.
    return wait_for_catalogue(start, start.database->log().locate(binlog::Now()));
  }
  unexplained_ = nullptr;
  has_unstored_renames_ = true;
}

void Startup::look_ahead(const Start& start, Aliases& aliases) const {
  const Checkpoint& checkpoint = start.progress->checkpoint();
  binlog::LogInspector& log = start.database->log();
  std::vector<binlog::Effect> effects = log.renames_since(checkpoint.resume);
  aliases.trace(effects, start.database->facts().fold_case);
  // The stream has followed what is published, and with it what was dropped.
  if (!checkpoint.resume.covers(checkpoint.published)) effects = log.renames_since(checkpoint.published);
  aliases.renames.look_ahead(effects);
}

// A rule may have a column's name from before the log that is still to be read, or from after it. That log is read
// ahead for its renames only where something has changed.
void Startup::validate(const Start& start, std::span<const binlog::TablePtr> definitions, Aliases& aliases) {
  const bool fold_case = start.database->facts().fold_case;
  const Checkpoint& checkpoint = start.progress->checkpoint();
  const std::vector<binlog::SchemaChange> at_resume = start.progress->schemas_at_resume();
  const auto naming = [&] { return Naming{&config_, std::make_shared<const Aliases>(aliases), fold_case}; };
  const bool may_hide_too_little = aliases.hides_anything() && (job_.replay || !runs_unchanged(config_, checkpoint) ||
                                                                !exclusions_fit(naming(), definitions));
  if (may_hide_too_little || have_lost_columns(definitions, at_resume)) look_ahead(start, aliases);
  last_aliases_ = aliases;
  validate_rules(naming(), definitions, at_resume);
  validated_at_ = scheduler_.wall();
}

void Startup::watch_tables(Start& start, std::span<const binlog::TableName> captured, const std::stop_token& stop) {
  const Database::Facts& facts = start.database->facts();
  const Checkpoint& checkpoint = start.progress->checkpoint();
  TableRecords stored = checkpoint.tables;
  if (checkpoint.rule_starts.empty()) {
    // Format 1 did not record the filled tables, and some may have been dropped since.
    for (const binlog::SchemaChange& known : start.progress->schemas_at_resume()) {
      if (changes_rule_for(config_, known.table, facts.fold_case) != nullptr) stored.filled.insert(known.table);
    }
  }
  const Cascades::ReadKeys read_keys = [this, &start](std::span<const binlog::TableName> tables) {
    if (start.stream) wait_for_catalogue(start, start.stream->current().after);
    const auto waiting =
        status_.blocked("the source to tell the foreign keys of captured tables", Status::Holds::stream);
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

void Startup::open_stream(Start& start) {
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
      .spill_directory = spill_directory(config_),
      .needs_declarations = needs_declarations(config_)};
  if (job_.traced) {
    options.published = database.log().locate(binlog::Now());
    options.captures = job_.traced;
    options.watched = nullptr;
  }
  const bool starts_now = first_position_ && std::holds_alternative<binlog::Now>(job_.from);
  options.is_behind = !has_streamed_ && !starts_now && !options.from.covers(database.log().locate(binlog::Now()));
  options.learn_schemas = !has_streamed_ && !(options.is_behind && job_.ends_in_past());
  if (options.learn_schemas) wait_for_catalogue(start, options.from);
  start.stream = database.follow(std::move(options));
  progress.learn(start.stream->current().schema_steps);
  if (!needs_declarations(config_)) return;
  start.known = std::make_unique<KnownTables>();
  start.known->learn(progress.catalog_at_resume());
}

// DDL that is logged but still committing does not show in the server's catalogue.
void Startup::wait_for_catalogue(const Start& start, const binlog::Position& position) {
  if (!start.gate) return;
  binlog::GateTarget target;
  target.add(position);
  wait_until_readable(*start.database->new_source_gate(), std::move(target), scheduler_, status_,
                      Status::Holds::stream);
}

}  // namespace connector

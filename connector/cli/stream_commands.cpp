#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>
#include <span>

#include "base/deadline.h"
#include "base/words.h"
#include "connector/cli/commands.h"
#include "connector/cli/progress_bar.h"
#include "connector/cli/service.h"
#include "connector/cli/stored_state.h"
#include "connector/monitor/retry.h"
#include "connector/pipeline/pipeline.h"
#include "connector/pipeline/server_database.h"
#include "connector/registry/http_registry.h"
#include "sinks/pipe_closed.h"

namespace connector {
namespace {

Job make_job(const Arguments& arguments, binlog::Point from) {
  Job job{.from = arguments.from.empty() ? std::move(from) : parse_point(arguments.from, "--from"),
          .schema_dump = arguments.schema};
  if (!arguments.to.empty()) job.to = parse_point(arguments.to, "--to");
  return job;
}

// A job with an end has failed if a signal cuts it short, or whoever started it would take it for done.
void require_end_if_any(const Job& job) {
  if (job.to) throw base::Fault("a signal has stopped the command before its end", "run it again");
}

void run_pipeline(const Config& config, const Job& job, Committer& committer, Status& status,
                  const base::Shutdown& shutdown) {
  Pipeline pipeline(config, job, connect_to_servers(config, status), committer, base::system_scheduler(), status,
                    shutdown);
  if (!pipeline.run()) require_end_if_any(job);
}

// Prints, and keeps no state.
void print_stream(Config config, const Job& job, const std::optional<sinks::State>& start,
                  const base::Shutdown& shutdown) {
  config.sink = {.name = config.name};
  if (!std::filesystem::exists(config.state_dir)) config.state_dir.clear();
  Status status;
  const ProgressBar bar(status);
  const auto printer = sinks::make_sink(config.sink);
  Committer committer(*printer, Committer::Keeping::in_memory, status);
  if (start) committer.begin_with(*start);
  try {
    run_pipeline(config, job, committer, status, shutdown);
  } catch (const sinks::PipeClosed&) {
    return;  // as after `| head`
  }
}

// For --only: leaves the rules whose messages can have the type.
void keep_rules_of_type(Config& config, const std::string& type) {
  std::vector<std::string> types;
  for (const RuleConfig& rule : config.rules) {
    if (!rule.is_changes()) types.push_back(rule.type.written);
  }
  const auto may_have_type = [&](const RuleConfig& rule) {
    return !rule.is_changes() && (!rule.type.columns.empty() || rule.type.written == type);
  };
  if (std::ranges::none_of(config.rules, may_have_type)) {
    throw base::ConfigError(fmt::format("--only: no [[event]] or [[outbox]] has the type {}", type),
                            types.empty() ? "[[changes]] have no type: leave --only out" : base::suggest(type, types));
  }
  // A rule that writes back stays, or the connector's own marks would pass for the application's writes.
  std::erase_if(config.rules, [&](const RuleConfig& rule) { return !may_have_type(rule) && !rule.writes_back(); });
}

// For --rule: returns the rule's index. Choosing an event removes every [[changes]], which would need the lease.
size_t choose_rule(Config& config, const std::string& label) {
  const size_t chosen = find_rule(config, label);
  if (config.rules[chosen].is_changes()) return chosen;
  const size_t earlier = std::ranges::count_if(std::span(config.rules).first(chosen), &RuleConfig::is_changes);
  std::erase_if(config.rules, std::mem_fn(&RuleConfig::is_changes));
  return chosen - earlier;
}

constexpr const char* kUnfinishedReplay =
    "a replay of [[changes]] into the live topics has not ended, so old rows can be the last word on their keys";

sinks::State with_replay_fault(const sinks::State& stored, const std::string& from) {
  Progress progress(stored);
  progress.note_fault({base::system_scheduler().wall(), kUnfinishedReplay,
                       fmt::format("run that replay again, from {} or earlier", from), true});
  return progress.seal();
}

sinks::State without_replay_fault(const sinks::State& stored) {
  Progress progress(stored);
  const std::optional<StoredFault>& fault = progress.checkpoint().last_fault;
  if (!fault || fault->cause != kUnfinishedReplay) return stored;
  progress.release_fault();
  return progress.seal();
}

binlog::Point point_of(const binlog::Position& position) {
  return position.gtids() != nullptr ? binlog::Point(*position.gtids()) : position.place();
}

}  // namespace

void tail(const Arguments& arguments, const base::Shutdown& shutdown) {
  Config config = tail_config(arguments.url, arguments.tables, arguments.format);
  Job job = make_job(arguments, binlog::Now());
  job.is_tail = true;
  print_stream(std::move(config), job, std::nullopt, shutdown);
}

void run(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const Job job = make_job(arguments, config.source.start);
  if (!arguments.dry_run) return serve(config, arguments.config, job, shutdown) ? void() : require_end_if_any(job);
  Status status;
  const auto sink = sinks::make_sink(config.sink);
  std::optional<sinks::State> stored;
  const auto peek = [&] { stored = sink->peek(base::Deadline(shutdown.wind_down).token()); };
  if (!outlast_outages(base::system_scheduler(), status, Status::Part::stream, shutdown.wind_down, peek))
    return require_end_if_any(job);
  print_stream(config, job, stored, shutdown);
}

void replay(const Arguments& arguments, const base::Shutdown& shutdown) {
  Config config = load_config(arguments.config);
  Job job = make_job(arguments, binlog::Now());
  job.open_registry = open_http_registry;
  job.replay = {.type = arguments.only, .key = arguments.key, .change = arguments.change};
  if (!arguments.table.empty()) job.replay->table = parse_table_argument(arguments.table);
  Aliases aliases;
  aliases.track(config);
  const bool needs_checkpoint = !job.to || ids_depend_on_checkpoint(config) || aliases.hides_anything();
  if (arguments.only) keep_rules_of_type(config, *arguments.only);
  if (arguments.rule) job.replay->rule = choose_rule(config, *arguments.rule);
  const bool has_changes = std::ranges::any_of(config.rules, &RuleConfig::is_changes);

  const sinks::Options live = config.sink;
  if (!arguments.sink.empty()) sinks::parse_url(arguments.sink, "--sink", config.sink);
  const auto live_sink = sinks::make_sink(live);
  std::optional<sinks::State> stored;
  try {
    stored = live_sink->peek(base::Deadline(shutdown.wind_down).token());
  } catch (const base::Outage& outage) {
    // Any other replay can go on, and lacks only the stored table definitions.
    if (needs_checkpoint || live.is_same_place(config.sink)) throw;
    // A broker that has this name's checkpoint is the live one, by an address that still works.
    const bool may_be_live = live.driver == config.sink.driver && live.driver->confirm_same_place != nullptr;
    if (has_changes && may_be_live && peek_state(config.sink, shutdown.wind_down)) throw;
    spdlog::warn("going on without the stored checkpoint: {}", outage.what());
  }
  // A file has one writer, and a change that is sent again must be followed by all later ones.
  const bool into_live =
      stored && (has_changes ? live.reaches_same_place(config.sink, base::Deadline(shutdown.wind_down).token())
                             : live.is_same_place(config.sink));
  // The `t` of a swapped table must be followed by its rows in the live topics. No other scan is repeated.
  for (RuleConfig& rule : config.rules) {
    if (!into_live || !rule.is_changes()) rule.snapshot.reset();
  }
  if (into_live && has_changes && job.to) {
    throw base::ConfigError(
        "--to: a replay of [[changes]] into the live topics must run to the stored offset, or an old row "
        "could be a key's last word",
        "leave --to out, or replay to another --sink");
  }
  const bool needs_lease = into_live && (has_changes || live.driver->has_one_writer);
  if (needs_lease) stored = take_lease(*live_sink, live, shutdown.wind_down);

  const bool rewinds = needs_lease && has_changes;
  if (rewinds) stored = without_replay_fault(stored.value());

  job.live = stored;
  const Checkpoint checkpoint = stored ? decode_state(*stored).checkpoint : Checkpoint();
  if (rewinds && !checkpoint.partial.empty()) {
    throw base::Fault("a large transaction is published in part, so old rows could be the last word on its keys",
                      "let `aftercommit run` finish it first");
  }
  if (!job.to) {
    job.to = stored ? point_of(checkpoint.published) : binlog::Now();
    job.ends_where_live_is = stored.has_value();
  }
  Status status;
  const ProgressBar bar(status);
  const auto other_sink = needs_lease ? nullptr : sinks::make_sink(config.sink);
  Committer committer(needs_lease ? *live_sink : *other_sink,
                      needs_lease ? Committer::Keeping::beside_sink : Committer::Keeping::in_memory, status);
  if (rewinds) committer.store_before_sending(with_replay_fault(*stored, arguments.from));
  run_pipeline(config, job, committer, status, shutdown);
  if (rewinds) live_sink->store(*stored, base::Deadline(shutdown.abort).token(), {});

  const StatusReport report = status.report();
  spdlog::info("replayed {}, up to {}", base::counted(report.total_messages(), "message"), report.published);
}

}  // namespace connector

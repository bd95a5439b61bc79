#include "connector/pipeline/pipeline.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

#include "binlog/schema/information_schema.h"
#include "binlog/search/locate.h"
#include "binlog/stream/preflight.h"
#include "connector/monitor/retry.h"
#include "connector/pipeline/log_follower.h"
#include "connector/pipeline/publisher.h"
#include "connector/writeback/inspection.h"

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

void raise_first(const std::vector<base::Fault>& problems) {
  if (!problems.empty()) throw base::Fault(problems.front());
}

// A thread that fills the handoff. A failure of its own closes that; the end of the object requests `reading` to stop.
template <typename Work>
std::jthread feed(BatchQueue& handoff, std::stop_source reading, Work work) {
  return std::jthread([&handoff, reading, work](const std::stop_token& unwanted) {
    const std::stop_callback interrupt(unwanted, [&] { reading.request_stop(); });
    try {
      work();
    } catch (...) {
      handoff.close(std::current_exception());
    }
  });
}

}  // namespace

// All that lasts as long as one connection to the source.
struct Pipeline::Attempt {
  Attempt(const Config& config, const Job& job, Status& status, const base::Shutdown& shutdown)
      : wind_down(shutdown.wind_down, [this] { reading.request_stop(); }),
        source(config.source.endpoint, reading.get_token()),
        fold_case(source.settings().fold_case()),
        source_rows(source, status, source.stop()),
        rules(config, {source.settings().uuid(), fold_case, source.stop(), job.replay, &source_rows}) {
    if (config.source.gate) gate.emplace(source, config.source.readers, writers, shutdown.abort);
  }

  std::stop_source reading;
  std::stop_callback<std::function<void()>> wind_down;
  binlog::Source source;
  bool fold_case;
  SourceRows source_rows;
  RuleSet rules;
  binlog::LastCommitByThread writers;
  std::optional<binlog::ServerGate> gate;
  std::optional<ScanPlan> scans;
  std::optional<binlog::Stream> stream;
};

Pipeline::Pipeline(const Config& config, Job job, Committer& store, Status& status, base::Shutdown shutdown)
    : config_(config), job_(std::move(job)), store_(store), status_(status), shutdown_(std::move(shutdown)) {
  // A run that ends in the past must not send what is due today.
  if (job_.writes_back && (!job_.to || std::holds_alternative<binlog::Now>(*job_.to))) turns_ = resend_turns(config);
}

void Pipeline::run() {
  std::filesystem::create_directories(spill_directory(config_));
  outlast_outages(status_, Status::Part::stream, shutdown_.wind_down, [&] {
    for (;;) {
      try {
        return attempt();
      } catch (const Refused& refused) {
        // Going over the batch again publishes what comes before that message.
        if (!refusals_.emplace(refused.id, refused).second) throw;
      }
    }
  });
}

void Pipeline::attempt() {
  store_.open();
  status_.update([](StatusReport& figures) {
    if (figures.role == StatusReport::Role::standby) figures.role = StatusReport::Role::starting;
  });
  Attempt attempt(config_, job_, status_, shutdown_);
  for (const auto& [id, fault] : refusals_) attempt.rules.refuse(id, fault);
  inspect(attempt);
  open_stream(attempt);
  stream(attempt);
}

void Pipeline::inspect(Attempt& attempt) {
  binlog::Source& source = attempt.source;
  require_supported(source);
  std::vector<binlog::TableName> tables = list_tables(source.session());
  std::erase_if(tables, [&](const binlog::TableName& table) { return !attempt.rules.captures(table); });
  raise_first(source_problems(source, tables));
  std::vector<std::string> warnings;
  if (attempt.gate) raise_first(attempt.gate->problems(warnings));

  if (!store_.has_ledger()) start_ledger(source);
  const Checkpoint& start = store_.ledger().checkpoint();
  require_reachable(source, start.published);
  if (job_.to && !limit_) limit_.emplace(source, *job_.to, start.published);
  attempt.scans.emplace(config_, start.scans, tables, attempt.fold_case);
  if (has_streamed_) return;

  const std::vector<binlog::TablePtr> definitions = read_tables(source.session(), tables);
  attempt.rules.validate(definitions, store_.ledger().schemas_at_resume());
  raise_first(scan_problems(*attempt.scans, definitions));
  try {
    if (job_.writes_back) raise_first(writeback_problems(config_, definitions, attempt.fold_case, source.stop()));
  } catch (const base::Outage& outage) {
    warnings.push_back(fmt::format("marks and resends will wait for a server that is away: {}", outage.what()));
  }
  std::ranges::move(source_warnings(source, tables), std::back_inserter(warnings));
  for (const std::string& warning : warnings) spdlog::warn("{}", warning);
}

void Pipeline::start_ledger(binlog::Source& source) {
  if (job_.ends_at_earlier) require_reachable(source, job_.earlier->checkpoint().published);
  const binlog::Position start = locate(source, job_.from);
  StoredState ledger = job_.earlier.value_or(StoredState(start));
  ledger.move_to(start);
  store_.begin(std::move(ledger));
  starts_now_ = std::holds_alternative<binlog::Now>(job_.from);
}

void Pipeline::open_stream(Attempt& attempt) {
  binlog::Source& source = attempt.source;
  const Checkpoint start = store_.ledger().checkpoint();
  binlog::Position from = start.resume;
  if (from.gtids() != nullptr) from = {source.settings().uuid(), *start.resume.gtids()};
  binlog::Stream& stream = attempt.stream.emplace(
      source, binlog::StreamOptions{
                  .from = from,
                  .done = start.published,
                  .captures = [&attempt](const binlog::TableName& table) { return attempt.rules.captures(table); },
                  .captures_in = [&attempt](std::string_view database) { return attempt.rules.captures_in(database); },
                  .known_schemas = store_.ledger().schemas_at_resume(),
                  // The dump describes the first start only.
                  .dumped_schemas = read_dump_file(has_streamed_ ? "" : job_.schema_dump, attempt.fold_case),
                  .spill_directory = spill_directory(config_)});

  if (!has_streamed_ && (starts_now_ || from.covers(locate(source, binlog::Now())))) {
    if (attempt.gate) {
      // DDL that is logged but still committing would not show in the server's catalogue.
      binlog::ServerGate gate(source, {}, attempt.writers, source.stop());
      binlog::GateTarget claim;
      claim.add(from);
      wait_until_readable(gate, std::move(claim), status_);
    }
    stream.definitions().learn(from);
  }
  store_.store(start, stream.definitions().take_steps());
  has_streamed_ = true;
  status_.update([&](StatusReport& figures) {
    figures.role = StatusReport::Role::active;
    figures.waits.clear();
    figures.published = start.published.text();
    figures.resume = start.resume.text();
    figures.retention = source.settings().log_retention();
  });
  spdlog::info("streaming from {} on {}", start.published.text(), source.endpoint().label());
}

void Pipeline::stream(Attempt& attempt) {
  binlog::Stream& stream = *attempt.stream;
  const Checkpoint start = store_.ledger().checkpoint();
  BatchQueue handoff({stream.position(), stream.here(), start.partial, attempt.scans->records()}, status_);
  std::optional<Marker> marker;
  if (job_.writes_back) marker.emplace(config_, attempt.fold_case, start.marks, status_);

  std::atomic<bool> resending = !turns_.empty();
  const std::jthread resender = feed(handoff, attempt.reading, [&] {
    if (!resending) return;
    Resender(config_, attempt.source, refusals_, handoff, *marker, status_, attempt.source.stop())
        .run(turns_, limit_.has_value());
    resending = false;
  });
  const std::jthread reader = feed(handoff, attempt.reading, [&] {
    Snapshot backfill(config_, std::move(*attempt.scans), attempt.source, stream, attempt.rules, handoff, status_);
    LogFollower(attempt.source, stream, attempt.rules, attempt.source_rows, attempt.writers, handoff, start)
        .run(limit_, backfill, resending);
    handoff.close(nullptr);
  });
  Publisher(config_.source, attempt.gate ? &*attempt.gate : nullptr, marker ? &*marker : nullptr, store_, status_,
            shutdown_)
      .run(handoff, [this](const Progress& progress) { show_progress(progress); });
  handoff.rethrow_failure();
}

void Pipeline::show_progress(const Progress& progress) {
  if (!job_.replay || !progress.time) return;
  const uint64_t left = limit_->distance(progress.read, progress.here, *progress.time);
  replay_length_ = std::max(replay_length_, left);
  status_.update([&](StatusReport& figures) { figures.task = {"replaying", replay_length_ - left, replay_length_}; });
}

}  // namespace connector

#include "connector/pipeline/pipeline.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/rebuff.h"
#include "connector/monitor/retry.h"
#include "connector/pipeline/log_follower.h"
#include "connector/pipeline/publisher.h"
#include "connector/state/summary.h"

namespace connector {
namespace {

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
      shutdown_(std::move(shutdown)),
      startup_(config, job_, scheduler, status, shutdown_.abort) {
  committer.obey(shutdown_);
  if (job_.writes_back && !job_.ends_in_past()) turns_ = resend_turns(config);
}

bool Pipeline::run() {
  std::error_code reported_by_preflight;
  std::filesystem::create_directories(config_.state_dir, reported_by_preflight);
  const base::Worker watchdog(scheduler_, [&](const std::stop_token& stop) {
    while (scheduler_.pause(stop, std::chrono::seconds(1))) status_.tick();
  });
  return outlast_outages(scheduler_, status_, Status::Part::stream, shutdown_.wind_down, [&] {
    try {
      attempt_through_news();
    } catch (const base::Rebuff& rebuff) {
      if (job_.has_streamed || startup_.has_streamed()) throw;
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

// Whatever changes the plan of scans or the names of columns is taken in by a new attempt.
void Pipeline::attempt_through_news() {
  for (;;) {
    try {
      return attempt();
    } catch (const NewRequests& news) {
      startup_.add_requests(news.requests);
    } catch (const BackfillFailed& failure) {
      if (!suspects_rename(failure.why)) startup_.add_failure(failure);
    } catch (const base::Fault& fault) {
      if (!suspects_rename(fault)) throw;
    }
  }
}

// The writer, the source's tables and the config can each have a name that the stream has yet to reach.
bool Pipeline::suspects_rename(const base::Fault& fault) {
  if (!fault.lacks_column || startup_.is_explaining()) return false;
  startup_.suspect_rename(std::current_exception());
  return true;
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
    startup_.prepare(start, committed, reading.get_token());
  }
  const Checkpoint& checkpoint = start.progress->checkpoint();
  committer_.commit({}, start.progress->seal());
  startup_.note_streaming();
  status_.update([&](StatusReport& report) {
    report.published = checkpoint.published.text();
    report.resume = checkpoint.resume.text();
    report.stored = summarise(checkpoint);
    report.task = {};
    report.retention = start.database->facts().log_retention;
  });
  status_.streaming();
  spdlog::info("streaming from {} on {}", checkpoint.published.text(), start.database->facts().label);
  stream(start, reading);
}

void Pipeline::stream(Start& start, const std::stop_source& reading) {
  Database& database = *start.database;
  Progress& progress = *start.progress;
  const Checkpoint& checkpoint = progress.checkpoint();
  BatchQueue queue(scheduler_, job_.sizes, status_, start.stream->current().here);
  const Attempt attempt = startup_.attempt_of(start, queue, job_.replay, reading.get_token());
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
  if (job_.open_mailbox && !job_.ends_in_past()) {
    const auto watch = std::make_shared<RequestWatch>(job_.open_mailbox, checkpoint);
    feeders.start([&, watch] { watch->run(scheduler_, attempt.stop); });
  }
  feeders.start([&] { follower.run(startup_.stop_position(), finish); });
  Publisher(attempt, progress, committer_, start.gate.get(), marker ? &*marker : nullptr, shutdown_.wind_down)
      .run([&](const Vitals& vitals) { show_replay(progress, vitals); });
}

void Pipeline::show_replay(const Progress& progress, const Vitals& vitals) {
  if (!job_.replay || !vitals.time) return;
  const uint64_t left = startup_.stop_position()->distance(progress.read(), vitals.here, *vitals.time);
  replay_length_ = std::max(replay_length_, left);
  status_.update([&](StatusReport& report) { report.task = {"replaying", replay_length_ - left, replay_length_}; });
}

}  // namespace connector

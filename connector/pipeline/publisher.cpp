#include "connector/pipeline/publisher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/interrupt.h"
#include "connector/pipeline/admission.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

// The checkpoint must keep up with quiet stretches of the log too, or they could be purged from under it.
constexpr auto kQuietInterval = 10s;
constexpr auto kTick = 1s;

// Nothing flows while Kafka commits, so in a backlog one commit covers many batches. A backlog lasts while each batch
// is large, and comes within this pause.
constexpr auto kBacklogPause = 25ms;
// A far broker is slow to commit, so there a commit covers more.
constexpr base::Time::duration kShortestStaging = 500ms;
constexpr base::Time::duration kLongestStaging = 1500ms;
constexpr int kStagingPerCommit = 30;

Marks marks_of(const Output& output) {
  Marks marks;
  if (output.mark_bytes() == 0) return marks;
  std::vector<std::string_view> cells;
  for (const Outcome& outcome : output.outcomes) {
    if (outcome.rule->config->writes_back()) add_marks(outcome, output.row_of(outcome, cells), marks);
  }
  return marks;
}

Progress::Impact impact_of(const Entry& entry) {
  const auto opens_scan = [](const ScanUpdate& update) { return update.progress && !update.progress->done; };
  if (entry.outcomes > 0 || (entry.extras && std::ranges::any_of(entry.extras->scan_updates, opens_scan)))
    return Progress::Impact::messages;
  return entry.changes_tables ? Progress::Impact::tables : Progress::Impact::none;
}

// How many entries there are up to the last that changes tables.
size_t end_of_changes(const PendingBatch& batch) {
  return batch.entries.rend() -
         std::ranges::find_if(batch.entries.rbegin(), batch.entries.rend(), &Entry::changes_tables);
}

}  // namespace

Publisher::Publisher(const Attempt& attempt, Progress& progress, Committer& committer, binlog::Gate* gate,
                     Marker* marker, std::stop_token wind_down)
    : attempt_(attempt),
      progress_(progress),
      committer_(committer),
      gate_(gate),
      marker_(marker),
      wind_down_(std::move(wind_down)),
      metrics_(attempt),
      stored_at_(now()),
      ungated_changes_(progress.read()) {}

void Publisher::run(const std::function<void(const Vitals&)>& committed) {
  PendingBatch batch;
  std::exception_ptr failure;
  for (bool more = true; more;) {
    if (marker_ != nullptr) wait_for_marker();
    more = take(batch);
    if (!more) failure = attempt_.queue.failure();
    committer_.verify_lease();
    metrics_.taken(batch);
    if (const std::exception_ptr fault = admit(attempt_, committer_, progress_, batch)) {
      failure = fault;
      more = false;
    }
    if (gate_ != nullptr) pass_gate(batch);
    if (!batch.output.messages.empty()) base::pass_step("gated");
    if (gives_up_on_routes() && !batch.output.messages.empty()) send_routable(attempt_, committer_, progress_, batch);

    Marks marks = marker_ != nullptr ? marks_of(batch.output) : Marks();
    count_as_published(batch, marks);
    metrics_.sending(batch);
    publish(batch, !marks.empty(), more);
    if (committer_.has_staged()) continue;
    if (marker_ != nullptr) marker_->add(batch.number, marks);
    metrics_.reached(batch.vitals, progress_);
    metrics_.committed(progress_.checkpoint());
    committed(batch.vitals);
  }
  if (marker_ != nullptr) finish_marks(failure == nullptr);
  if (failure) std::rethrow_exception(failure);
}

bool Publisher::gives_up_on_routes() const {
  const sinks::Options& sink = attempt_.config.sink;
  return sink.unroutable_after && sink.driver->routes_by_exchange && committer_.keeps_in_sink();
}

bool Publisher::take(PendingBatch& batch) {
  if (committer_.has_staged()) return attempt_.queue.take(batch, attempt_.sizes.backlog_bytes, now() + kBacklogPause);
  return attempt_.queue.take(batch, 1, std::min(now() + kTick, stored_at_ + kQuietInterval));
}

binlog::GateTarget Publisher::target_of(const PendingBatch& batch) {
  binlog::GateTarget target;
  bool has_selected_rows = false;
  for (const Entry& entry : batch.entries) {
    if (entry.outcomes == 0) continue;
    has_selected_rows |= entry.kind == Entry::Kind::selection;
    if (entry.kind != Entry::Kind::selection) target.add(entry.commit, attempt_.source_id);
  }
  const SourceConfig& source = attempt_.config.source;
  const bool read_elsewhere = !source.readers.empty() || source.writer;
  if (!read_elsewhere) return target;
  if (const size_t end = end_of_changes(batch); end > 0)
    ungated_changes_ = batch.position_before(end, progress_.read());
  if (has_selected_rows && ungated_changes_) {
    target.add(*ungated_changes_);
    ungated_changes_.reset();
  }
  return target;
}

void Publisher::pass_gate(const PendingBatch& batch) {
  const auto& timeout = attempt_.config.source.gate_timeout;
  const base::Time give_up = timeout ? now() + *timeout : base::Time::max();
  gate_->open(target_of(batch));
  // What is staged is readable, and its open transaction holds up the topic's consumers.
  if (committer_.has_staged() && gate_->wait(now() + kBacklogPause)) {
    commit({});
    metrics_.committed(progress_.checkpoint());
    metrics_.taken(batch);
  }
  for (;;) {
    const auto hold = gate_->wait(std::min(now() + kTick, give_up));
    attempt_.status.update([&](StatusReport& report) {
      gate_->take_times(
          [&](const std::string& server, auto time) { report.gate_seconds[server] += base::in_seconds(time); });
    });
    if (!hold) return;
    if (now() >= give_up) {
      spdlog::warn("gate_timeout has passed, so messages leave before they are readable on {}, until it catches up: {}",
                   hold->server, hold->reason);
      gate_->excuse_holder();
      continue;
    }
    keep_waiting(fmt::format("{} to make messages readable: {}", hold->server, hold->reason));
  }
}

void Publisher::count_as_published(PendingBatch& batch, const Marks& marks) {
  if (batch.has_dead_letters) record_dead_letters(batch, progress_);
  for (Entry& entry : batch.entries) {
    if (entry.kind == Entry::Kind::transaction)
      progress_.pass_transaction(entry.commit, std::move(entry.oldest_prepare), impact_of(entry));
    if (entry.kind == Entry::Kind::selection) progress_.pass_selection();
    if (entry.kind == Entry::Kind::part) progress_.pass_part(entry.commit, entry.extras->done);
    if (entry.kind == Entry::Kind::gap) progress_.pass_to(entry.commit.start);
    if (!entry.extras) continue;
    progress_.learn(std::move(entry.extras->schema_steps));
    for (const ScanUpdate& update : entry.extras->scan_updates) progress_.update_scan(update);
    progress_.update_tables(entry.extras->table_update);
    progress_.pass_branches(entry.extras->decided_branch, std::move(entry.extras->prepared_branch));
  }
  progress_.advance();
  if (marker_ == nullptr) return;
  Marks pending = marker_->pending();
  for (const MarkGroup& group : marks.groups()) pending.add(group);
  progress_.set_marks(std::move(pending));
}

void Publisher::publish(PendingBatch& batch, bool has_marks, bool more) {
  sinks::Batch& messages = batch.output.messages;
  if (!committer_.has_staged()) staging_since_ = now();
  const size_t bytes = batch.output.bytes();
  const auto staging = std::clamp(kStagingPerCommit * commit_time_, kShortestStaging, kLongestStaging);
  const bool is_backlog = more && !batch.flush_now && !has_marks && bytes >= attempt_.sizes.backlog_bytes &&
                          bytes <= 2 * attempt_.sizes.batch_bytes && now() - staging_since_ < staging;
  if (is_backlog && committer_.stage(messages)) return;
  if (!messages.empty() || committer_.has_staged() || progress_.has_unsealed_work()) return commit(messages);
  if (more && now() - stored_at_ < kQuietInterval) return;
  if (progress_.is_unsealed()) commit(messages);
  stored_at_ = now();
}

void Publisher::commit(const sinks::Batch& messages) {
  const base::Time began = now();
  committer_.commit(messages, progress_.seal());
  stored_at_ = now();
  commit_time_ = stored_at_ - began;
}

void Publisher::wait_for_marker() {
  while (!marker_->wait_for_room(now() + kTick)) keep_waiting_for_marks();
}

// Marks that are not made now stay in the checkpoint.
void Publisher::finish_marks(bool is_over) {
  while (!marker_->wait_until_done(now() + kTick) && is_over) keep_waiting_for_marks();
  progress_.set_marks(marker_->pending());
  if (progress_.is_unsealed()) commit({});
}

void Publisher::keep_waiting_for_marks() {
  keep_waiting(fmt::format("{} to mark the rows that were sent", writer_endpoint(attempt_.config.source).label()));
}

void Publisher::keep_waiting(const std::string& reason) {
  if (wind_down_.stop_requested()) throw base::Stopped();
  committer_.verify_lease();
  attempt_.status.waiting(Status::Part::stream, reason);
}

}  // namespace connector

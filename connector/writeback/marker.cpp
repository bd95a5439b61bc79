#include "connector/writeback/marker.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "base/interrupt.h"
#include "binlog/client/session.h"
#include "connector/monitor/retry.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

// Rows that stay locked are tried less and less often.
constexpr std::chrono::milliseconds kFirstRetry = 50ms;
constexpr std::chrono::milliseconds kLongestRetry = 1s;

// For a group that any of several twins may have sent.
bool may_have_sent(const RuleConfig& rule, const MarkGroup& group) {
  if (rule.identity != group.rule) return false;
  if (group.resent) return !rule.resends.empty();
  const std::optional<MarkSent>& mark = rule.mark_sent;
  return mark && !mark->remove && group.expected.size() == (mark->from.empty() ? mark->set.size() : 0);
}

// Each list has the literals of one key after another.
std::vector<std::string> union_of(std::span<const std::string> some, std::span<const std::string> others,
                                  size_t key_columns) {
  std::set<std::vector<std::string>> keys;
  for (std::span<const std::string> list : {some, others}) {
    for (; !list.empty(); list = list.subspan(key_columns)) {
      const auto key = list.first(key_columns);
      keys.emplace(key.begin(), key.end());
    }
  }
  std::vector<std::string> literals;
  for (const std::vector<std::string>& key : keys) literals.insert(literals.end(), key.begin(), key.end());
  return literals;
}

}  // namespace

Marker::Marker(const Attempt& attempt, Marks stored, NewWriter new_writer)
    : attempt_(attempt),
      new_writer_(std::move(new_writer)),
      changed_(attempt.scheduler.make_condition()),
      fresh_(std::move(stored)),
      worker_(attempt.scheduler, [this](const std::stop_token& stop) {
        try {
          outlast_outages(attempt_.scheduler, attempt_.status, Status::Part::marks, stop, [&] { run(stop); });
        } catch (...) {
          const std::scoped_lock lock(mutex_);
          failure_ = std::current_exception();
          changed_->notify_all();
        }
      }) {}

void Marker::add(uint64_t batch, Marks& marks) {
  const std::scoped_lock lock(mutex_);
  last_added_ = batch;
  fresh_.take_from(marks);
  if (fresh_.empty() && in_work_.empty()) last_tried_ = batch;
  changed_->notify_all();
}

Marks Marker::pending() const {
  const std::scoped_lock lock(mutex_);
  Marks all = locked_;
  for (Marks later : {in_work_, fresh_}) all.take_from(later);
  return all;
}

bool Marker::wait_for_room(base::Time deadline) {
  return wait({}, deadline, [&] { return pending_bytes() < attempt_.sizes.pending_mark_bytes; });
}

bool Marker::wait_until_tried(uint64_t batch, const std::stop_token& stop) {
  return wait(stop, base::Time::max(), [&] { return last_tried_ >= batch; });
}

bool Marker::wait_until_done(base::Time deadline) {
  return wait({}, deadline, [&] { return pending_bytes() == 0; });
}

bool Marker::wait(const std::stop_token& stop, base::Time deadline, const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  const bool is_over = changed_->wait_until(lock, stop, deadline, [&] { return failure_ || ready(); });
  if (failure_) std::rethrow_exception(failure_);
  return is_over;
}

void Marker::run(const std::stop_token& stop) {
  const std::unique_ptr<RowWriter> writer = new_writer_(stop);
  base::Scheduler& scheduler = attempt_.scheduler;
  auto delay = kFirstRetry;
  base::Time retry_at = scheduler.now();
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_->wait_until(lock, stop, locked_.empty() ? base::Time::max() : retry_at,
                         [&] { return !fresh_.empty() || !in_work_.empty(); });
    if (stop.stop_requested()) return;
    const bool had_locked = !locked_.empty();
    const size_t retried = scheduler.now() >= retry_at ? locked_.rows() : 0;
    if (retried > 0) in_work_.take_from(locked_);
    in_work_.take_from(fresh_);
    const uint64_t batch = last_added_;
    lock.unlock();

    Marks left = make(in_work_, *writer);
    base::pass_step("marked");
    attempt_.status.flowing(Status::Part::marks);
    if (retried > 0 || !had_locked) {
      delay = retried > 0 && left.rows() >= retried ? std::min(2 * delay, kLongestRetry) : kFirstRetry;
      retry_at = scheduler.now() + delay;
    }

    lock.lock();
    in_work_ = {};
    locked_.take_from(left);
    last_tried_ = fresh_.empty() ? last_added_ : batch;
    changed_->notify_all();
  }
}

Marks Marker::make(const Marks& marks, RowWriter& writer) const {
  const auto waiting = attempt_.status.blocked("the writer to mark the rows that were sent", Status::Holds::aside);
  Marks locked;
  for (const MarkGroup& group : marks.groups()) make(group, writer, locked);
  return locked;
}

void Marker::make(MarkGroup group, RowWriter& writer, Marks& locked) const {
  const std::vector<RuleConfig>& rules = attempt_.config.rules;
  std::optional<std::vector<std::string>> left;
  for (size_t index = 0; index < rules.size(); ++index) {
    const RuleConfig& rule = rules[index];
    const bool is_its = group.ambiguous ? may_have_sent(rule, group) : attempt_.identities.key(index) == group.rule;
    if (!is_its || !rule.writes_back() || !rule.tables.matches(group.table, attempt_.rendering.fold_case)) continue;
    try {
      std::vector<std::string> keys = writer.mark(attempt_.naming(), rule, group);
      left = left ? union_of(*left, keys, group.key_columns.size()) : std::move(keys);
    } catch (const base::Fault& fault) {
      binlog::throw_if_passing(fault);
      throw fault.reworded(fmt::format("{}: cannot mark rows of {}: {}", rule.origin, group.table.text(), fault.what()),
                           fault.fix());
    }
  }
  if (!left) {
    spdlog::warn("{} sent rows of {} stay unmarked: {}", group.rows(), group.table.text(),
                 group.ambiguous ? "several rules may have sent them" : "their rule is gone");
  } else if (!left->empty()) {
    group.keys = std::move(*left);
    locked.add(std::move(group));
  }
}

void add_marks(const Outcome& outcome, const binlog::Row& row, Marks& marks) {
  const BoundRule& rule = *outcome.rule;
  // A dead letter uses up a try too, so that `give_up` comes to a row that can never be sent.
  if (outcome.resend != nullptr) {
    marks.add(rule.key, row, true, rule.counters.at(outcome.resend - rule.config->resends.data()));
  }
  if (outcome.kind == Outcome::Kind::sent && rule.config->mark_sent && outcome.row_remains) {
    marks.add(rule.key, row, false, rule.unchanged_for_mark);
  }
}

}  // namespace connector

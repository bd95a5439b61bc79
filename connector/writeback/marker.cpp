#include "connector/writeback/marker.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "connector/monitor/retry.h"
#include "connector/writeback/statements.h"

namespace connector {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostPendingBytes = size_t{128} << 10;
constexpr auto kLockedRowRetry = 100ms;

}  // namespace

Marker::Marker(const Config& config, bool fold_case, const Marks& stored, Status& status)
    : config_(config), fold_case_(fold_case), status_(status) {
  if (!stored.empty()) next_ = Job{0, stored};
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      outlast_outages(status_, Status::Part::marks, stop, [&] { run(stop); });
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  });
}

void Marker::add(uint64_t parcel, Marks& marks) {
  const std::scoped_lock lock(mutex_);
  last_parcel_ = parcel;
  if (!marks.empty()) (next_ ? *next_ : next_.emplace(Job{parcel})).marks.take_from(marks);
  changed_.notify_all();
}

Marks Marker::pending() const {
  const std::scoped_lock lock(mutex_);
  Marks all = current_ ? current_->marks : Marks();
  if (Marks later = next_ ? next_->marks : Marks(); !later.empty()) all.take_from(later);
  return all;
}

bool Marker::wait_for_room(Deadline deadline) {
  std::unique_lock lock(mutex_);
  const bool room = changed_.wait_until(lock, deadline, [&] {
    return failure_ ||
           (current_ ? current_->marks.bytes() : 0) + (next_ ? next_->marks.bytes() : 0) < kMostPendingBytes;
  });
  if (failure_) std::rethrow_exception(failure_);
  return room;
}

bool Marker::wait_until_settled(uint64_t parcel, Deadline deadline) {
  std::unique_lock lock(mutex_);
  const auto is_later = [&](const std::optional<Job>& job) { return !job || job->parcel > parcel; };
  const bool settled = changed_.wait_until(
      lock, deadline, [&] { return failure_ || (last_parcel_ >= parcel && is_later(current_) && is_later(next_)); });
  if (failure_) std::rethrow_exception(failure_);
  return settled;
}

void Marker::run(const std::stop_token& stop) {
  std::optional<Writer> writer;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return current_ || next_; })) {
    if (next_) {
      (current_ ? *current_ : current_.emplace(Job{next_->parcel})).marks.take_from(next_->marks);
      next_.reset();
    }
    lock.unlock();
    if (!writer) writer.emplace(config_, stop);
    Marks locked = make(current_->marks, *writer);
    status_.flowing(Status::Part::marks);
    lock.lock();
    current_->marks = std::move(locked);
    if (current_->marks.empty()) current_.reset();
    changed_.notify_all();
    if (current_) changed_.wait_for(lock, stop, kLockedRowRetry, [] { return false; });
  }
}

Marks Marker::make(const Marks& marks, Writer& writer) const {
  Marks locked;
  for (MarkGroup group : marks.groups()) {
    const auto rule = std::ranges::find_if(config_.rules, [&](const RuleConfig& each) {
      return each.identity == group.rule && each.writes_back() && each.tables.matches(group.table, fold_case_);
    });
    const binlog::TablePtr table = rule == config_.rules.end() ? nullptr : writer.table(group.table);
    if (!table) {
      spdlog::warn("{} sent rows of {} stay unmarked: their rule or their table is gone", group.rows(),
                   group.table.text());
      continue;
    }
    const auto statement = mark_statement(*rule, *table, group);
    if (!statement) continue;
    try {
      group.keys = writer.change(group.table, group.key_columns, group.keys, *statement);
    } catch (const base::Fault& fault) {
      throw base::Fault(fmt::format("{}: cannot mark rows of {}: {}", rule->origin, group.table.text(), fault.what()),
                        fault.fix());
    }
    if (!group.keys.empty()) locked.add(std::move(group));
  }
  return locked;
}

}  // namespace connector

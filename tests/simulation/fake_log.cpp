#include "tests/simulation/fake_log.h"

#include <algorithm>
#include <span>

namespace simulation {

// Only `now` and times are ever asked for. With GTIDs, `now` is what the server has committed.
binlog::Position FakeLog::locate(const binlog::Point& point) {
  query_();
  const std::vector<Transaction>& log = server_.log();
  if (const auto* time = std::get_if<base::Instant>(&point))
    return server_.position_before(std::ranges::lower_bound(log, *time, {}, &Transaction::time) - log.begin());
  return server_.position_before(server_.has_gtids() ? server_.readable_count() : log.size());
}

std::vector<binlog::Effect> FakeLog::renames_since(const binlog::Position& from) {
  query_();
  std::vector<binlog::Effect> effects;
  for (const Transaction& transaction : std::span(server_.log()).subspan(server_.count_before(from))) {
    if (!transaction.ddl.empty()) effects.push_back(transaction.effect);
  }
  return effects;
}

binlog::LogInspector::Gtids FakeLog::gtids() {
  query_();
  return {.executed = *server_.position_before(server_.log().size()).gtids(),
          .own = binlog::parse_uuid(server_.uuid()).value()};
}

bool FakeLog::ends_before(const binlog::FilePosition& place) {
  query_();
  return !server_.place_before(server_.log().size()).covers(place);
}

binlog::LogInspector::Finding FakeLog::look_for(const binlog::Landmark& landmark) {
  query_();
  for (size_t index = server_.log().size(); index-- > 0;) {
    if (server_.log()[index].is_lost) continue;
    const binlog::Commit commit = server_.commit_of(index);
    if (landmark.gtid ? commit.gtid == landmark.gtid : commit.start == landmark.start)
      return commit.time_us == landmark.time_us ? Finding::same : Finding::other;
  }
  return Finding::other;
}

std::optional<binlog::Landmark> FakeLog::landmark_before(const binlog::Position& position) {
  query_();
  for (size_t index = server_.log().size(); index-- > 0;) {
    if (server_.log()[index].is_lost || !position.covers(server_.commit_of(index))) continue;
    binlog::Landmark landmark;
    landmark.set(server_.commit_of(index), server_.uuid());
    return landmark;
  }
  return std::nullopt;
}

}  // namespace simulation

#include "binlog/search/server_log_inspector.h"

#include <algorithm>
#include <ranges>

#include "binlog/client/log_reader.h"

namespace binlog {

std::optional<TransactionPart> ServerLogInspector::part_before(const Point& point) {
  const auto* within = std::get_if<Within>(&point);
  return within != nullptr ? split_at(source_, *within).part : std::nullopt;
}

LogInspector::Gtids ServerLogInspector::gtids() {
  Session& session = source_.session();
  Gtids gtids{.own = parse_uuid(source_.settings().uuid()).value()};
  // Owned GTIDs are read first, so that a commit meanwhile shows as owned or as executed.
  const GtidSet owned = source_.flavor().owned_gtids(session);
  gtids.purged = purged_gtids(session);
  gtids.executed = executed_gtids(session);
  gtids.executed.add(owned.minus(owned.without(gtids.own)));
  for (const Channel& channel : replica_channels(session)) {
    if (const auto uuid = parse_uuid(channel.source_uuid)) gtids.upstream.push_back(*uuid);
  }
  return gtids;
}

GtidSet ServerLogInspector::logged_before_oldest_file() {
  return logged_before(source_, list_logs(source_.session()).front().file);
}

bool ServerLogInspector::ends_before(const FilePosition& place) {
  return binlog::ends_before(source_.session(), place);
}

LogInspector::Finding ServerLogInspector::look_for(const Landmark& landmark) {
  // The place costs nothing to look at, while the server finds a GTID by reading through its file.
  if (landmark.server_uuid == source_.settings().uuid()) {
    const Finding finding = look_at_place(landmark);
    if (finding == Finding::same || !landmark.gtid) return finding;
  }
  const std::optional<Commit> found = landmark.gtid ? find_transaction(source_, *landmark.gtid) : std::nullopt;
  if (!found) return Finding::purged;
  return found->time_us == landmark.time_us ? Finding::same : Finding::other;
}

LogInspector::Finding ServerLogInspector::look_at_place(const Landmark& landmark) {
  const FilePosition& place = landmark.start;
  if (!place.covers(top_of(list_logs(source_.session()).front().file))) return Finding::purged;
  if (ends_before({place.file, place.offset + 1})) return Finding::other;
  if (place == top_of(place.file))
    return opening_time(source_, place.file) == landmark.time() ? Finding::same : Finding::other;

  LogReader log(source_, place);
  try {
    while (const LogEntry* entry = log.next()) {
      const Commit& commit = log.state().commit();
      if (entry->role != Role::start || !commit.start.covers(place)) continue;
      return commit.start == place && commit.time_us == landmark.time_us ? Finding::same : Finding::other;
    }
  } catch (const SqlError&) {
    throw;
  } catch (const base::Fault&) {
    return Finding::other;  // the place is inside a transaction, or inside an event
  }
  return Finding::other;
}

std::optional<Landmark> ServerLogInspector::landmark_before(const Position& position) {
  const std::string uuid = source_.settings().uuid();
  const std::vector<FilePosition> logs = list_logs(source_.session());
  if (position.gtids() == nullptr) {
    // A server that starts on a restored file goes on in a new one, so the file's size tells the rest.
    const std::string& file = position.place().file;
    if (std::ranges::count(logs, file, &FilePosition::file) == 0) return std::nullopt;
    return Landmark{std::nullopt, uuid, top_of(file), opening_time(source_, file).time_since_epoch().count()};
  }

  const GtidSet kept = executed_gtids(source_.session()).minus(purged_gtids(source_.session()));
  const GtidSet candidates = kept.minus(kept.minus(*position.gtids()));
  if (candidates.empty()) return std::nullopt;
  for (const FilePosition& log : logs | std::views::reverse) {
    const GtidSet in_file = candidates.minus(logged_before(source_, log.file));
    const std::optional<Commit> found = in_file.empty() ? std::nullopt : find_transaction(source_, in_file.any_last());
    if (found) return Landmark{found->gtid, uuid, found->start, found->time_us};
  }
  return std::nullopt;
}

}  // namespace binlog

#include "binlog/search/locate.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "binlog/client/log_reader.h"
#include "binlog/search/part_search.h"

namespace binlog {
namespace {

// Reads from the top of a file up to the first transaction that `is_after` accepts, or to the log's end.
// `passed` is called with each earlier transaction.
Position search(Source& source, const std::string& file, const std::function<bool(const Commit&)>& is_after,
                const std::function<void(const Commit&)>& passed = {}) {
  LogReader log(source, top_of(file));
  const std::string uuid = source.settings().uuid();
  // GTIDs that were added to gtid_purged are in no file, and come before every place.
  Position position =
      source.settings().gtids() ? Position(uuid, purged_gtids(source.session())) : Position(uuid, top_of(file));
  while (const LogEntry* entry = log.next()) {
    const Commit& commit = log.state().commit();
    if (entry->role == Role::start && is_after(commit)) break;
    if (entry->role == Role::between) position.advance(log.state().here());
    if (auto earlier = parse_earlier_gtids(entry->event)) position.advance(Position(uuid, std::move(*earlier)));
    if (entry->ending != Ending::none) {
      if (passed) passed(commit);
      position.advance(commit);
    }
  }
  return position;
}

Position locate_place(Source& source, const FilePosition& place) {
  const auto logs = list_logs(source.session());
  const auto file = std::ranges::find(logs, place.file, &FilePosition::file);
  if (file == logs.end() || place.offset > file->offset) {
    const bool purged = !place.covers(top_of(logs.front().file));
    throw base::Fault(
        fmt::format("{} is not in the log of {}{}", place.text(), source.endpoint().label(),
                    purged ? ": that file was purged" : ""),
        fmt::format("give a position from {} to {}", top_of(logs.front().file).text(), logs.back().text()));
  }
  const auto refuse_middle = [&](const Commit& commit) {
    const FilePosition end{commit.start.file, commit.end_offset};
    if (place.covers(end)) return;
    throw base::Fault(fmt::format("{} lies inside a transaction", place.text()),
                      fmt::format("give its start, {}, or its end, {}", commit.start.text(), end.text()));
  };
  return search(source, place.file, [&](const Commit& commit) { return commit.start.covers(place); }, refuse_middle);
}

Position locate_time(Source& source, Instant time) {
  const auto logs = list_logs(source.session());
  // Opening times are cut to whole seconds.
  const auto later = std::ranges::partition_point(
      logs, [&](const FilePosition& log) { return opening_time(source, log.file) + std::chrono::seconds(1) <= time; });
  const std::string& file = later == logs.begin() ? logs.front().file : std::prev(later)->file;
  const bool purged = !file.ends_with(".000001") || !purged_gtids(source.session()).empty();
  if (later == logs.begin() && purged && time < opening_time(source, file)) {
    throw base::Fault(
        fmt::format("the log of that time was purged from {}: it now starts with {}", source.endpoint().label(), file),
        "give a later time, or `earliest`");
  }
  return search(source, file, [&](const Commit& commit) { return commit.time() >= time; });
}

// From where a dump comes soonest to that transaction.
Position start_of_search(Source& source, const Gtid& gtid) {
  if (source.dialect().dumps_by_exact_set) {
    GtidSet wanted;
    wanted.add(gtid);
    return {source.settings().uuid(), executed_gtids(source.session()).minus(wanted)};
  }
  const std::vector<FilePosition> logs = list_logs(source.session());
  const auto later = std::partition_point(logs.begin() + 1, logs.end(), [&](const FilePosition& log) {
    return !logged_before(source, log.file).contains(gtid);
  });
  return {source.settings().uuid(), top_of(std::prev(later)->file)};
}

Position locate_transaction(Source& source, const Gtid& gtid) {
  if (const std::optional<Commit> found = find_transaction(source, gtid)) return locate_place(source, found->start);
  throw base::Fault(fmt::format("the transaction {} is not in the log of {}{}", gtid.text(), source.endpoint().label(),
                                purged_gtids(source.session()).contains(gtid) ? ": it was purged" : ""),
                    "read from a server that has it, or give another position");
}

}  // namespace

bool ends_before(Session& session, const FilePosition& place) {
  const std::vector<FilePosition> logs = list_logs(session);
  const auto file = std::ranges::find(logs, place.file, &FilePosition::file);
  return !(file == logs.end() ? logs.back() : *file).covers(place);
}

Instant opening_time(Source& source, const std::string& file) {
  return Instant(std::chrono::seconds(LogReader(source, top_of(file)).begin().event.timestamp));
}

GtidSet logged_before(Source& source, const std::string& file) {
  LogReader log(source, top_of(file));
  log.begin();
  const LogEntry* entry = log.next();
  if (entry != nullptr && entry->event.type == EventType::start_encryption) entry = log.next();
  return entry == nullptr ? GtidSet() : parse_earlier_gtids(entry->event).value_or(GtidSet());
}

std::optional<Commit> find_transaction(Source& source, const Gtid& gtid) {
  if (!source.settings().gtids() || purged_gtids(source.session()).contains(gtid)) return std::nullopt;
  LogReader log(source, start_of_search(source, gtid), Dump::End::stop);
  while (const LogEntry* entry = log.next()) {
    if (entry->role == Role::start && log.state().commit().gtid == gtid) return log.state().commit();
  }
  return std::nullopt;
}

Position locate(Source& source, const Point& point) {
  Session& session = source.session();
  const std::string uuid = source.settings().uuid();
  const bool gtids = source.settings().gtids();
  if (std::holds_alternative<Now>(point)) {
    return gtids ? Position(uuid, executed_gtids(session)) : Position(uuid, log_status(session).end);
  }
  if (std::holds_alternative<Earliest>(point)) {
    return gtids ? Position(uuid, purged_gtids(session)) : Position(uuid, top_of(list_logs(session).front().file));
  }
  if (const auto* place = std::get_if<FilePosition>(&point)) return locate_place(source, *place);
  if (const auto* within = std::get_if<Within>(&point)) return locate_place(source, split_at(source, *within).boundary);
  if (const auto* time = std::get_if<Instant>(&point)) return locate_time(source, *time);
  if (!gtids) {
    throw base::Fault(fmt::format("a GTID was given, but gtid_mode is not ON on {}", source.endpoint().label()),
                      "give a file position or a time");
  }
  if (const auto* before = std::get_if<Before>(&point)) return locate_transaction(source, before->gtid);
  return {uuid, source.flavor().implied_by(session, std::get<GtidSet>(point))};
}

void require_related(Source& source, const Position& position) {
  const std::string server = source.endpoint().label();
  const std::string uuid = source.settings().uuid();
  const auto foreign = [&](const char* fix) {
    return base::Fault(
        fmt::format("the position {} belongs to another server: it was taken on server_uuid {}, and {} has "
                    "server_uuid {}",
                    position.text(), position.server_uuid(), server, uuid),
        fix);
  };
  if (position.gtids() == nullptr) {
    if (position.server_uuid() == uuid) return;
    throw foreign(
        "point source.url at that server, or choose where to go on here with `aftercommit offset CONFIG set POS`; "
        "only with gtid_mode = ON does a position carry over to another server");
  }

  const GtidSet executed = executed_gtids(source.session());
  const auto is_ours = [&](const std::string& other) {
    const auto parsed = parse_uuid(other);
    return other == position.server_uuid() || (parsed && position.gtids()->mentions(*parsed));
  };
  const bool related = is_ours(uuid) || executed.shares_a_server_with(*position.gtids()) ||
                       executed.mentions(parse_uuid(position.server_uuid()).value_or(Uuid())) ||
                       std::ranges::any_of(replica_channels(source.session()), is_ours, &Channel::source_uuid);
  if (!related)
    throw foreign("point source.url at that server or one of its replicas, or give this pipeline a new name");
}

void require_sendable(const Source& source, const Position& position) {
  LogReader(source, position, Dump::End::stop).begin();
}

}  // namespace binlog

#include "connector/pipeline/stop_position.h"

#include <algorithm>

namespace connector {

using base::Instant;
using binlog::FilePosition;
using binlog::GtidSet;

bool StopPosition::is_reached(const binlog::StreamItem& item, const base::Clock& clock) const {
  if (const auto* gtids = std::get_if<GtidSet>(&end)) return item.after.gtids()->contains(*gtids);
  if (const auto* place = std::get_if<FilePosition>(&end)) return item.here.covers(*place);
  return item.idle && clock.wall() >= std::get<Instant>(end);
}

bool StopPosition::lies_before(const binlog::Commit& commit) const {
  if (const auto* place = std::get_if<FilePosition>(&end))
    return !place->covers({commit.start.file, commit.end_offset});
  const auto* time = std::get_if<Instant>(&end);
  return time != nullptr && commit.time() >= *time;
}

uint64_t StopPosition::distance(const binlog::Position& read, const FilePosition& here, Instant time) const {
  if (const auto* gtids = std::get_if<GtidSet>(&end)) return gtids->minus(*read.gtids()).count();
  if (const auto* instant = std::get_if<Instant>(&end)) return (std::max(*instant, time) - time).count();
  const auto bytes_before = [&](const FilePosition& place) {
    uint64_t bytes = place.offset;
    for (const FilePosition& log : logs) bytes += log.file != place.file && place.covers(log) ? log.offset : 0;
    return bytes;
  };
  const auto& place = std::get<FilePosition>(end);
  return here.covers(place) ? 0 : bytes_before(place) - bytes_before(here);
}

}  // namespace connector

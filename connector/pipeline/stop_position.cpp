#include "connector/pipeline/stop_position.h"

#include "binlog/search/locate.h"

namespace connector {

using binlog::FilePosition;
using binlog::GtidSet;
using binlog::Instant;

StopPosition::StopPosition(binlog::Source& source, const binlog::Point& point, const binlog::Position& start)
    : logs_(list_logs(source.session())) {
  const bool gtids = start.gtids() != nullptr;
  if (const auto* place = std::get_if<FilePosition>(&point)) {
    end_ = *place;
  } else if (const auto* time = std::get_if<Instant>(&point)) {
    end_ = *time;
  } else if (gtids) {
    end_ = *locate(source, point).gtids();
  } else if (std::holds_alternative<GtidSet>(point)) {
    throw base::Fault("--to is a GTID set, but this stream goes by file positions (gtid_mode was not ON at its start)",
                      "give a file position or a time");
  } else {
    end_ = std::holds_alternative<binlog::Now>(point) ? log_status(source.session()).end : FilePosition();
  }
}

bool StopPosition::reached(const binlog::Stream& stream) const {
  if (const auto* gtids = std::get_if<GtidSet>(&end_)) return stream.position().gtids()->contains(*gtids);
  if (const auto* place = std::get_if<FilePosition>(&end_)) return stream.here().covers(*place);
  return std::chrono::system_clock::now() >= std::get<Instant>(end_) && stream.idle();
}

bool StopPosition::lies_before(const binlog::Commit& commit) const {
  if (const auto* place = std::get_if<FilePosition>(&end_)) {
    return !place->covers({commit.start.file, commit.end_offset});
  }
  const auto* time = std::get_if<Instant>(&end_);
  return time != nullptr && commit.time() >= *time;
}

uint64_t StopPosition::distance(const binlog::Position& read, const FilePosition& here, Instant time) const {
  if (const auto* gtids = std::get_if<GtidSet>(&end_)) return gtids->minus(*read.gtids()).count();
  if (const auto* end = std::get_if<Instant>(&end_)) return (std::max(*end, time) - time).count();
  const auto bytes_before = [&](const FilePosition& place) {
    uint64_t bytes = place.offset;
    for (const FilePosition& log : logs_) bytes += log.file != place.file && place.covers(log) ? log.offset : 0;
    return bytes;
  };
  const auto& end = std::get<FilePosition>(end_);
  return here.covers(end) ? 0 : bytes_before(end) - bytes_before(here);
}

}  // namespace connector

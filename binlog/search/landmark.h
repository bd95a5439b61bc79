#pragma once

#include <optional>
#include <string>

#include "binlog/wire/position.h"

namespace binlog {

// Tells a log from one that a restore or a reset has put in its place. It is a transaction, whose original commit time
// replicas keep, or else the top of a file, with the time when the file was opened.
struct Landmark {
  std::optional<Gtid> gtid;
  std::string server_uuid;  // whose files `start` is in
  FilePosition start;
  int64_t time_us = 0;

  // Reuses the strings' buffers.
  void set(const Commit& commit, const std::string& server) {
    gtid = commit.gtid;
    server_uuid = server;
    start = commit.start;
    time_us = commit.time_us;
  }
  std::string name() const { return gtid ? gtid->text() : start.text(); }
  Instant time() const { return Instant(std::chrono::microseconds(time_us)); }

  bool operator==(const Landmark&) const = default;
};

}  // namespace binlog

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "binlog/wire/gtid.h"

namespace binlog {

using base::Instant;

// A place in one server's log files.
struct FilePosition {
  std::string file;
  uint64_t offset = 0;

  // Reads `binlog.000007:1234`.
  static std::optional<FilePosition> parse(std::string_view text);
  std::string text() const;
  // Whether this is at or after `other`. Files go by their number, which can outgrow its six digits.
  bool covers(const FilePosition& other) const;

  bool operator==(const FilePosition&) const = default;
};

// Who committed a transaction, when, and where it lies in the log that is being read.
struct Commit {
  std::optional<Gtid> gtid;
  FilePosition start;
  uint64_t end_offset = 0;  // in the same file
  int64_t time_us = 0;      // on the server that first committed it
  uint32_t server_id = 0;   // of that server
  uint32_t thread_id = 0;   // the connection on that server
  std::string branch;       // the id of the XA branch that it commits

  Instant time() const { return Instant(std::chrono::microseconds(time_us)); }
  // Tells it from every other transaction of the stream: the GTID, or else the start.
  std::string name() const;
  void append_name(std::string& out) const;
  // For messages: the GTID and the start.
  std::string description() const { return (gtid ? gtid->text() + " at " : "at ") + start.text(); }
};

// A point between transactions: the exact set of those before it or, without GTIDs, a place on one server.
// GTID sets have no total order, so positions have `covers` and no `<`.
class Position {
 public:
  Position() = default;
  Position(std::string server_uuid, GtidSet gtids) : server_uuid_(std::move(server_uuid)), gtids_(std::move(gtids)) {}
  Position(std::string server_uuid, FilePosition place)
      : server_uuid_(std::move(server_uuid)), place_(std::move(place)) {}

  // Reads what `text` wrote.
  static std::optional<Position> parse(std::string server_uuid, std::string_view text);
  // `gtid:SET` or `FILE:OFFSET`: a POS for the command line.
  std::string text() const;

  // The server on which it was taken.
  const std::string& server_uuid() const { return server_uuid_; }
  // Null for a file position.
  const GtidSet* gtids() const { return gtids_ ? &*gtids_ : nullptr; }
  // Empty for a GTID position.
  const FilePosition& place() const { return place_; }

  // Whether all that lies before `other` lies before this too. False for positions of different kinds.
  bool covers(const Position& other) const;
  bool covers(const Commit& commit) const;

  // No `advance` ever moves a position back.
  void advance(const Commit& commit);
  void advance(const FilePosition& place);  // no effect on a GTID position
  void advance(const Position& other);      // takes on its server too

  bool operator==(const Position&) const = default;

 private:
  std::string server_uuid_;
  std::optional<GtidSet> gtids_;
  FilePosition place_;
};

}  // namespace binlog

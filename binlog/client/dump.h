#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "binlog/client/session.h"
#include "binlog/wire/position.h"

struct MYSQL_RPL;

namespace binlog {

// In each log file, after its magic number.
inline constexpr uint64_t kFirstEventOffset = 4;

// A connection on which the server sends its log. One thread.
class Dump {
 public:
  static constexpr std::chrono::seconds kHeartbeat{2};
  // The patience to give its Session.
  static constexpr std::chrono::seconds kPatience = 3 * kHeartbeat;

  enum class End { follow, stop };  // what to do at the log's end

  // A file position beyond 4 GiB cannot be asked for, so then the dump starts at the top of its file.
  Dump(Session session, const Position& from, End end);
  ~Dump();

  // One whole event, valid until the next call; empty at the end, with End::stop.
  // Throws Outage, or a Fault if the server cannot send what was asked for.
  std::string_view fetch();
  // A dump that is killed ends as cleanly as one that is done. Throws Outage unless `reached` is the log's end.
  void require_end(const FilePosition& reached) const;

 private:
  [[noreturn]] void fail() const;

  Session session_;
  Position from_;
  End end_;
  FilePosition log_end_;  // as it was before the dump, with End::stop
  std::unique_ptr<MYSQL_RPL> request_;
};

}  // namespace binlog

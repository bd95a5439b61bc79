#include "binlog/client/dump.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <limits>
#include <random>

#include "base/rebuff.h"
#include "binlog/client/connection.h"
#include "binlog/client/server.h"

namespace binlog {
namespace {

constexpr unsigned kNonBlocking = 1;
constexpr unsigned kLongHeartbeats = 2;  // with 64-bit positions; to MariaDB, all events, so that their sizes add up

}  // namespace

Dump::Dump(Session session, const Position& from, End end)
    : session_(std::move(session)), from_(from), end_(end), request_(std::make_unique<MYSQL_RPL>()) {
  if (end == End::stop) log_end_ = log_status(session_).end;
  // Older servers read the @master_ variables, and newer ones @source_. The long write timeout lets a slow sink hold
  // the dump up.
  session_.execute(fmt::format(
      "SET @source_binlog_checksum = 'NONE', @master_binlog_checksum = 'NONE', @source_heartbeat_period = {0}, "
      "@master_heartbeat_period = {0}, net_write_timeout = 86400",
      std::chrono::nanoseconds(kHeartbeat).count()));
  std::optional<std::string> gtids = session_.flavor().prepare_dump(session_, from_.gtids());

  request_->server_id = std::random_device()() | 0x80000000;
  request_->flags = kLongHeartbeats | (end == End::stop ? kNonBlocking : 0);
  request_->file_name = from_.place().file.c_str();
  request_->start_position = kFirstEventOffset;
  if (gtids) {
    request_->flags |= MYSQL_RPL_GTID;
    request_->gtid_set_arg = gtids->data();
    request_->gtid_set_encoded_size = gtids->size();
  } else if (from_.gtids() == nullptr && from_.place().offset <= std::numeric_limits<uint32_t>::max()) {
    request_->start_position = from_.place().offset;
  }
  if (mysql_binlog_open(session_.connection_->handle(), request_.get()) != 0) fail();
}

Dump::~Dump() { mysql_binlog_close(session_.connection_->handle(), request_.get()); }

std::string_view Dump::fetch() {
  if (mysql_binlog_fetch(session_.connection_->handle(), request_.get()) != 0) fail();
  if (request_->size > 1) return {reinterpret_cast<const char*>(request_->buffer) + 1, request_->size - 1};
  if (end_ == End::stop) return {};
  throw base::Outage(fmt::format("MySQL at {}: it stopped sending its log", session_.endpoint().label()));
}

void Dump::require_end(const FilePosition& reached) const {
  if (reached.covers(log_end_)) return;
  throw base::Outage(fmt::format("MySQL at {}: it stopped sending its log at {}, before the end",
                                 session_.endpoint().label(), reached.text()));
}

void Dump::fail() const {
  MYSQL* handle = session_.connection_->handle();
  if (mysql_errno(handle) != ER_SOURCE_FATAL_ERROR_READING_BINLOG) session_.connection_->fail();

  // Every refusal has this one number, so only the text tells them apart.
  const std::string_view reason = mysql_error(handle);
  const auto says = [&](std::string_view fragment) { return reason.find(fragment) != std::string_view::npos; };
  const std::string server = session_.endpoint().label();
  if (says("same server_uuid")) throw base::Outage(fmt::format("MySQL at {}: another reader evicted this one", server));

  std::string fix =
      "check the log with mysqlbinlog; to go on from another place, use `aftercommit offset CONFIG set POS`";
  if (says("purged required") || says("first log file name") || says("Could not find GTID state")) {
    fix =
        "the log was purged: read from a server that still has it, or accept the gap with "
        "`aftercommit offset CONFIG set earliest`";
  } else if (says("more GTIDs") || says("position > file size") || says("is not in the master's binlog") ||
             says("missing the GTID")) {
    fix =
        "this server has lost part of its log, as after a restore or a reset: find out what consumers got that it "
        "no longer has, then use `aftercommit offset CONFIG set POS`";
  } else if (says("anonymous transaction") || says("GTID-transaction") || says("AUTO_POSITION")) {
    fix =
        "gtid_mode has changed since that part of the log was written: change it back until that part is read, or "
        "go on from a later place with `aftercommit offset CONFIG set POS`";
  }
  const std::string cause = fmt::format("{} cannot send its log from {}: {}", server, from_.text(), reason);
  if (says("log is not open") || says("my_net_write") || says("net_flush") || says("memory") || says("I/O error") ||
      says("Unknown error")) {
    throw base::Rebuff(cause, "see the server's error log");
  }
  throw base::Fault(cause, fix);
}

}  // namespace binlog

#pragma once

#include "binlog/client/dump.h"
#include "binlog/client/source.h"
#include "binlog/wire/log_parser.h"

namespace binlog {

// The entries of a server's log, on a connection of their own. One thread. Calls throw Outage or Fault.
class LogReader {
 public:
  LogReader(const Source& source, const Position& from, Dump::End end)
      : searching_(end == Dump::End::stop ? source.waiting_to("send its logs for a search")
                                          : base::BlockedCalls::Scope(nullptr, "")),
        dump_(source.connect(source.stop(), Dump::kPatience), from, end) {
    if (!source.dialect().dumps_by_exact_set && from.gtids() != nullptr) unwanted_ = *from.gtids();
  }
  // From `from` to the log's end.
  LogReader(const Source& source, const FilePosition& from)
      : LogReader(source, Position(source.settings().uuid(), from), Dump::End::stop) {}

  // The entry lasts until the next call. Null at the end, with End::stop.
  const LogEntry* next() {
    for (;;) {
      if (const LogEntry* entry = parser_.next()) {
        if (unwanted_.empty() || entry->role == Role::between || !unwanted_.contains(*parser_.commit().gtid))
          return entry;
        continue;
      }
      const std::string_view bytes = dump_.fetch();
      if (bytes.empty()) {
        dump_.require_end(parser_.here());
        return nullptr;
      }
      parser_.push(bytes);
    }
  }

  // Returns the first file's FORMAT_DESCRIPTION. A server that refuses the dump does so before that event.
  const LogEntry& begin() {
    while (const LogEntry* entry = next()) {
      if (entry->event.type == EventType::format_description) return *entry;
    }
    throw Malformed("a log has no format description");
  }

  const LogParser& state() const { return parser_; }

 private:
  base::BlockedCalls::Scope searching_;
  Dump dump_;
  LogParser parser_;
  GtidSet unwanted_;  // those before `from`, of which the server may send some all the same
};

inline FilePosition top_of(const std::string& file) { return {file, kFirstEventOffset}; }

}  // namespace binlog

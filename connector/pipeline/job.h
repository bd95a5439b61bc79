#pragma once

#include <filesystem>
#include <optional>

#include "binlog/search/point.h"
#include "connector/backfill/request_watch.h"
#include "connector/queue/pending_batch.h"
#include "connector/registry/schema_registry.h"
#include "connector/rules/replay_filter.h"
#include "sinks/sink.h"

namespace connector {

// What sets one `run`, `tail` or `replay` apart from another of the same config.
struct Job {
  // Where to start if nothing is committed yet.
  binlog::Point from;
  std::optional<binlog::Point> to;
  std::filesystem::path schema_dump;  // may be empty
  bool writes_back = false;           // whether mark_sent and resend are at work
  bool is_tail = false;
  std::optional<ReplayFilter> replay;
  // For a replay, the live stream's state: it knows the rules' ids, and the tables as they were at `from`.
  std::optional<sinks::State> live;
  bool ends_where_live_is = false;         // `to` was taken from that state
  RequestWatch::OpenMailbox open_mailbox;  // null unless backfills are at work
  OpenRegistry open_registry;              // if null, every schema has the id 0
  bool has_streamed = false;               // under this config, in an earlier pipeline of the process
  // For a trace: only these tables are read, and no transaction is a fault.
  binlog::Captures traced;
  Sizes sizes;

  // Such a run must not do what is due today.
  bool ends_in_past() const { return to && !std::holds_alternative<binlog::Now>(*to); }
};

}  // namespace connector

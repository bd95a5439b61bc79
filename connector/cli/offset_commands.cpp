#include <fmt/format.h>

#include "base/deadline.h"
#include "base/scheduler.h"
#include "binlog/search/server_log_inspector.h"
#include "binlog/search/summary.h"
#include "binlog/stream/preflight.h"
#include "connector/cli/commands.h"
#include "connector/cli/log.h"
#include "connector/cli/stored_state.h"
#include "connector/config/config.h"
#include "connector/state/offset_move.h"

namespace connector {
namespace {

base::Fault nothing_stored(const Config& config) {
  return {fmt::format("no offset is stored for the name {}", config.name),
          "`aftercommit run` stores one, from source.start"};
}

void say_consequences(const binlog::Position& from, const binlog::Position& to, const binlog::GtidSet& executed) {
  if (from.gtids() != nullptr && to.gtids() != nullptr) {
    const binlog::GtidSet lost = to.gtids()->minus(*from.gtids());
    const binlog::GtidSet lacking = from.gtids()->minus(*to.gtids()).minus(executed);
    const binlog::GtidSet repeated = from.gtids()->minus(*to.gtids()).minus(lacking);
    if (!lacking.empty()) {
      say(fmt::format("given up: consumers keep the messages of {} transactions that this server lacks: {}",
                      lacking.count(), lacking.text()));
    }
    if (!lost.empty())
      say(fmt::format("lost: the messages of {} transactions will never be sent: {}", lost.count(), lost.text()));
    if (!repeated.empty()) {
      say(fmt::format("repeated: the messages of {} transactions will be sent again: {}", repeated.count(),
                      repeated.text()));
    }
    if (lost.empty() && repeated.empty()) say("nothing is lost or repeated");
  } else if (to.covers(from)) {
    say(from.covers(to) ? "nothing is lost or repeated" : "lost: the messages between the two will never be sent");
  } else if (from.covers(to)) {
    say("repeated: the messages between the two will be sent again");
  } else {
    say("the two cannot be compared: what is before the new one and unsent is lost, and what is after it and sent is "
        "repeated");
  }
}

}  // namespace

void show_offset(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const auto stored = peek_state(config.sink, shutdown.wind_down);
  if (!stored) throw nothing_stored(config);
  say(decode_state(*stored).checkpoint.published.text());
}

void set_offset(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const binlog::Point point = parse_point(arguments.position, "POS");
  const auto sink = sinks::make_sink(config.sink);
  sink->accept_loss();
  const auto stored = take_lease(*sink, config.sink, shutdown.wind_down);
  binlog::Source source(config.source.endpoint, shutdown.wind_down);
  require_supported(source);
  binlog::ServerLogInspector log(source);
  binlog::Position to = locate(source, point);
  to.advance(binlog::Position(to.server_uuid(), never_logged(to, log)));
  require_sendable(source, to);

  Progress progress = stored ? Progress(*stored) : Progress(to);
  const Checkpoint old = progress.checkpoint();
  const MoveReport report = move_offset(progress, to, log, source.settings().fold_case());
  const auto part = log.part_before(point);
  if (part) progress.count_as_published(*part);
  progress.note_move({base::system_scheduler().wall(), stored ? old.published.text() : "", to.text()});
  sink->store(progress.seal(), base::Deadline(shutdown.wind_down).token(), {});
  if (part) say(fmt::format("the first changes of {} count as sent", part->commit.description()));
  if (!stored) {
    say(fmt::format("the offset is now {}; there was none, and nothing before it will be sent", to.text()));
    if (has_snapshots(config)) say("each `snapshot` will run from its start: remove those that have run before");
    return;
  }
  say(fmt::format("the offset is now {}; it was {}", to.text(), old.published.text()));
  if (!report.is_same_log) {
    say("the two cannot be compared, as this is another log: all after the new one will be sent, and nothing before "
        "it");
  } else {
    say_consequences(old.published, to, old.published.gtids() != nullptr ? log.gtids().executed : binlog::GtidSet());
  }
  if (report.misses_renames)
    say("the log between the two is gone: if it renamed a table or a column, correct the config");
  if (old.has_epochs() && !progress.checkpoint().has_epochs()) {
    say("repeated: an event's unfinished snapshot no longer knows which rows the stream has announced");
  }
  for (const auto& [transaction, rows] : old.partial) {
    say(fmt::format("{} is sent in part; if it is read again, that part is repeated", transaction));
  }
}

void skip_offset(const Arguments& arguments, const base::Shutdown& shutdown) {
  const Config config = load_config(arguments.config);
  const auto sink = sinks::make_sink(config.sink);
  const auto stored = take_lease(*sink, config.sink, shutdown.wind_down);
  if (!stored) throw nothing_stored(config);
  Progress progress(*stored);
  const binlog::Position& published = progress.checkpoint().published;
  binlog::Source source(config.source.endpoint, shutdown.wind_down);
  binlog::ServerLogInspector log(source);
  progress.fit(confirm_log(progress.checkpoint(), log));
  const auto skipped = summarise_next(source, published);
  if (!skipped) {
    throw base::Fault(fmt::format("there is no transaction to skip after {}", published.text()),
                      "`aftercommit run` can go on");
  }

  const std::string from = published.text();
  const bool was_begun = progress.skip(skipped->commit, source.settings().uuid());
  progress.note_move({base::system_scheduler().wall(), from, published.text(), skipped->commit.name()});
  sink->store(progress.seal(), base::Deadline(shutdown.wind_down).token(), {});
  say(fmt::format("skipped the transaction {}; the offset is now {}", skipped->commit.description(), published.text()));
  say(fmt::format("lost: {} its messages will never be sent; it has {}", was_begun ? "the rest of" : "all of",
                  fmt::join(skipped->contents, ", and ")));
}

}  // namespace connector

#include "connector/state/continuity.h"

#include <fmt/format.h>

#include <algorithm>

#include "binlog/client/session.h"

namespace connector {
namespace {

using binlog::GtidSet;
using binlog::Landmark;
using binlog::LogInspector;
using binlog::Position;

GtidSet in_both(const GtidSet& some, const GtidSet& others) { return some.minus(some.minus(others)); }

// The POS before all that the server has committed since the checkpoint's last transaction.
std::string first_new_position(const Checkpoint& checkpoint, LogInspector& log) {
  const std::optional<Landmark>& last = checkpoint.log.last ? checkpoint.log.last : checkpoint.log.last_sent;
  if (!last) return "POS";
  try {
    return log.locate(last->time() + std::chrono::microseconds(1)).text();
  } catch (const binlog::SqlError&) {
    throw;
  } catch (const base::Fault&) {
    return log.locate(binlog::Earliest()).text();  // all of its log is newer
  }
}

[[noreturn]] void refuse_log(const Checkpoint& checkpoint, LogInspector& log, const std::string& sign) {
  throw HeldFault(
      fmt::format("{} has lost part of its log, as after a restore or a reset: {}", log.label(), sign),
      fmt::format("find out what consumers got that the server no longer has; then `aftercommit offset CONFIG set {}` "
                  "goes on with what it has written since",
                  first_new_position(checkpoint, log)));
}

[[noreturn]] void refuse_other_transaction(const Checkpoint& checkpoint, LogInspector& log, const Landmark& place) {
  refuse_log(checkpoint, log, fmt::format("what it has at {} is not what was read there", place.name()));
}

// Returns whether the log is seen to have the landmark.
bool look_for(const std::optional<Landmark>& landmark, const Checkpoint& checkpoint, LogInspector& log) {
  const auto finding = landmark ? log.look_for(*landmark) : LogInspector::Finding::purged;
  if (finding == LogInspector::Finding::other) refuse_other_transaction(checkpoint, log, *landmark);
  return finding == LogInspector::Finding::same;
}

GtidSet never_logged(const GtidSet& read, const LogInspector::Gtids& server, const GtidSet& logged_before) {
  GtidSet added = server.purged.minus(read);
  // GTIDs of this server, or of one that it replicates, were real transactions: a gap in what can be read.
  const auto is_logged = [&](const binlog::Uuid& uuid) { return added.mentions(uuid); };
  const bool is_gap = is_logged(server.own) || std::ranges::any_of(server.upstream, is_logged);
  return is_gap || !read.contains(logged_before) ? GtidSet() : added;
}

// The published GTIDs, with those of transactions that are published in part.
GtidSet all_read(const Checkpoint& checkpoint) {
  GtidSet read = *checkpoint.published.gtids();
  for (const auto& [transaction, counts] : checkpoint.partial) {
    if (const auto gtid = binlog::Gtid::parse(transaction)) read.add(*gtid);
  }
  return read;
}

void require_sent_transactions(const Checkpoint& checkpoint, const GtidSet& executed, const LogInspector& log) {
  const GtidSet& published = *checkpoint.published.gtids();
  const GtidSet needed = all_read(checkpoint).minus(checkpoint.log.silent);
  if (executed.contains(needed)) return;
  throw base::Outage(fmt::format(
      "MySQL at {} to catch up: it lacks {}, of which messages may have left; if those are gone for good, stop all "
      "instances and run `aftercommit offset CONFIG set gtid:{}`, which loses nothing that this server has",
      log.label(), needed.minus(executed).text(), in_both(published, executed).text()));
}

// A server that lacks the last transaction may have got the GTIDs before it from a source that was restored.
void require_older_part(const Checkpoint& checkpoint, const GtidSet& executed, LogInspector& log) {
  const Landmark& last = *checkpoint.log.last;
  GtidSet others = executed;
  others.remove(last.gtid->source);
  const GtidSet& published = *checkpoint.published.gtids();
  const GtidSet common = in_both(published, executed).minus(others);
  const std::optional<Landmark> newest = log.landmark_before({checkpoint.published.server_uuid(), common});
  if (newest && newest->time_us > last.time_us) refuse_other_transaction(checkpoint, log, *newest);
}

LogFit confirm_gtids(const Checkpoint& checkpoint, LogInspector& log) {
  const LogInspector::Gtids server = log.gtids();
  LogFit fit{.dropped = all_read(checkpoint).minus(server.executed)};
  if (fit.dropped.mentions(server.own)) {
    refuse_log(checkpoint, log,
               "it lacks transactions of its own that were read: " +
                   fit.dropped.minus(fit.dropped.without(server.own)).text());
  }

  const Landmark* newest = nullptr;  // the later of the two landmarks that the server has executed
  bool is_seen = false;
  for (const std::optional<Landmark>* each : {&checkpoint.log.last_sent, &checkpoint.log.last}) {
    if (!*each || !(*each)->gtid || !server.executed.contains(*(*each)->gtid)) continue;
    if (newest == nullptr || *newest != **each) is_seen = look_for(*each, checkpoint, log);
    newest = &**each;
  }
  if (const std::optional<Landmark>& last = checkpoint.log.last;
      last && last->gtid && fit.dropped.contains(*last->gtid))
    require_older_part(checkpoint, server.executed, log);
  require_sent_transactions(checkpoint, server.executed, log);

  const GtidSet& resume = *checkpoint.resume.gtids();
  if (resume.contains(server.purged)) return fit;
  const GtidSet logged_before = log.logged_before_oldest_file();
  fit.added = never_logged(resume, server, logged_before);
  const bool is_unbroken = newest == nullptr || is_seen || logged_before.contains(*newest->gtid);
  if (!is_unbroken || (newest != nullptr && fit.added.mentions(newest->gtid->source.uuid))) fit.added = {};
  return fit;
}

}  // namespace

LogFit confirm_log(const Checkpoint& checkpoint, LogInspector& log) {
  if (const auto& fault = checkpoint.last_fault; fault && fault->holds) throw HeldFault(fault->cause, fault->fix);
  log.require_related(checkpoint.published);
  if (checkpoint.published.gtids() != nullptr) return confirm_gtids(checkpoint, log);

  if (log.ends_before(checkpoint.published.place()))
    refuse_log(checkpoint, log, "it does not reach " + checkpoint.published.text());
  look_for(checkpoint.log.last, checkpoint, log);
  if (!checkpoint.partial.empty()) look_for(checkpoint.log.last_sent, checkpoint, log);
  return {};
}

GtidSet never_logged(const Position& position, LogInspector& log) {
  if (position.gtids() == nullptr) return {};
  const LogInspector::Gtids server = log.gtids();
  if (position.gtids()->contains(server.purged)) return {};
  return never_logged(*position.gtids(), server, log.logged_before_oldest_file());
}

}  // namespace connector

#include "connector/state/offset_move.h"

#include "binlog/client/session.h"

namespace connector {
namespace {

// Returns false if the server does not have the log that `read` needs.
template <typename Read>
bool has_log_for(const Read& read) {
  try {
    read();
    return true;
  } catch (const binlog::SqlError&) {
    throw;
  } catch (const base::Fault&) {
    return false;
  }
}

// Compares only as far as the server has got, and ignores a stored fault.
bool has_same_log(Checkpoint checkpoint, binlog::LogInspector& log) {
  checkpoint.last_fault.reset();
  // The transactions that the server lacks are being given up.
  checkpoint.partial.clear();
  if (const binlog::GtidSet* published = checkpoint.published.gtids()) checkpoint.log.silent = *published;
  return has_log_for([&] { confirm_log(checkpoint, log); });
}

}  // namespace

MoveReport move_offset(Progress& progress, const binlog::Position& to, binlog::LogInspector& log, bool fold_case) {
  const Checkpoint& checkpoint = progress.checkpoint();
  const bool is_back = checkpoint.published.covers(to);
  MoveReport report{.is_same_log = has_same_log(checkpoint, log)};
  if (!report.is_same_log) {
    progress.forget_log();
  } else if (checkpoint.tables.aliases.hides_anything() || (!is_back && !checkpoint.scans.empty())) {
    report.misses_renames =
        !has_log_for([&] { progress.pass_renames(log.renames_since(is_back ? to : checkpoint.published), fold_case); });
  }
  if (is_back) progress.move_back_to(to);
  if (!is_back || !has_log_for([&] { log.require_sendable(checkpoint.resume); })) progress.move_to(to);
  if (!report.is_same_log) progress.forget_starts();
  progress.set_landmark(log.landmark_before(to));
  return report;
}

}  // namespace connector

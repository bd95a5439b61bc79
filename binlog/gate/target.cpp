#include "binlog/gate/target.h"

#include <algorithm>

namespace binlog {

void GateTarget::add(const Commit& commit, uint32_t source_id) {
  if (!commit.branch.empty()) decisions.push_back(commit);
  if (commit.gtid) return gtids.add(*commit.gtid);
  end.file = commit.start.file;
  end.offset = commit.end_offset;
  if (commit.server_id == source_id) {
    has_own = true;
  } else if (std::ranges::count(origins, commit.server_id) == 0) {
    origins.push_back(commit.server_id);
  }
}

void GateTarget::add(const Position& position) {
  has_history = true;
  if (position.gtids() != nullptr) return gtids.add(*position.gtids());
  if (!end.covers(position.place())) end = position.place();
}

void LatestTransactions::note(const Commit& commit) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = slots_[commit.thread_id % kSlots];
  slot.thread_id = commit.thread_id;
  slot.start = commit.start;
}

bool LatestTransactions::has_logged_after(uint32_t thread_id, const FilePosition& place) const {
  const std::scoped_lock lock(mutex_);
  const Slot& slot = slots_[thread_id % kSlots];
  return slot.thread_id == thread_id && slot.start.covers(place);
}

void LatestTransactions::note_prepared(const std::string& xid, const FilePosition& start) {
  const std::scoped_lock lock(mutex_);
  if (prepared_.size() == kSlots) prepared_.clear();
  prepared_[xid] = start;
}

bool LatestTransactions::is_prepared_after(const std::string& xid, const FilePosition& place) const {
  const std::scoped_lock lock(mutex_);
  const auto found = prepared_.find(xid);
  return found != prepared_.end() && found->second.covers(place);
}

}  // namespace binlog

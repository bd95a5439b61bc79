#include "binlog/gate/target.h"

namespace binlog {

void GateTarget::add(const Commit& commit, uint32_t source_id) {
  if (commit.gtid) return gtids.add(*commit.gtid);
  end.file = commit.start.file;
  end.offset = commit.end_offset;
  if (commit.server_id == source_id) {
    writers[commit.thread_id] = commit.end_offset;
  } else {
    replicated = true;
  }
}

void GateTarget::add(const Position& position) {
  if (position.gtids() != nullptr) return gtids.add(*position.gtids());
  if (!end.covers(position.place())) end = position.place();
  any_writer = true;
  replicated = true;
}

}  // namespace binlog

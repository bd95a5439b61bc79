#pragma once

#include <map>
#include <string>
#include <string_view>

#include "binlog/wire/position.h"
#include "connector/rules/rule_set.h"
#include "connector/snapshot/scan_plan.h"

namespace connector {

// How far one name has got. The sink stores it as its checkpoint's head, with the SchemaHistory as the attachment.
struct Checkpoint {
  // Raise it, and migrate in `decode`, whenever an older release could misread the head or the attachment.
  static constexpr int kFormatVersion = 1;

  // Every message of every transaction that this covers has been acknowledged.
  binlog::Position published;
  // Where a restart reads from. It stays behind `published` while earlier rows are still needed.
  binlog::Position resume;
  // Large transactions that are published in part, by Commit::name().
  std::map<std::string, RowCounts> partial;
  std::vector<ScanRecord> scans;
  // Rows whose messages are acknowledged, and which may not be marked yet.
  Marks marks;

  // Throws Fault if the bytes are damaged or from a newer release.
  static Checkpoint decode(std::string_view bytes);
  std::string encode() const;

  bool operator==(const Checkpoint&) const = default;
};

}  // namespace connector

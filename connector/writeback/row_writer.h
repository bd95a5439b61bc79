#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/binding/rule_table.h"
#include "connector/state/marks.h"

namespace connector {

// Changes rows on the writer, and passes over those that are locked. It connects when it is first used.
// One thread at a time. Calls throw Outage, after which it is of no more use, or Fault.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  // Does to the group's rows what the rule's mark_sent, or its resend, asks for. Returns the keys of those that were
  // locked. The rows of an ambiguous group must also meet the rule's `when`.
  virtual std::vector<std::string> mark(const Naming& naming, const RuleConfig& rule, const MarkGroup& group) = 0;
  // Sets `give_up` on those of the rows that are still due, and have had all their tries.
  virtual void give_up(const Resend& resend, const binlog::TableDef& table, std::span<const std::string> keys) = 0;
};

}  // namespace connector

#pragma once

#include <cstdint>
#include <string>

#include "connector/state/checkpoint.h"

namespace connector {

// What has become of one change under one rule.
enum class Fate : uint8_t { published, pending, filtered, dead_letter, skipped, before_start, unknown };
const char* name_of(Fate fate);

struct Standing {
  Fate fate = Fate::unknown;
  std::string reason;  // may be empty
};

// One change of a row in the log. It borrows the commit and the name.
struct ChangePlace {
  const binlog::Commit& commit;
  const binlog::TableName& table;
  uint64_t ordinal = 0;
};

// As far as the checkpoint tells, and as if the rule made a message of the change: never `filtered` or `dead_letter`.
Standing standing_of(const ChangePlace& change, const RuleConfig& rule, const Checkpoint& checkpoint);

// For a change whose message the rule makes, and which counts as published: whether the sink took it. `rule` is the
// rule's Identities::key.
Standing standing_at_sink(const ChangePlace& change, const std::string& rule, const DeadLetters& letters);

}  // namespace connector

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/simulation/rules.h"

namespace simulation {

// A message as a consumer gets it.
struct Delivery {
  std::string id;
  std::string topic;
  std::string key;
  std::string body;          // empty for a tombstone
  std::string committed_at;  // an event's header
  bool has_position = false;
  base::Time at;
  size_t reign = 0;
  // Whether a stored checkpoint counts it. A sink that is at least once also delivers some that none does.
  bool counted = false;
};

// From the first checkpoint of a process or a reload until that of the next.
struct Reign {
  Rules rules;
  size_t published = 0;      // how many transactions were published at its start
  bool has_partial = false;  // the next one was published in part
};

// A backfill of all of a rule's tables.
struct AskedBackfill {
  std::string id;
  int rule = 0;  // its tag
  bool low_v = false;
  size_t deliveries = 0;  // how many there were when it was asked for
  size_t published = 0;   // how many transactions were published then
  bool is_done = false;   // in the end, and not cancelled or failed
};

struct MadeMark {
  int rule = 0;  // its tag
  size_t table = 0;
  int32_t key = 0;
  size_t acknowledged = 0;  // how many deliveries had been acknowledged when it was made
};

// What happened outside the connector in one run, for the checker.
struct History {
  std::vector<Reign> reigns;
  std::vector<Delivery> deliveries;
  std::vector<MadeMark> marks;
  std::vector<AskedBackfill> backfills;
  std::vector<size_t> accepted_losses;  // how many deliveries there were at each `offset set`
  std::set<size_t> skipped;             // indexes into the log
  size_t acknowledged = 0;              // how many deliveries there were at the last checkpoint
  size_t published = 0;                 // how many transactions were published in the end
};

}  // namespace simulation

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

// From a process's first checkpoint until the next process's.
struct Reign {
  Rules rules;
  size_t published = 0;      // how many transactions were, at its start
  bool has_partial = false;  // the next one was, in part
};

struct MadeMark {
  int rule = 0;  // its tag
  size_t table = 0;
  int32_t key = 0;
  size_t acknowledged = 0;  // how many deliveries had been
};

// What happened outside the connector in one run, for the checker.
struct History {
  std::vector<Reign> reigns;
  std::vector<Delivery> deliveries;
  std::vector<MadeMark> marks;
  std::vector<size_t> accepted_losses;  // how many deliveries there were at each `offset set`
  std::set<size_t> skipped;             // indexes into the log
  size_t acknowledged = 0;              // how many deliveries there were at the last checkpoint
  size_t published = 0;                 // how many transactions were, in the end
};

}  // namespace simulation

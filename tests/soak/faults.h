#pragma once

#include <random>

#include "tests/soak/rig.h"

namespace soak {

struct Fault {
  std::string_view name;
  int weight;  // how often it is chosen: the sooner a sink is over it, the more often
  bool in_short_form;
  // Breaks something, and mends it. It does not wait for the connector to recover.
  void (*strike)(Rig& rig, std::mt19937& random);
  bool needs_flow = false;  // whether it waits for the recovery from the previous fault
};

// The next fault follows this one at once, so that it meets the scan.
constexpr std::string_view kAddSnapshot = "restart both with another snapshot";

// How every run begins, and all of a short one: the cheapest faults once each, during both kinds of snapshot.
std::vector<Fault> opening_for(const Options& options);

// The next faults, shuffled. The first deal has each that the opening lacks, and later ones have each as often as its
// weight, so that no kind is left to chance.
std::vector<Fault> deal(const Options& options, bool first, std::mt19937& random);

}  // namespace soak

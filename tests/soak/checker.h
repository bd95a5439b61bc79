#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace soak {

// One row as one statement left it.
struct Write {
  int64_t key = 0;
  int64_t version = 0;  // rises with each committed write of the key
  int64_t token = 0;    // names the statement; a rolled-back one's is never used again

  auto operator<=>(const Write&) const = default;
};

struct Delivery {
  Write write;
  std::string id;
};

enum class Repeats { forbidden, with_the_same_id };

struct Verdict {
  std::vector<std::string> violations;  // each starts with its kind
  size_t repeats = 0;
};

// Compares what the database holds with what a consumer got, in the order of its arrival.
Verdict check(const std::vector<Write>& committed, const std::vector<Delivery>& delivered, Repeats repeats);

}  // namespace soak

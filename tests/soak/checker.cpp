#include "tests/soak/checker.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace soak {

Verdict check(const std::vector<Write>& committed, const std::vector<Delivery>& delivered, Repeats repeats) {
  Verdict verdict;
  const auto violation = [&](std::string_view kind, const Write& write) {
    verdict.violations.push_back(
        fmt::format("{}: key {}, version {}, token {}", kind, write.key, write.version, write.token));
  };
  const std::set<Write> truth(committed.begin(), committed.end());
  std::map<Write, std::string_view> first_ids;
  std::set<std::string_view> ids;
  std::map<int64_t, int64_t> versions;
  for (const auto& [write, id] : delivered) {
    if (!truth.contains(write)) {
      violation("never committed", write);
    } else if (const auto [first, is_new] = first_ids.emplace(write, id); !is_new) {
      ++verdict.repeats;
      if (repeats == Repeats::forbidden) violation("repeated", write);
      if (first->second != id) violation("repeated with another id", write);
    } else {
      if (!ids.insert(id).second) violation("has another message's id", write);
      if (write.version < versions[write.key]) violation("out of order", write);
      versions[write.key] = write.version;
    }
  }
  for (const Write& write : truth) {
    if (!first_ids.contains(write)) violation("lost", write);
  }
  return verdict;
}

}  // namespace soak

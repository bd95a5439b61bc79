#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/rebuff.h"

namespace connector {

struct Finding {
  enum class Level {
    ok,
    note,
    warning,
    hold,  // `check` counts it as a problem, and `run` starts, since it may be put right in time
    problem
  };

  Level level = Level::ok;
  std::string text;
  std::string fix;
};

using Reporter = std::function<void(const Finding&)>;

inline void report_problems(const Reporter& report, const std::vector<base::Fault>& faults) {
  for (const base::Fault& fault : faults) report({Finding::Level::problem, fault.what(), fault.fix()});
}

// Runs one check, and reports what it throws as a problem. Returns whether it passed.
template <typename Check>
bool passes(const Reporter& report, const Check& check) {
  constexpr auto kProblem = Finding::Level::problem;
  try {
    check();
    return true;
  } catch (const base::Fault& fault) {
    report({kProblem, fault.what(), fault.fix()});
  } catch (const base::Rebuff& rebuff) {
    report({kProblem, rebuff.what(), rebuff.fix()});
  } catch (const base::Outage& outage) {
    report({kProblem, outage.what(), base::kOutageFix});
  }
  return false;
}

}  // namespace connector

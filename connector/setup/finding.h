#pragma once

#include <functional>
#include <string>

#include "binlog/error.h"
#include "connector/config/error.h"
#include "connector/monitor/deadline.h"
#include "sinks/error.h"

namespace connector {

struct Finding {
  enum class Level { ok, note, warning, problem };

  Level level = Level::ok;
  std::string text;
  std::string fix;
};

using Reporter = std::function<void(const Finding&)>;

// Runs one check, and reports what it throws as a problem. Returns whether it passed.
template <typename Check>
bool passes(const Reporter& report, const Check& check) {
  constexpr auto kProblem = Finding::Level::problem;
  try {
    check();
    return true;
  } catch (const ConfigError& error) {
    report({kProblem, error.what(), error.fix()});
  } catch (const binlog::Fault& fault) {
    report({kProblem, fault.what(), fault.fix()});
  } catch (const sinks::Fault& fault) {
    report({kProblem, fault.what(), fault.fix()});
  } catch (const binlog::Outage& outage) {
    report({kProblem, outage.what(), kOutageFix});
  } catch (const sinks::Outage& outage) {
    report({kProblem, outage.what(), kOutageFix});
  }
  return false;
}

}  // namespace connector

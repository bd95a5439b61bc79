#include "connector/config/rule_config.h"

#include <algorithm>

#include "base/letter_case.h"

namespace connector {

std::vector<std::string> RuleConfig::names_of(std::string_view column) const {
  const std::string own = base::lower_case(column);
  std::vector<std::string> names{own};
  for (const std::vector<std::string>& others : synonyms) {
    if (std::ranges::count(others, own) > 0) std::ranges::remove_copy(others, std::back_inserter(names), own);
  }
  return names;
}

}  // namespace connector

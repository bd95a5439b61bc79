// What commands and reports call a config and its rules.

#include <fmt/format.h>

#include <map>

#include "base/words.h"
#include "connector/config/config.h"

namespace connector {

std::vector<std::string> rule_labels(const Config& config) {
  std::vector<std::string> labels;
  std::map<std::string, int> uses;
  for (const RuleConfig& rule : config.rules) uses[rule.name] = 1;
  for (const RuleConfig& rule : config.rules) {
    const bool has_fixed_type = !rule.is_changes() && rule.type.columns.empty();
    const std::string label = !rule.name.empty() ? rule.name
                              : has_fixed_type   ? rule.type.written
                                                 : rule.tables.include.front().text();
    const int use = rule.name.empty() ? ++uses[label] : 1;
    labels.push_back(use == 1 ? label : fmt::format("{}#{}", label, use));
  }
  return labels;
}

size_t find_rule(const Config& config, const std::string& label) {
  const std::vector<std::string> labels = rule_labels(config);
  const auto found = std::ranges::find(labels, label);
  if (found != labels.end()) return found - labels.begin();
  throw base::ConfigError(fmt::format("--rule: no rule is called {}", label), base::suggest(label, labels));
}

std::string naming_config(std::string text, const std::filesystem::path& file) {
  constexpr std::string_view kCommand = "aftercommit offset CONFIG";
  if (file.empty()) return text;
  const std::string named = "aftercommit offset " + base::shell_word(file.string());
  for (size_t at = text.find(kCommand); at != std::string::npos; at = text.find(kCommand, at + named.size()))
    text.replace(at, kCommand.size(), named);
  return text;
}

}  // namespace connector

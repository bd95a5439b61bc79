#include "base/regex.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <optional>
#include <vector>

#include "base/error.h"

namespace base {
namespace {

// Empty if the replacement is malformed, or names a group that there is not.
std::optional<std::string> fill_groups(std::string_view replacement, const std::vector<re2::StringPiece>& groups) {
  const auto digit_at = [&](size_t at) {
    return at < replacement.size() && replacement[at] >= '0' && replacement[at] <= '9';
  };
  std::string result;
  for (size_t at = 0; at < replacement.size(); ++at) {
    if (replacement[at] != '$') {
      if (replacement[at] == '\\') ++at;
      if (at == replacement.size()) return std::nullopt;
      result += replacement[at];
      continue;
    }
    if (!digit_at(++at)) return std::nullopt;
    size_t group = replacement[at] - '0';
    // A further digit belongs to the number only if there is such a group.
    while (digit_at(at + 1) && (group * 10) + (replacement[at + 1] - '0') < groups.size())
      group = (group * 10) + (replacement[++at] - '0');
    if (group >= groups.size()) return std::nullopt;
    result.append(groups[group].begin(), groups[group].end());
  }
  return result;
}

}  // namespace

Regex::Regex(const std::string& text, Case letter_case, std::string_view subject) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_case_sensitive(letter_case == Case::exact);
  compiled_ = std::make_shared<const RE2>(text, options);
  if (compiled_->ok()) return;
  throw ConfigError(fmt::format("{} is not a regular expression of RE2: {}", subject, compiled_->error()),
                    "correct it; RE2 has no lookaround, no backreferences and no possessive quantifiers");
}

const std::string& Regex::text() const { return compiled_->pattern(); }

bool Regex::matches(std::string_view whole) const { return RE2::FullMatch({whole.data(), whole.size()}, *compiled_); }

void Regex::require_replacement(std::string_view replacement, std::string_view subject) const {
  const int count = compiled_->NumberOfCapturingGroups();
  if (fill_groups(replacement, std::vector<re2::StringPiece>(count + 1))) return;
  throw ConfigError(fmt::format("{} has a $ that is none of the {} groups of its regular expression", subject, count),
                    "write $1 for the first group in parentheses, or \\$ for a dollar sign");
}

std::string Regex::replace(std::string_view whole, std::string_view replacement) const {
  std::vector<re2::StringPiece> groups(compiled_->NumberOfCapturingGroups() + 1);
  if (!compiled_->Match({whole.data(), whole.size()}, 0, whole.size(), RE2::UNANCHORED, groups.data(),
                        static_cast<int>(groups.size())))
    return std::string(whole);
  const size_t start = groups[0].data() - whole.data();
  return std::string(whole).replace(start, groups[0].size(), fill_groups(replacement, groups).value());
}

}  // namespace base

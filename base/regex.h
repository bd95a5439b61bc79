#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace base {

// A regular expression of RE2, which takes time in proportion to the text. Copies share it, and any thread may use it.
class Regex {
 public:
  enum class Case : bool { exact, any };

  // Throws ConfigError, which starts with `subject`.
  Regex(const std::string& text, Case letter_case, std::string_view subject);

  const std::string& text() const;
  // Whether it matches all of `whole`.
  bool matches(std::string_view whole) const;
  // Throws ConfigError unless `replacement` is text with $1, $2 and so on for groups, and \ before a literal $ or \.
  void require_replacement(std::string_view replacement, std::string_view subject) const;
  // Replaces the first match, as Java's replaceFirst does.
  std::string replace(std::string_view whole, std::string_view replacement) const;

  bool operator==(const Regex& other) const { return text() == other.text(); }

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace base

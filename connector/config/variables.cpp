#include "connector/config/variables.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <vector>

#include "base/rebuff.h"
#include "base/url.h"
#include "base/words.h"
#include "connector/config/properties.h"

namespace connector {
namespace {

constexpr size_t kLargestFile = size_t{4} << 20;
constexpr std::string_view kFilePrefix = "file:";
constexpr std::string_view kPropertiesPrefix = "properties:";
constexpr std::string_view kNameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

[[noreturn]] void malformed(std::string_view subject) {
  throw base::ConfigError(fmt::format("{} has a ${{ that does not start a variable", subject),
                          "write ${NAME} or ${file:PATH}, or $${ for a literal ${");
}

std::string from_environment(const std::string& name, std::string_view subject) {
  if (name.empty() || name.find_first_not_of(kNameCharacters) != std::string::npos) malformed(subject);
  if (const char* value = std::getenv(name.c_str())) return value;
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.emplace_back(base::split(*entry, '=').front());
  const std::string near = base::nearest(name, names);
  throw base::ConfigError(fmt::format("{} needs the environment variable {}, which is not set", subject, name),
                          near.empty() ? fmt::format("export {}=...", name) : fmt::format("did you mean `{}`?", near));
}

// `place` is PATH:KEY.
std::string from_properties(std::string_view place, std::string_view subject) {
  const size_t colon = place.find(':');
  if (colon == std::string_view::npos) malformed(subject);
  const Properties properties = parse_properties(read_small_file(place.substr(0, colon), subject));
  if (const auto found = properties.find(std::string(place.substr(colon + 1))); found != properties.end())
    return found->second;
  throw base::ConfigError(fmt::format("{}: {} has no key {}", subject, place.substr(0, colon), place.substr(colon + 1)),
                          "add it there, or correct the key");
}

std::string look_up(std::string_view name, std::string_view subject) {
  if (name.starts_with(kPropertiesPrefix)) return from_properties(name.substr(kPropertiesPrefix.size()), subject);
  if (!name.starts_with(kFilePrefix)) return from_environment(std::string(name), subject);
  std::string content = read_small_file(name.substr(kFilePrefix.size()), subject);
  if (content.ends_with('\n')) content.pop_back();
  if (content.ends_with('\r')) content.pop_back();
  return content;
}

// `fit` gets each value, with the text that is written before and after its variable.
template <typename Fit>
std::string substitute(std::string_view text, std::string_view subject, Fit fit) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    if (text.substr(at, 3) == "$${") {
      result += "${";
      at += 3;
    } else if (text.substr(at, 2) == "${") {
      const size_t end = text.find('}', at);
      if (end == std::string_view::npos) malformed(subject);
      result += fit(look_up(text.substr(at + 2, end - at - 2), subject), text.substr(0, at), text.substr(end + 1));
      at = end + 1;
    } else {
      result += text[at++];
    }
  }
  return result;
}

}  // namespace

std::string expand(std::string_view text, std::string_view subject) {
  return substitute(text, subject, [](std::string value, std::string_view, std::string_view) { return value; });
}

std::string expand_url(std::string_view text, std::string_view subject) {
  return substitute(text, subject, [](const std::string& value, std::string_view before, std::string_view after) {
    const size_t mark = before.find_last_of("?&=");
    const bool in_parameter = mark != std::string_view::npos && before[mark] == '=';
    const bool in_login = before.find("://") != std::string_view::npos && after.find('@') != std::string_view::npos;
    if (!in_parameter && !in_login) return value;
    // Colons stay, so that one variable can hold user:password.
    std::vector<std::string> pieces;
    for (const auto piece : base::split(value, ':')) pieces.push_back(base::percent_encode(piece));
    return fmt::to_string(fmt::join(pieces, ":"));
  });
}

bool reads_file(std::string_view text) {
  return text.find("${file:") != std::string_view::npos || text.find("${properties:") != std::string_view::npos;
}

void read_again(const std::function<void()>& read) {
  try {
    read();
  } catch (const base::ConfigError& error) {
    throw base::Rebuff(error.what(), error.fix());
  }
}

std::string read_small_file(const std::filesystem::path& file, std::string_view subject) {
  std::ifstream in(file, std::ios::binary);
  std::string content;
  std::array<char, 4096> block{};
  while (in && content.size() <= kLargestFile) {
    in.read(block.data(), block.size());
    content.append(block.data(), in.gcount());
  }
  if (in.eof()) return content;
  throw base::ConfigError(fmt::format("{}: cannot read {}: {}", subject, file.string(),
                                      in ? "it is larger than 4 MiB" : std::generic_category().message(errno)),
                          "check the path, which starts at the working directory, and that this user may read it");
}

}  // namespace connector

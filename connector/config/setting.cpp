#include "connector/config/setting.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/words.h"
#include "connector/config/times.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

constexpr size_t kDeepestNesting = 32;
// toml++ recurses once for each part of a dotted key, without a limit.
constexpr ptrdiff_t kMostDotsInLine = 4096;

void fill(Setting& setting, const toml::node& node, const std::string& file, size_t depth);

void add_child(Setting& parent, Setting child, const toml::node& node, const std::string& file, size_t depth) {
  child.origin = fmt::format("{}:{}", file, node.source().begin.line);
  if (depth == kDeepestNesting) child.fail(fmt::format("is nested more than {} deep", kDeepestNesting), "flatten it");
  fill(child, node, file, depth + 1);
  parent.children.push_back(std::move(child));
}

void fill_table(Setting& setting, const toml::table& table, const std::string& file, size_t depth) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
  std::ranges::sort(entries, [](auto a, auto b) { return a.first->source().begin < b.first->source().begin; });
  for (const auto& [key, node] : entries) {
    const std::string name(key->str());
    add_child(setting, {.key = name, .path = setting.path.empty() ? name : setting.path + '.' + name}, *node, file,
              depth);
  }
}

void fill(Setting& setting, const toml::node& node, const std::string& file, size_t depth) {
  if (const auto* table = node.as_table()) {
    fill_table(setting, *table, file, depth);
  } else if (const auto* list = node.as_array()) {
    setting.kind = Setting::Kind::list;
    for (const auto& item : *list) add_child(setting, {.key = setting.key, .path = setting.path}, item, file, depth);
  } else if (const auto* text = node.as_string()) {
    setting.kind = Setting::Kind::text;
    setting.written = text->get();
  } else if (const auto* flag = node.as_boolean()) {
    setting.kind = Setting::Kind::boolean;
    setting.written = fmt::to_string(flag->get());
  } else if (const auto* integer = node.as_integer()) {
    setting.kind = Setting::Kind::number;
    setting.written = fmt::to_string(integer->get());
  } else if (const auto* real = node.as_floating_point()) {
    if (!std::isfinite(real->get())) setting.fail("is not a finite number", "write a number, or put it in quotes");
    setting.kind = Setting::Kind::number;
    setting.written = fmt::format("{}", real->get());
    if (setting.written.find_first_of(".e") == std::string::npos) setting.written += ".0";
  } else {
    std::ostringstream time;
    time << toml::node_view(node);
    setting.kind = Setting::Kind::time;
    setting.written = time.str();
  }
}

// toml++ quotes what it found, which may be a password.
std::string without_found_text(std::string description) {
  description.erase(std::min(description.find(", saw"), description.size()));
  const size_t quote = description.find('\'');
  const auto says = [&](const char* word) { return description.find(word) < quote; };
  if (quote == std::string::npos || says("expected") || says("redefine")) return description;
  return description.replace(quote, description.rfind('\'') - quote + 1, "(not shown)");
}

toml::table parse_toml(std::string_view content, const std::string& file) {
  size_t number = 0;
  for (const std::string_view line : base::split(content, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') <= kMostDotsInLine) continue;
    throw base::ConfigError(fmt::format("{}:{}: the line has more than {} dots", file, number, kMostDotsInLine),
                            "break it into several lines");
  }
  try {
    return toml::parse(content);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    throw base::ConfigError(
        fmt::format("{}:{}: this is not TOML at column {}: {}", file, at.line, at.column,
                    without_found_text(std::string(error.description()))),
        "save the file as UTF-8 with plain spaces and quotes, put text in \"double quotes\" ('single' if "
        "it has a backslash), and "
        "keep each { ... } on one line");
  }
}

}  // namespace

Setting Setting::load(const std::filesystem::path& file) {
  Setting top{.origin = file.string()};
  fill(top, parse_toml(read_small_file(file, "config"), top.origin), top.origin, 0);
  return top;
}

std::string Setting::subject() const { return path.empty() ? origin + ": the config" : origin + ": `" + path + '`'; }

void Setting::fail(std::string_view problem, std::string fix) const {
  throw base::ConfigError(fmt::format("{} {}", subject(), problem), std::move(fix));
}

void Setting::append_written(std::string& out) const {
  out.append(key).append(1, '=').append(written).append(1, '\0');
  for (const Setting& child : children) child.append_written(out);
}

std::string Setting::scalar() const {
  if (kind == Kind::list || kind == Kind::table) fail("must be a single value", fmt::format("write {} = \"...\"", key));
  return expand(written, subject());
}

std::string Setting::text() const {
  if (kind != Kind::text) fail("must be a string", fmt::format("write {} = \"...\"", key));
  return scalar();
}

std::string Setting::url() const { return kind == Kind::text ? expand_url(written, subject()) : text(); }

bool Setting::flag() const { return base::choose(scalar(), {"false", "true"}, subject()) == 1; }

uint64_t Setting::positive_number() const {
  const std::string digits = scalar();
  uint32_t number = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  if (number == 0 || *end != 0) fail("must be a whole number from 1 to 4 billion", fmt::format("write {} = 5", key));
  return number;
}

std::chrono::milliseconds Setting::duration() const {
  const auto parsed = parse_duration(scalar());
  if (!parsed) fail("is not a duration", R"(write a number and a unit: "500ms", "5s" or "2m")");
  return *parsed;
}

const std::vector<Setting>& Setting::entries() const {
  if (kind != Kind::table) {
    fail("must be a table", fmt::format("write [{}] on a line of its own, or {} = {{ ... }}", path, key));
  }
  return children;
}

std::span<const Setting> Setting::items() const {
  return kind == Kind::list ? std::span(children) : std::span(this, 1);
}

std::span<const Setting> Setting::some_items() const {
  if (items().empty()) fail("is an empty list", "put at least one value in it");
  return items();
}

void Setting::allow_only(const std::vector<std::string>& keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    entry.fail("is an unknown key", base::suggest(entry.key, keys));
  }
}

const Setting* Setting::find(std::string_view name) const {
  const auto found = std::ranges::find(entries(), name, &Setting::key);
  return found == children.end() ? nullptr : &*found;
}

const Setting& Setting::require(std::string_view name, std::string_view example) const {
  const Setting* found = find(name);
  if (found == nullptr) fail(fmt::format("has no `{}`", name), fmt::format("add {} = {}", name, example));
  return *found;
}

std::vector<Setting> Setting::flattened() const {
  std::vector<Setting> leaves;
  for (const Setting& entry : entries()) {
    if (entry.kind != Kind::table) {
      leaves.push_back(entry);
      continue;
    }
    for (Setting& leaf : entry.flattened()) {
      leaf.key = entry.key + '.' + leaf.key;
      leaves.push_back(std::move(leaf));
    }
  }
  return leaves;
}

}  // namespace connector

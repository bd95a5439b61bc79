#include "connector/import/connect_settings.h"

#include <fmt/format.h>

#include "base/letter_case.h"
#include "base/words.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

// Of ${PROVIDER:PATH:KEY} or ${PROVIDER:KEY}; empty for a provider that has no counterpart here.
std::optional<std::string> our_variable(std::string_view reference, const Properties& worker) {
  const std::string provider(reference.substr(0, reference.find(':')));
  const std::string_view place = reference.substr(provider.size() + 1);
  const size_t colon = place.find(':');
  const std::string_view key = place.substr(colon + 1);
  const auto declared = worker.find("config.providers." + provider + ".class");
  const std::string kind =
      base::lower_case(declared == worker.end() ? provider : declared->second.substr(declared->second.rfind('.') + 1));
  if (kind.starts_with("env")) return std::string(key);
  if (colon == std::string_view::npos) return std::nullopt;
  if (kind.starts_with("file")) return fmt::format("properties:{}", place);
  if (kind.starts_with("dir")) return fmt::format("file:{}/{}", place.substr(0, colon), key);
  return std::nullopt;
}

}  // namespace

ConnectSettings::ConnectSettings(Properties values, const Properties& worker, ImportNotes& notes, std::string prefix)
    : values_(std::move(values)), worker_(worker), notes_(notes), prefix_(std::move(prefix)) {}

std::vector<std::string> ConnectSettings::keys_under(const std::string& prefix) const {
  std::vector<std::string> keys;
  for (auto entry = values_.lower_bound(prefix); entry != values_.end() && entry->first.starts_with(prefix); ++entry)
    keys.push_back(entry->first.substr(prefix.size()));
  return keys;
}

ConnectSettings ConnectSettings::split_off(const std::string& prefix) {
  Properties part;
  for (const std::string& key : keys_under(prefix)) part[key] = std::move(values_.extract(prefix + key).mapped());
  return {std::move(part), worker_, notes_, prefix_ + prefix};
}

std::optional<std::string> ConnectSettings::take_text(std::initializer_list<std::string> keys) {
  taken_.insert(keys);
  for (const std::string& key : keys) {
    const auto found = values_.find(key);
    if (found != values_.end() && !base::trim(found->second).empty())
      return with_our_variables(key, base::trim(found->second));
  }
  return std::nullopt;
}

std::optional<std::string> ConnectSettings::take(std::initializer_list<std::string> keys) {
  const std::optional<std::string> text = take_text(keys);
  return text ? std::optional(expand(*text, prefix_ + *keys.begin())) : std::nullopt;
}

bool ConnectSettings::take_flag(const std::string& key, bool otherwise) {
  const std::optional<std::string> value = take({key});
  return value ? base::choose(*value, {"false", "true"}, prefix_ + key) == 1 : otherwise;
}

std::vector<std::string> ConnectSettings::take_list(std::initializer_list<std::string> keys) {
  std::vector<std::string> items;
  const std::string text = take(keys).value_or("");
  bool goes_on = false;
  for (const std::string_view piece : base::split(text, ',')) {
    (goes_on ? items.back() : items.emplace_back()) += piece;
    goes_on = piece.ends_with('\\');
    if (goes_on) items.back().back() = ',';
  }
  for (std::string& item : items) item = std::string(base::trim(item));
  std::erase(items, "");
  return items;
}

std::string ConnectSettings::take_choice(const std::string& key,
                                         std::initializer_list<std::pair<const char*, const char*>> choices) {
  const std::optional<std::string> value = take({key});
  std::vector<std::string> known;
  for (const auto& [theirs, ours] : choices) {
    if (!value || base::lower_case(*value) == base::lower_case(theirs)) return ours;
    known.emplace_back(theirs);
  }
  refuse(key, fmt::format("only {} can be carried", base::listed(known, "or")));
  return choices.begin()->second;
}

void ConnectSettings::ignore(std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    taken_.insert(key);
    if (!key.ends_with('.')) continue;
    for (const std::string& rest : keys_under(key)) taken_.insert(key + rest);
  }
}

void ConnectSettings::refuse(const std::string& key, std::string_view why) {
  taken_.insert(key);
  notes_.uncarried.push_back(fmt::format("{}{}: {}", prefix_, key, why));
}

void ConnectSettings::warn(const std::string& key, std::string_view what) {
  taken_.insert(key);
  notes_.warnings.push_back(fmt::format("{}{}: {}", prefix_, key, what));
}

void ConnectSettings::refuse_the_rest() {
  for (const auto& [key, value] : values_) {
    if (!taken_.contains(key) && !base::trim(value).empty()) refuse(key, "aftercommit has nothing like it");
  }
}

std::string ConnectSettings::with_our_variables(const std::string& key, std::string_view value) {
  std::string result;
  for (size_t start = 0; (start = value.find("${")) != std::string_view::npos;) {
    result += value.substr(0, start);
    value.remove_prefix(start + 2);
    const std::string_view reference = value.substr(0, value.find('}'));
    const bool names_provider = reference.size() < value.size() && reference.find(':') != std::string_view::npos;
    const std::optional<std::string> ours = names_provider ? our_variable(reference, worker_) : std::nullopt;
    if (names_provider && !ours) refuse(key, "only the config providers env, file and directory can be carried");
    result += ours ? "${" + *ours : "$${";
    if (ours) value.remove_prefix(reference.size());
  }
  return result.append(value);
}

}  // namespace connector

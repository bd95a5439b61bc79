#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "connector/config/properties.h"

namespace connector {

// What an import has to tell beside the config. Each entry starts with the setting that it is about.
struct ImportNotes {
  std::vector<std::string> uncarried;  // these change what consumers get
  std::vector<std::string> warnings;
};

// Settings of Kafka Connect, which know whether somebody has taken them. It borrows `notes`.
// What it gives has ${env:...} and ${file:...} as our variables, and any other ${ as $${.
class ConnectSettings {
 public:
  // `worker` names the config providers. `prefix` was before each key, and goes before it in the notes.
  ConnectSettings(Properties values, const Properties& worker, ImportNotes& notes, std::string prefix = "");

  bool has(const std::string& key) const { return values_.contains(key); }
  // The keys that start with `prefix`, without it.
  std::vector<std::string> keys_under(const std::string& prefix) const;
  // Moves those keys to settings of their own.
  ConnectSettings split_off(const std::string& prefix);

  // The first of the keys that is set and not empty, with its variables left in.
  std::optional<std::string> take_text(std::initializer_list<std::string> keys);
  // The others fill the variables in, and throw ConfigError if they cannot.
  std::optional<std::string> take(std::initializer_list<std::string> keys);
  bool take_flag(const std::string& key, bool otherwise);
  // The items between commas; \, is a comma within one.
  std::vector<std::string> take_list(std::initializer_list<std::string> keys);
  // What `choices` pairs with the value, in any letter case; the first stands for a missing or unknown one.
  std::string take_choice(const std::string& key, std::initializer_list<std::pair<const char*, const char*>> choices);
  // Takes keys that change nothing for consumers. One that ends in a dot stands for all that start with it.
  void ignore(std::initializer_list<std::string> keys);

  void refuse(const std::string& key, std::string_view why);
  void warn(const std::string& key, std::string_view what);
  // Refuses every key that nobody has taken.
  void refuse_the_rest();

 private:
  std::string with_our_variables(const std::string& key, std::string_view value);

  Properties values_;
  const Properties& worker_;
  ImportNotes& notes_;
  std::string prefix_;
  std::set<std::string> taken_;
};

}  // namespace connector

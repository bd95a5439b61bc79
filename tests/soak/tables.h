#pragma once

#include <map>

#include "tests/soak/database.h"

namespace soak {

// Renames and swaps the tables that the writers are writing. There must be one of each scanned kind. For the main
// thread; `database` outlives it.
class Tables {
 public:
  explicit Tables(Database& database) : database_(database) {}

  // One with other rows takes the name of the table under [[changes]].
  void swap_ledger();
  void rename_ledger_away_and_back();
  // Between the two names that the event matches.
  void rename_guests();
  // Those of Accounts that a rule names and masks.
  void rename_columns();
  // As gh-ost ends a migration, for one of four kinds of rule.
  void swap_for_shadow(uint32_t choice);

  // For Truth.
  const std::map<int, int>& replacements() const { return replacements_; }

 private:
  Scanned newest(bool event) const;

  Database& database_;
  std::map<int, int> replacements_;
};

}  // namespace soak

#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/expression/term.h"

namespace connector::expr {

using Terms = std::vector<Term*>;

// The type of a string literal.
Type literal_text();
// "a number", for errors.
std::string_view describe(const Type& type);

// Brings terms of different types together as the server does, by changing them in place. Each method throws
// ConfigError for a mix that the server would coerce, or whose result there depends on more than the values.
class Mixer {
 public:
  // Borrows both.
  Mixer(const Source& source, const std::string& time_zone) : source_(source), time_zone_(time_zone) {}

  // Widens a number.
  static void widen(Term& term, Kind kind);
  // Makes texts of the terms, and returns the type that has their common collation.
  Type as_texts(const Terms& terms, size_t at) const;
  // Gives `user` the collation of a type from `as_texts`.
  void collate(Term& user, const Type& type) const;
  // Lets `user` compare the first term with each of the others.
  void make_comparable(Term& user, const Terms& terms) const;
  // The type of a choice among the terms, but for `nullable`.
  Type as_results(const Terms& terms, size_t at) const;

 private:
  void make_text(Term& term) const;
  Type common_collation(const Type& a, const Type& b, size_t at) const;
  void compare_with_json(Term& user, const Terms& terms) const;
  void compare_numbers(const Term& user, const Terms& terms) const;
  void compare_moments(const Terms& terms) const;
  void read_moment(Term& literal, Kind kind) const;
  int64_t instant_of(const Term& literal) const;
  void show_wall_clock(Term& term) const;
  cctz::time_zone zone(size_t at, std::string_view other_fix) const;

  const Source& source_;
  const std::string& time_zone_;
};

}  // namespace connector::expr

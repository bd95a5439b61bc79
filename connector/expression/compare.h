#pragma once

#include "connector/expression/term.h"

namespace connector::expr {

// Orders two computed terms that Mixer::make_comparable has prepared for `user`: negative, zero or positive.
// Of two JSON values it tells only whether they are equal.
int compare(Term& user, const Term& a, const Term& b);

// A computed number.
double real_of(const Term& term);

}  // namespace connector::expr

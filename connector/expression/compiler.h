#pragma once

#include <string>

#include "connector/expression/term.h"

namespace connector::expr {

// Binds and types an expression. Throws ConfigError.
Term compile(const Expression::Syntax& syntax, const Binder& bind, const std::string& time_zone);

// Throws ConfigError unless the term is a truth value or a number.
void require_condition(const Source& source, const Term& term);

// The column that would hold a computed result.
binlog::Column column_of(const Type& type);

}  // namespace connector::expr

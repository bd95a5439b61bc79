#pragma once

#include "connector/expression/term.h"

namespace connector::expr {

// `compute` for the operations that take or give text or JSON. Each is NULL if any argument is.
bool compute_on_text(Term& term, const Inputs& inputs);

// The server's text for a computed term that is neither a real nor a TIMESTAMP. May overwrite `buffer` and borrow it.
std::string_view text_of(const Term& term, std::string& buffer);

}  // namespace connector::expr

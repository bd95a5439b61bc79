#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/binding/filter.h"
#include "connector/writeback/due_rows.h"

namespace connector {

// Those of the rows that `resend` has found which also pass `when` and `unless`.
std::vector<size_t> sift_due(const binlog::RowSet& rows, Filter& filter, const Resend& resend, DueRows& finder);

// Whether a selected row has had all its tries.
bool is_exhausted(const Resend& resend, const binlog::Row& row);

// Appends the literals of a row's key.
void append_key_literals(std::vector<std::string>& out, const binlog::Row& row);

}  // namespace connector

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/client/session.h"

namespace connector {

// Places in a KeyList, in ascending order.
using Rows = std::vector<size_t>;

Rows without(const Rows& rows, const Rows& others);

// Rows of one table, given by their keys' SQL literals, one row after another. Borrows both spans.
// A `prefix` is empty, or a table's alias with its dot.
class KeyList {
 public:
  KeyList(std::span<const std::string> columns, std::span<const std::string> literals)
      : columns_(columns), literals_(literals) {}

  std::span<const std::string> columns() const { return columns_; }
  // The first place of each key.
  Rows distinct() const;
  std::vector<std::string> keys_of(const Rows& rows) const;
  // (1,'a')
  std::string tuple(size_t row) const;

  // SQL that is true of these rows, of which there is at least one.
  std::string in(std::span<const size_t> rows, std::string_view prefix = "") const;
  // SQL that gives the place of each of them, since only the server knows which key a stored value equals.
  std::string place(std::span<const size_t> rows, std::string_view prefix = "") const;

 private:
  std::span<const std::string> key(size_t row) const {
    return literals_.subspan(row * columns_.size(), columns_.size());
  }

  std::span<const std::string> columns_;
  std::span<const std::string> literals_;
};

// Runs a query whose first column is a KeyList::place().
Rows read_places(binlog::Session& session, std::string_view sql);

}  // namespace connector

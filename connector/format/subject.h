#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binlog/value/row.h"
#include "binlog/wire/position.h"

namespace connector {

// The rows that one include adds to one message, in order. They borrow from whoever found them.
struct IncludedRows {
  binlog::TablePtr table;  // may be null if there are none
  std::vector<binlog::Row> rows;
  bool over_limit = false;
};

// All that the values of one message are taken from. It borrows all of it.
struct Subject {
  binlog::Row row;
  binlog::Row old;                         // before an update or a delete
  std::span<const IncludedRows> included;  // for each of the rule's includes
  // The text of each IncludeSlot; empty for NULL, and where there is no row.
  std::span<const std::optional<std::string>> included_texts;

  std::string_view id;
  std::string_view type;
  std::string_view op;
  std::string_view position;  // empty for a row that was selected
  binlog::Instant committed_at;
};

// A value that is worked out for each message. One thread.
class Computed {
 public:
  virtual ~Computed() = default;

  // The result lasts until the next call, and no longer than the subject. Throws Unsendable.
  virtual binlog::Value evaluate(const Subject& subject) = 0;
  // The result, described as a column; null if it is a truth value, or has been converted.
  virtual const binlog::Column* column() const = 0;
};

}  // namespace connector

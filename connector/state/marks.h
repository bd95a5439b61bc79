#pragma once

#include <string>
#include <vector>

#include "binlog/value/row.h"

namespace connector {

// Rows of one table that are to be changed in one way, once their messages are acknowledged.
// Doing it twice is the same as doing it once. Every literal is one of binlog::sql_literal.
struct MarkGroup {
  // A value that the rows had when they were sent, and must still have.
  struct Expectation {
    std::string column;
    std::string literal;
    bool operator==(const Expectation&) const = default;
  };

  std::string rule;  // RuleRecord::key
  binlog::TableName table;
  std::vector<std::string> key_columns;
  // A resend stamps the rows, and raises the count that is its one expectation, if any. Otherwise it is mark_sent.
  bool resent = false;
  std::vector<Expectation> expected;
  std::vector<std::string> keys;  // literals, one row after another
  // Any of several twins may have sent the rows, and `rule` is their identity. Such rows are never deleted.
  bool ambiguous = false;

  size_t rows() const { return keys.size() / key_columns.size(); }
  bool operator==(const MarkGroup&) const = default;
};

class Marks {
 public:
  // About what a group takes in a checkpoint, besides its keys.
  static constexpr size_t kGroupBytes = 200;

  // `expected` are columns of the row.
  void add(const std::string& rule, const binlog::Row& row, bool resent, std::span<const size_t> expected);
  void add(MarkGroup group);
  void take_from(Marks& other);

  const std::vector<MarkGroup>& groups() const { return groups_; }
  bool empty() const { return groups_.empty(); }
  size_t rows() const;
  // About what they take in a checkpoint.
  size_t bytes() const { return bytes_; }

  bool operator==(const Marks&) const = default;

 private:
  std::vector<MarkGroup> groups_;
  size_t bytes_ = 0;
};

}  // namespace connector

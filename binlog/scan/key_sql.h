#pragma once

#include <string>
#include <vector>

#include "binlog/scan/cursor.h"

namespace binlog {

// SQL that sorts and compares a table's rows in one order, which need not be the order that its columns have now.
// It borrows the table. Calls throw Fault for a key that no row could have.
class KeySql {
 public:
  // How a TIMESTAMP is compared. Only in UTC does each have a literal of its own.
  enum class Instants : uint8_t {
    in_utc,      // as itself, so that an index serves
    any_zone,    // by its seconds since 1970
    as_seconds,  // the column holds those seconds
  };

  // `order` comes from read_key_index or scanned_ranges.
  KeySql(const TableDef& table, std::vector<KeyColumn> order, Instants instants);

  std::string order_by(bool backwards = false) const;
  // Conditions on a row.
  std::string after(const ScanKey& key) const { return compare(expressions_, literals(key), true); }
  std::string up_to(const ScanKey& key) const { return compare(expressions_, literals(key), false); }
  // A condition on two keys.
  std::string is_after(const ScanKey& a, const ScanKey& b) const { return compare(literals(a), literals(b), true); }
  // What an index in this order has for the key.
  std::vector<std::string> literals(const ScanKey& key) const;

 private:
  std::string literal(const KeyColumn& column, std::string cell) const;
  std::string compare(const std::vector<std::string>& left, const std::vector<std::string>& right, bool after) const;

  const TableDef& table_;
  std::vector<KeyColumn> order_;
  Instants instants_;
  std::vector<std::string> expressions_;
};

// A condition for the rows that are in none of the ranges; empty if there are none.
std::string outside(const std::vector<KeyRange>& ranges, const TableDef& table, KeySql::Instants instants);

}  // namespace binlog

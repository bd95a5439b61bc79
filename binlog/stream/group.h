#pragma once

#include <exception>
#include <utility>
#include <vector>

#include "binlog/stream/transaction.h"
#include "binlog/wire/log_parser.h"

namespace binlog {

// Gathers the entries of one transaction, which are not final until it ends. Does no I/O but for spilling.
class Group {
 public:
  explicit Group(const std::filesystem::path& spill_directory) : transaction_(spill_directory) {}

  Transaction& transaction() { return transaction_; }
  void clear();

  // `table` is null for one that is not captured.
  void map_table(uint64_t id, TablePtr table);
  void add_rows(const LogEntry& entry);
  void set_savepoint(std::string_view logged_name);
  void roll_back_to(std::string_view logged_name);

  // A fault counts only if the transaction takes effect, which for XA is known much later.
  bool has_fault() const { return fault_ != nullptr; }
  const std::exception_ptr& fault() const { return fault_; }
  void defer_fault(std::exception_ptr fault) { fault_ = std::move(fault); }
  void throw_deferred_fault() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  Transaction transaction_;
  std::vector<std::pair<uint64_t, TablePtr>> statement_tables_;
  std::vector<uint64_t> savepoint_sizes_;  // of the rows, at each of transaction_.savepoints
  std::exception_ptr fault_;
};

}  // namespace binlog

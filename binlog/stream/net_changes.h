#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/duplicate_key_filter.h"
#include "base/spill_map.h"
#include "base/spool.h"
#include "binlog/stream/transaction.h"

namespace binlog {

// Finds what a transaction did to each row in the end, in bounded memory. One thread.
//
// A first pass finds the keys that are touched more than once. If there are any, a second links the changes of each row
// into a chain, following it from key to key; a delete and a later insert of its key are one chain too. The caller's
// own pass then meets each chain at its first change. A table without a key is keyed by the whole row, so several
// chains can stand at one key.
class NetChanges {
 public:
  enum class Deletes {
    undo,  // an insert and a delete are nothing; a delete and an insert are an update
    tidy,  // as in an outbox, where every insert counts, with its last values
  };

  NetChanges(const std::filesystem::path& spill_directory, Deletes deletes)
      : deletes_(deletes), keys_(spill_directory), links_(spill_directory) {}

  // `wanted` has a flag for each table of `log`. Borrows `log`. Throws Outage if it is stopped.
  void open(const RowLog& log, const std::vector<bool>& wanted, const std::stop_token& stop);

  // Call it with each change of the wanted tables, in order. Empty unless the change is the first of its row, and the
  // row ends up different. The result has the row's last `after`, and that change's address. The rows last as long as
  // `change`, and until the next call.
  std::optional<Change> next(const Change& change);

 private:
  // Chains go by the number of their first change, from 1.
  using Chain = uint32_t;

  // One for each change of a tracked table.
  struct Link {
    enum class Role : uint32_t { only, first, later };

    Role role = Role::only;
    Chain below = 0;  // the next chain in the same state at the same key
    ChangeAddress last;
  };

  // The top chains at one key.
  struct Stacks {
    Chain live = 0;
    Chain deleted = 0;
  };

  template <typename Visit>
  void for_each_tracked(const RowLog& log, const std::stop_token& stop, Visit visit);
  bool find_repeats(const RowLog& log, const std::stop_token& stop);
  void add(const Change& change);
  base::Hash key_of(size_t table, const Row& row);
  Stacks load(const base::Hash& key);
  void store(const base::Hash& key, Stacks stacks);
  Link next_link();
  bool same_values(const Row& a, const Row& b);

  Deletes deletes_;
  std::vector<bool> tracked_;
  ChangeCursor cursor_;
  base::DuplicateKeyFilter repeats_;
  base::SpillMap keys_;  // only those that may repeat, so that a bulk change of each row once stays in memory
  base::Spool links_;
  uint64_t links_read_ = 0;
  std::string_view unread_;
  std::string buffer_;
  std::string scratch_;
  std::string other_scratch_;
};

}  // namespace binlog

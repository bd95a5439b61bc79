#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "connector/binding/fields.h"

namespace connector {

// The limits of one include in one message. Past any of them, the parent row is unsendable.
inline constexpr size_t kMostIncludedRows = 100'000;
inline constexpr size_t kMostIncludedJson = size_t{16} << 20;
inline constexpr size_t kMostIncludedMemory = size_t{48} << 20;  // all columns of the rows, as RowSet::bytes counts

// One `include`, compiled for one parent table. Does no I/O. It borrows as `parent` does. One thread.
class CompiledInclude {
 public:
  // `index` is into RuleConfig::includes; of `uses`, it keeps those that are this include's. Throws ConfigError.
  CompiledInclude(const RuleTable& parent, size_t index, const IncludeUses& uses);

  const Include& config() const { return *include_; }
  const RuleTable& parent() const { return parent_; }
  // The included table of this parent.
  const binlog::TableName& table() const { return table_; }
  const std::vector<size_t>& parent_columns() const { return parent_columns_; }

  // Fits the include to a definition of the included table. Throws ConfigError for a missing column.
  void compile(const binlog::TablePtr& table);
  // Null until `compile`.
  const binlog::TablePtr& compiled_for() const { return compiled_for_; }
  // The record of one of this include's slots, in that table.
  const RecordField& record_of(size_t slot) const { return std::ranges::find(slots_, slot, &Slot::index)->record; }
  // Sets the texts of this include's slots, but for those that an Encoder writes. Throws as `compile` does, and
  // Unsendable.
  void fill(const IncludedRows& included, std::span<std::optional<std::string>> texts);

 private:
  struct Slot {
    size_t index = 0;
    IncludeSlot wanted;
    CompiledTemplate encoder;
    RecordField record;
  };

  [[noreturn]] void refuse_as_too_large() const;

  RuleTable parent_;
  size_t index_;
  const Include* include_;
  binlog::TableName table_;
  std::vector<size_t> parent_columns_;
  binlog::TablePtr compiled_for_;
  std::vector<Slot> slots_;
  std::vector<std::shared_ptr<BoundExpression>> expressions_;
  std::string buffer_;
  std::string scratch_;
};

}  // namespace connector

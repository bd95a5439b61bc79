#include "connector/include/include_resolver.h"

#include "base/assert.h"

namespace connector {

bool IncludeResolver::may_read_source(const CompiledInclude& include, const Parent& parent) {
  if (has_null(parent.row(), include.parent_columns())) return false;
  // An update's transaction may hold only some of the list. An insert's holds all that there can be yet.
  return !parent.from_log || include.config().always_query || parent.change.before || include.config().one;
}

bool IncludeResolver::reads_source(const CompiledInclude& include, const Parent& parent) {
  if (!may_read_source(include, parent)) return false;
  const binlog::Change& change = parent.change;
  if (!parent.from_log || include.config().always_query || (change.before && change.after)) return true;
  return !index_.has_rows(include, parent.row(), !change.after);
}

// A table that has no rows for the parent may not exist at all, which must not pass for an empty list.
bool IncludeResolver::is_at_hand(const CompiledInclude& include, const Parent& parent) {
  if (reads_source(include, parent)) return source_.fetched(include, parent.row()) != nullptr;
  return source_.knows_partner(include) || index_.has_rows(include, parent.row(), !parent.change.after);
}

void IncludeResolver::fetch(const CompiledInclude& include, std::span<const binlog::Row> parents) {
  parents.empty() ? void(source_.partner(include)) : void(source_.fetch(include, parents));
}

std::span<const IncludedRows> IncludeResolver::resolve(std::span<const CompiledInclude> includes,
                                                       const Parent& parent) {
  copies_.clear();
  resolved_.clear();
  for (const CompiledInclude& include : includes) {
    if (reads_source(include, parent)) {
      const IncludedRows* fetched = source_.fetched(include, parent.row());
      ASSERT_HOLDS(fetched != nullptr);
      resolved_.push_back(*fetched);
      continue;
    }
    IncludedRows& included = resolved_.emplace_back();
    auto found = index_.find(include, parent.row(), !parent.change.after);
    if (!found) {
      included.table = source_.partner(include);
      continue;
    }
    const binlog::RowSet& rows = copies_.emplace_back(std::move(*found));
    included.table = rows.table();
    included.over_limit =
        !include.config().one && (rows.size() > kMostIncludedRows || rows.bytes() > kMostIncludedMemory);
    for (size_t i = 0; i < rows.size() && !included.over_limit; ++i) included.rows.push_back(rows[i]);
  }
  return resolved_;
}

}  // namespace connector

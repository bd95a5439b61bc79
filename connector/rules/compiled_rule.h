#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "binlog/stream/transaction.h"
#include "connector/binding/filter.h"
#include "connector/encoding/encoder.h"
#include "connector/include/compiled_include.h"
#include "connector/rules/output.h"
#include "connector/rules/render_context.h"

namespace connector {

// A row that a rule may have something to say of. It borrows the row.
struct Occasion {
  binlog::Change change;  // a snapshot's or a resend's has only `after`
  uint64_t ordinal = 0;   // counts the changes to this table in the transaction; in a snapshot, the scan's cause
  Cause cause = Cause::log;
  const Resend* resend = nullptr;

  const binlog::Row& row() const { return change.after ? change.after : change.before; }
};

// Makes the messages of one rule.
class MessageBuilder {
 public:
  virtual ~MessageBuilder() = default;

  virtual std::span<CompiledInclude> includes() { return {}; }
  // `included` has the rows for each of `includes`. Throws Unsendable, UnregisteredSchema, or a Fault if no row like
  // this can be sent.
  virtual void build(const Occasion& occasion, std::span<const IncludedRows> included, RenderContext& context) = 0;
  // What a registry will be asked to have, as far as that does not depend on a row. Includes must be compiled.
  virtual std::vector<SubjectSchema> schemas() = 0;
};

// One rule of any kind, compiled for one definition of one table. One thread.
struct CompiledRule {
  std::shared_ptr<const BoundRule> bound;
  Filter filter;
  std::unique_ptr<MessageBuilder> builder;

  bool fires(const Occasion& occasion) {
    const binlog::Change& change = occasion.change;
    return occasion.cause == Cause::log ? filter.passes(change.before, change.after)
                                        : filter.passes_scanned(change.after);
  }
};

}  // namespace connector

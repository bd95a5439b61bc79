#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "binlog/stream/transaction.h"
#include "connector/config/config.h"
#include "connector/expression/filter.h"
#include "connector/rules/render_context.h"

namespace connector {

// The messages that a rule makes of a change. Calls throw Fault for a row that cannot be sent.
class MessageBuilder {
 public:
  virtual ~MessageBuilder() = default;

  // `ordinal` counts the changes to this table in the transaction.
  virtual void write(const binlog::Change& change, uint64_t ordinal, RenderContext& writer) = 0;
  virtual void write_scanned(const binlog::Row& row, RenderContext& writer) = 0;
};

// One rule of any kind, compiled for one definition of one table.
struct Rule {
  const RuleConfig* config;
  Filter filter;
  std::unique_ptr<MessageBuilder> layout;
  std::vector<size_t> unchanged_for_mark;  // see check_writeback
};

}  // namespace connector

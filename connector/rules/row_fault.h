#pragma once

#include "binlog/error.h"

namespace connector {

// One row cannot be sent, and others still can: what `dead_letter` is for.
class RowFault : public binlog::Fault {
 public:
  explicit RowFault(const binlog::Fault& fault) : Fault(fault) {}
  explicit RowFault(const std::string& cause)
      : Fault(cause,
              "leave such rows out with `when`, set dead_letter in [sink], or pass over this transaction with "
              "`aftercommit offset CONFIG skip`") {}
};

}  // namespace connector

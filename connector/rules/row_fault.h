#pragma once

#include "binlog/wire/malformed.h"

namespace connector {

// One row cannot be sent, and others still can: what `dead_letter` is for.
class RowFault : public base::Fault {
 public:
  explicit RowFault(const base::Fault& fault) : base::Fault(fault) {}
  explicit RowFault(const std::string& cause)
      : base::Fault(cause,
                    "leave such rows out with `when`, set dead_letter in [sink], or pass over this transaction with "
                    "`aftercommit offset CONFIG skip`") {}
};

}  // namespace connector

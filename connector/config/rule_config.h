#pragma once

#include "binlog/schema/table_filter.h"

namespace connector {

// One [[event]], [[outbox]] or [[changes]], as written.
struct RuleConfig {
  binlog::TableFilter tables;
};

}  // namespace connector

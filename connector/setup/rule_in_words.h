#pragma once

#include <string>
#include <vector>

#include "connector/binding/filter.h"
#include "connector/config/rule_config.h"

namespace connector {

// When a rule fires, and for which of the tables that there are:
// "OrderPaid fires when an update makes `status = 1` true, for shop.t_order_0 … shop.t_order_3".
std::string rule_in_words(const RuleConfig& rule, const std::vector<binlog::TableName>& tables);

// Why a change has not fired a rule: "`total > 1000` does not hold".
std::string miss_in_words(const Trigger& trigger, Filter::Miss miss);

}  // namespace connector

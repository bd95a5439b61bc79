#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "examples/shop/database.h"

namespace shop {

struct Message {
  std::string id;
  std::string type;
  nlohmann::json body;
};

// Does a message's work in the open transaction, and returns a line for the log. It throws to be tried again.
using Handler = std::function<std::string(Database&, const Message&)>;

// Has each message of `queues` take effect once in the database `schema`, however often it is delivered.
// It waits out an absent broker or database.
[[noreturn]] void consume(const std::string& schema, const std::vector<std::string>& queues, const Handler& handler);

}  // namespace shop

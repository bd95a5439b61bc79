#include "tests/support/shop.h"

#include <fmt/core.h>

namespace support {

Shop::Shop(MySql& server) : server_(server), database_(unique_name("shop")), session_(server.session()) {
  sql({"CREATE DATABASE " + database_, "USE " + database_,
       "CREATE TABLE orders (id BIGINT PRIMARY KEY, status VARCHAR(20) NOT NULL DEFAULT 'new', "
       "total DECIMAL(10,2) NOT NULL DEFAULT 0)"});
}

std::string Shop::order_created() const {
  return fmt::format(R"([[event]]
type = "OrderCreated"
table = "{}"
topic = "{}"
fields = {{ orderId = "id" }}
)",
                     orders(), topic());
}

std::string Shop::changes() const {
  return fmt::format("[[changes]]\ntables = [\"{}.*\"]\nsnapshot = false\n", database_);
}

void Shop::sql(std::initializer_list<std::string_view> statements) {
  for (const auto statement : statements) sql(statement);
}

void Shop::reconnect() {
  session_ = server_.session();
  sql("USE " + database_);
}

void Shop::place(int64_t id) { sql(fmt::format("INSERT INTO orders (id) VALUES ({})", id)); }

void Shop::place_each(int64_t first, int64_t last) {
  for (int64_t id = first; id <= last; ++id) place(id);
}

void Shop::place_together(int64_t first, int64_t last) {
  sql({fmt::format("SET cte_max_recursion_depth = {}", last - first + 1),
       fmt::format("INSERT INTO orders (id) WITH RECURSIVE n (i) AS (SELECT CAST({} AS SIGNED) UNION ALL "
                   "SELECT i + 1 FROM n WHERE i < {}) SELECT i FROM n",
                   first, last)});
}

}  // namespace support

#include "tests/support/shop.h"

#include <fmt/core.h>

namespace support {

std::string counter(int64_t count) {
  std::string digit = "(SELECT 0 AS d";
  for (int i = 1; i < 10; ++i) digit += fmt::format(" UNION ALL SELECT {}", i);
  std::string sum = "d1.d";
  std::string digits = digit + ") d1";
  for (int64_t unit = 10; unit < count; unit *= 10) {
    sum += fmt::format(" + {0} * d{0}.d", unit);
    digits += fmt::format(" JOIN {0}) d{1} ON {1} * d{1}.d < {2}", digit, unit, count);
  }
  return fmt::format("(SELECT {0} AS i FROM {1} WHERE {0} < {2})", sum, digits, count);
}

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
  sql(fmt::format("INSERT INTO orders (id) SELECT {} + i FROM {} n ORDER BY i", first, counter(last - first + 1)));
}

}  // namespace support

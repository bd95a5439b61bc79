#pragma once

#include <string>

#include "tests/support/mysql.h"

namespace support {

// A derived table, without its alias, whose column `i` counts from 0 up to below `count`. Any server can read it.
std::string counter(int64_t count);

// A new database with `orders (id BIGINT PRIMARY KEY, status VARCHAR(20) = 'new', total DECIMAL(10,2) = 0)`,
// and a session of its own in it. For one thread.
class Shop {
 public:
  explicit Shop(MySql& server);

  MySql& server() const { return server_; }
  const std::string& database() const { return database_; }
  std::string orders() const { return database_ + ".orders"; }
  std::string topic() const { return database_ + ".created"; }

  // An [[event]] that sends {"orderId":1} to topic(), keyed by the order's id. More keys may be appended.
  std::string order_created() const;
  // A [[changes]] for every table of the database.
  std::string changes() const;

  void sql(std::string_view statement) { session_.execute(statement); }
  void sql(std::initializer_list<std::string_view> statements);
  std::string value(std::string_view query) { return session_.value(query); }
  // After a restart of the server.
  void reconnect();

  void place(int64_t id);
  // A transaction for each order.
  void place_each(int64_t first, int64_t last);
  // One transaction for them all.
  void place_together(int64_t first, int64_t last);

 private:
  MySql& server_;
  std::string database_;
  binlog::Session session_;
};

}  // namespace support

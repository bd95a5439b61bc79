#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <variant>

namespace sql {
class Connection;
}

namespace shop {

// A connection to SHOP_MYSQL_ADDRESS that is always in a transaction. For one thread. Failures throw.
class Database {
 public:
  // The values of a statement's question marks.
  using Values = std::initializer_list<std::variant<int64_t, std::string>>;

  explicit Database(const std::string& schema);
  ~Database();

  // Returns the number of rows changed.
  int execute(const std::string& statement, Values values = {});
  // The first value of the first row; empty if there is none.
  std::string value(const std::string& query, Values values = {});

  void commit();
  void rollback();

 private:
  std::unique_ptr<sql::Connection> connection_;
};

}  // namespace shop

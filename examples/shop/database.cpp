#include "examples/shop/database.h"

#include <cppconn/driver.h>
#include <cppconn/prepared_statement.h>
#include <cppconn/resultset.h>

#include "examples/shop/environment.h"

namespace shop {
namespace {

std::unique_ptr<sql::PreparedStatement> prepare(sql::Connection& connection, const std::string& text,
                                                Database::Values values) {
  std::unique_ptr<sql::PreparedStatement> statement(connection.prepareStatement(text));
  unsigned index = 0;
  for (const auto& value : values) {
    if (const auto* number = std::get_if<int64_t>(&value)) {
      statement->setInt64(++index, *number);
    } else {
      statement->setString(++index, std::get<std::string>(value));
    }
  }
  return statement;
}

}  // namespace

Database::Database(const std::string& schema) {
  sql::ConnectOptionsMap options;
  options["hostName"] = "tcp://" + setting("SHOP_MYSQL_ADDRESS", "127.0.0.1:3306");
  options["userName"] = setting("SHOP_MYSQL_USER", "shop");
  options["password"] = setting("SHOP_MYSQL_PASSWORD", "");
  options["schema"] = schema;
  options["OPT_CHARSET_NAME"] = std::string("utf8mb4");
  options["OPT_RECONNECT"] = false;  // a silent reconnect would lose the first half of a transaction
  connection_.reset(get_driver_instance()->connect(options));
  connection_->setAutoCommit(false);
}

Database::~Database() = default;

int Database::execute(const std::string& statement, Values values) {
  return prepare(*connection_, statement, values)->executeUpdate();
}

std::string Database::value(const std::string& query, Values values) {
  const auto statement = prepare(*connection_, query, values);
  const std::unique_ptr<sql::ResultSet> result(statement->executeQuery());
  return result->next() ? result->getString(1).asStdString() : "";
}

void Database::commit() { connection_->commit(); }

void Database::rollback() { connection_->rollback(); }

}  // namespace shop

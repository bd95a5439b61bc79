// Locks stock for each new order, and frees it if the order is cancelled. aftercommit announces each lock as
// StockLocked, which comes back here after a delay.

#include <fmt/core.h>

#include "examples/shop/consumer.h"

namespace {

using nlohmann::json;
using shop::Database;

std::string reserve(Database& database, const std::string& order_sn, const json& items) {
  database.execute("INSERT INTO stock_task (order_sn) VALUES (?)", {order_sn});
  const int64_t task = std::stoll(database.value("SELECT LAST_INSERT_ID()"));
  for (const json& item : items) {
    const int64_t sku = item.at("skuId");
    const int64_t count = item.at("skuNum");
    if (database.execute("UPDATE stock SET locked = locked + ? WHERE sku_id = ?", {count, sku}) == 0) {
      throw std::runtime_error(fmt::format("no warehouse has product {}", sku));
    }
    database.execute(
        "INSERT INTO stock_task_detail (task_id, sku_id, sku_num, ware_id) "
        "SELECT ?, sku_id, ?, ware_id FROM stock WHERE sku_id = ?",
        {task, count, sku});
  }
  return fmt::format("order {}: stock locked", order_sn);
}

// Several messages, each with an id of its own, can ask for this. The details' status makes it happen once.
std::string release(Database& database, const std::string& order_sn) {
  const int changed = database.execute(
      "UPDATE stock_task task JOIN stock_task_detail detail ON detail.task_id = task.id JOIN stock USING (sku_id) "
      "SET detail.status = 'RELEASED', stock.locked = stock.locked - detail.sku_num "
      "WHERE task.order_sn = ? AND detail.status = 'LOCKED'",
      {order_sn});
  return fmt::format("order {}: cancelled, {}", order_sn, changed > 0 ? "stock released" : "no stock is locked");
}

// Covers an order that was cancelled before its stock was locked. One that is cancelled later sends OrderCancelled.
std::string review(Database& database, const std::string& order_sn) {
  const std::string status = database.value("SELECT status FROM shop.orders WHERE order_sn = ?", {order_sn});
  if (status.empty()) throw std::runtime_error("order not found");
  if (status == "CANCELLED") return release(database, order_sn);
  return fmt::format("order {}: {}, stock stays locked", order_sn, status);
}

std::string handle(Database& database, const shop::Message& message) {
  const std::string order_sn = message.body.at("orderSn");
  if (message.type == "OrderCreated") return reserve(database, order_sn, message.body.at("items"));
  if (message.type == "OrderCancelled") return release(database, order_sn);
  if (message.type == "StockLocked") return review(database, order_sn);
  throw std::runtime_error("unknown type " + message.type);
}

}  // namespace

int main() { shop::consume("inventory", {"stock.reserve.queue", "stock.release.stock.queue"}, handle); }

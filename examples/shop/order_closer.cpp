// Closes each order that is still unpaid when its time is up. aftercommit announces that as OrderCancelled.

#include <fmt/core.h>

#include "examples/shop/consumer.h"

namespace {

std::string close_if_unpaid(shop::Database& database, const shop::Message& message) {
  const std::string order_sn = message.body.at("orderSn");
  // One statement, so that a payment at the same moment either wins or finds the order closed.
  const int closed =
      database.execute("UPDATE orders SET status = 'CANCELLED' WHERE order_sn = ? AND status = 'UNPAID'", {order_sn});
  return fmt::format("order {}: time is up, {}", order_sn, closed > 0 ? "closed it" : "no need to close it");
}

}  // namespace

int main() { shop::consume("shop", {"order.release.order.queue"}, close_if_unpaid); }

// Declares the shop's exchanges and queues. It runs before aftercommit first does, because a message that finds
// only some of its bindings counts as delivered.

#include <fmt/core.h>

#include <exception>

#include "examples/shop/broker.h"
#include "examples/shop/environment.h"

namespace {

using shop::Broker;

const std::string kOrders = "order-event-exchange";
const std::string kStock = "stock-event-exchange";
const std::string kCoupons = "coupon-event-exchange";
const std::string kDeadLetters = "shop.dead.queue";

// A classic queue can lose a message while dead-lettering it. A quorum queue with these arguments cannot.
Broker::Arguments dead_letters_to(const std::string& exchange, const std::string& routing_key) {
  return {{"x-queue-type", "quorum"},
          {"x-dead-letter-strategy", "at-least-once"},
          {"x-overflow", "reject-publish"},
          {"x-dead-letter-exchange", exchange},
          {"x-dead-letter-routing-key", routing_key}};
}

// Nobody reads it: each message expires, and returns to the exchange under a new routing key.
void declare_delay(Broker& broker, const std::string& queue, const std::string& exchange, const std::string& in,
                   const std::string& out, int64_t seconds) {
  auto arguments = dead_letters_to(exchange, out);
  arguments["x-message-ttl"] = seconds * 1000;
  broker.declare_queue(queue, arguments);
  broker.bind(queue, exchange, in);
}

void declare_work(Broker& broker, const std::string& queue, const std::string& exchange, const std::string& pattern) {
  broker.declare_queue(queue, dead_letters_to("", kDeadLetters));
  broker.bind(queue, exchange, pattern);
}

void declare_all() {
  const int64_t order_ttl = std::stoi(shop::setting("SHOP_ORDER_TTL_SECONDS", "1800"));
  const int64_t stock_ttl = std::stoi(shop::setting("SHOP_STOCK_TTL_SECONDS", "3000"));
  Broker broker;
  for (const auto& exchange : {kOrders, kStock, kCoupons}) broker.declare_exchange(exchange);
  broker.declare_queue(kDeadLetters, {{"x-queue-type", "quorum"}});

  declare_delay(broker, "order.delay.queue", kOrders, "order.create.order", "order.release.order", order_ttl);
  declare_work(broker, "order.release.order.queue", kOrders, "order.release.order");

  declare_work(broker, "stock.reserve.queue", kOrders, "order.create.order");
  declare_delay(broker, "stock.delay.queue", kStock, "stock.locked", "stock.release", stock_ttl);
  declare_work(broker, "stock.release.stock.queue", kStock, "stock.release.#");
  broker.bind("stock.release.stock.queue", kOrders, "order.release.other.#");

  declare_work(broker, "coupon.deduct.queue", kCoupons, "coupon.deduct");
}

}  // namespace

int main() {
  try {
    declare_all();
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}

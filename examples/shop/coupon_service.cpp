// Deducts the coupon of each local message, and marks the message DONE so that aftercommit stops resending it.

#include <fmt/core.h>

#include "examples/shop/consumer.h"

namespace {

std::string deduct(shop::Database& database, const shop::Message& message) {
  const std::string order_sn = message.body.at("orderSn");
  const std::string code = message.body.at("coupon");
  if (database.execute("UPDATE coupon SET remaining = remaining - 1 WHERE code = ? AND remaining > 0", {code}) == 0) {
    throw std::runtime_error(fmt::format("no coupon {} is left", code));
  }
  database.execute("INSERT INTO deduction (code, order_sn) VALUES (?, ?)", {code, order_sn});
  // With the table on another server, this would follow the commit, and be done for repeats too.
  database.execute("UPDATE shop.local_message SET status = 'DONE', updated_at = NOW() WHERE id = ?", {message.id});
  return fmt::format("order {}: coupon {} deducted", order_sn, code);
}

}  // namespace

int main() { shop::consume("coupon", {"coupon.deduct.queue"}, deduct); }

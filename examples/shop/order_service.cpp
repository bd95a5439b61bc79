// The order service. It only writes rows: it knows of no broker, and is not linked with a client for one.

#include <fmt/core.h>

#include <chrono>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "examples/shop/database.h"

namespace {

using shop::Database;

constexpr const char* kUsage = R"(usage: shop-order place ORDER_SN COUPON SKU...   COUPON may be ''
       shop-order pay ORDER_SN
       shop-order simulate PER_SECOND SEED       random customers, until it is stopped
)";

void place(Database& database, const std::string& order_sn, const std::string& coupon,
           const std::vector<int64_t>& skus) {
  database.execute("INSERT INTO orders (order_sn) VALUES (?)", {order_sn});
  const int64_t id = std::stoll(database.value("SELECT LAST_INSERT_ID()"));
  if (!coupon.empty()) {
    database.execute("INSERT INTO local_message (biz_key, payload) VALUES (?, JSON_OBJECT('orderSn', ?, 'coupon', ?))",
                     {order_sn, order_sn, coupon});
  }
  for (const int64_t sku : skus) {
    if (database.value("SELECT name FROM product WHERE sku_id = ?", {sku}).empty()) {
      database.rollback();
      fmt::print(stderr, "order {} rolled back: there is no product {}\n", order_sn, sku);
      return;
    }
    database.execute("INSERT INTO order_item VALUES (?, ?, 1) ON DUPLICATE KEY UPDATE sku_num = sku_num + 1",
                     {id, sku});
  }
  database.commit();
  fmt::print(stderr, "order {} placed\n", order_sn);
}

void pay(Database& database, const std::string& order_sn) {
  const bool paid =
      database.execute("UPDATE orders SET status = 'PAID' WHERE order_sn = ? AND status = 'UNPAID'", {order_sn}) > 0;
  database.commit();
  fmt::print(stderr, "order {} {}\n", order_sn, paid ? "paid" : "is not waiting for payment");
}

// Half of the customers have a coupon and half pay. One item in ten is a product that does not exist.
[[noreturn]] void simulate(Database& database, int per_second, unsigned seed) {
  if (per_second < 1) throw std::invalid_argument("PER_SECOND must be at least 1");
  std::mt19937 random(seed);
  for (;;) {
    const std::string order_sn = database.value("SELECT UUID()");
    std::vector<int64_t> skus(1 + random() % 3);
    for (int64_t& sku : skus) sku = random() % 10 == 0 ? 404 : 1 + random() % 3;
    place(database, order_sn, random() % 2 == 0 ? "WELCOME" : "", skus);
    std::this_thread::sleep_for(std::chrono::microseconds(1'000'000 / per_second));
    if (random() % 2 == 0) pay(database, order_sn);
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() >= 4 && words[0] == "place") {
    std::vector<int64_t> skus;
    for (size_t i = 3; i < words.size(); ++i) skus.push_back(std::stoll(words[i]));
    Database database("shop");
    place(database, words[1], words[2], skus);
  } else if (words.size() == 2 && words[0] == "pay") {
    Database database("shop");
    pay(database, words[1]);
  } else if (words.size() == 3 && words[0] == "simulate") {
    Database database("shop");
    simulate(database, std::stoi(words[1]), std::stoul(words[2]));
  } else {
    fmt::print(stderr, kUsage);
    return 2;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}

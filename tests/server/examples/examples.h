#pragma once

#include "tests/server/common.h"

namespace support {

// The command line that runs an example's own config.
inline Strings run_example(std::string_view name) {
  return aftercommit({"run", project_file(fmt::format("examples/{}.toml", name))});
}

// A server of its own, as the examples' names are fixed, with the tables of some of them.
class ExampleDatabase : public MySql {
 public:
  explicit ExampleDatabase(const Strings& examples) : MySql(kGtids) {
    for (const auto& name : examples) run_file(project_file(fmt::format("examples/{}.sql", name)));
  }

  // The variables of the examples' configs.
  ProcessOptions to(const Kafka& kafka) const { return {{"MYSQL_URL=" + url(), "KAFKA_URL=" + kafka.url()}}; }
  ProcessOptions to(const RabbitMq& broker) const { return {{"MYSQL_URL=" + url(), "AMQP_URL=" + broker.url()}}; }
};

// The first cell of each row.
inline Strings column(MySql& mysql, std::string_view query) {
  Strings cells;
  for (const auto& row : mysql.query(query).rows) cells.push_back(row.at(0));
  return cells;
}

inline std::string shop_program(std::string_view name) { return fmt::format("{}/shop-{}", AFTERCOMMIT_SHOP_DIR, name); }

inline void declare_shop_queues(const RabbitMq& broker, std::chrono::seconds order_ttl,
                                std::chrono::seconds stock_ttl) {
  run_tool({shop_program("queues")},
           {{"AMQP_URL=" + broker.url(), fmt::format("SHOP_ORDER_TTL_SECONDS={}", order_ttl.count()),
             fmt::format("SHOP_STOCK_TTL_SECONDS={}", stock_ttl.count())}});
}

}  // namespace support

// What a condition and computed fields cost an event.

#include <array>

#include "tests/benchmark/race.h"

namespace benchmark {
namespace {

constexpr int64_t kRows = 2'000'000;
constexpr double kMostCost = 0.2;

struct Event {
  std::string title;
  std::string keys;
  Spread rates;
  Spread cpu_us;
};

// Every order meets the condition, and both bodies have the same fields, so the broker has the same work.
std::array<Event, 2> events() {
  const std::string fields = "[event.fields]\norderId = 'id'\nuserId = 'user_id'\ncreatedAt = 'created_at'\n";
  return {{{"plain", fields + "status = 'status'\ntotal = 'total'\norderNo = 'order_no'\n"},
           {"with a condition and three computed fields",
            "when = \"total >= 0 AND currency = 'EUR'\"\n" + fields +
                "status = \"CASE status WHEN 0 THEN 'UNPAID' WHEN 1 THEN 'PAID' ELSE 'OTHER' END\"\n"
                "total = 'total * quantity'\n"
                "orderNo = \"CONCAT(LEFT(order_no, 3), '****', RIGHT(order_no, 4))\"\n"}}};
}

}  // namespace

void measure_expressions(Bench& bench) {
  const std::string database = bench.new_database();
  const std::string start = bench.mysql.gtid_position();
  bench.fill(database, kRows / 100, 100);
  const auto run = [&](const Event& event) {
    return run_ours(bench, bench.event(database, start, event.keys), database, kRows);
  };

  std::array<Event, 2> both = events();
  for (int i = 0; i < kWarmingRuns; ++i) run(both[0]);
  for (int i = 0; i < bench.repeats; ++i) {
    for (Event& event : both) {
      const Run result = run(event);
      event.rates.add(result.rows_per_second);
      event.cpu_us.add(result.cpu_us_per_row);
    }
  }

  std::string table = "| event | thousand rows/s | CPU, µs a row |\n|---|---|---|\n";
  for (const Event& event : both)
    table += fmt::format("| {} | {} | {} |\n", event.title, event.rates.text(1000), event.cpu_us.text());
  const double share = both[1].rates.median() / both[0].rates.median();
  publish("expressions", table + '\n' + kVerdictHead +
                             verdict("the rate with expressions", figure(1 - kMostCost) + "× the plain event's",
                                     figure(share) + "×", share >= 1 - kMostCost));
}

}  // namespace benchmark

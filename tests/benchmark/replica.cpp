// Snapshots from a replica without GTIDs that is behind, beside the same from its primary.

#include "tests/benchmark/bench.h"
#include "tests/support/load.h"

namespace benchmark {
namespace {

constexpr int kSmallTables = 30;

double seconds_to_scan(const MySql& server, const Shop& shop, size_t rows) {
  Connector connector(
      {.source = server.url(), .rules = fmt::format("[[changes]]\ntables = ['{}.*']\n", shop.database())});
  const Clock::time_point start = Clock::now();
  connector.catch_up();
  const double seconds = seconds_since(start);
  const size_t sent = occurrences(read_file(connector.file()), "\n");
  if (sent != rows) throw std::runtime_error(fmt::format("a snapshot of {} rows sent {}", rows, sent));
  return seconds;
}

}  // namespace

void measure_replica(Bench& bench) {
  MySql primary;
  MySql replica;
  replica.replicate_from(primary, 2s);
  Shop large(primary);
  large.place_together(1, 200'000);
  Shop small(primary);
  small.place_together(1, 100);
  for (int i = 1; i < kSmallTables; ++i)
    small.sql(fmt::format("CREATE TABLE t{} (PRIMARY KEY (id)) SELECT * FROM orders", i));
  Shop busy(primary);
  replica.catch_up_with(primary);
  Load load(busy);
  load.wait_for_more(200);

  std::string table = kVerdictHead;
  for (const auto& [title, shop, rows] :
       {std::tuple("200,000 rows", &large, 200'000), {"30 tables of 100 rows", &small, kSmallTables * 100}}) {
    Spread direct;
    Spread behind;
    for (int i = 0; i < bench.repeats; ++i) {
      direct.add(seconds_to_scan(primary, *shop, rows));
      behind.add(seconds_to_scan(replica, *shop, rows));
    }
    table += verdict(title, fmt::format("twice the primary's {} s, plus 10 s", direct.text()), behind.text() + " s",
                     behind.median() <= 2 * direct.median() + 10);
  }
  load.finish();
  publish("replica", table);
}

}  // namespace benchmark

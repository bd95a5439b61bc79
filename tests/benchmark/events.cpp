// What an `include` that is read from the source, and `mark_sent`, cost an event.

#include "tests/benchmark/race.h"

namespace benchmark {
namespace {

const std::string kPlainFields =
    "fields = { orderId = 'id', orderNo = 'order_no', userId = 'user_id', total = 'total', createdAt = 'created_at'";
const std::string kPlain = kPlainFields + ", name = 'address' }\n";

// The runs are long enough to time, for the plain event too.
constexpr int64_t kEventRows = 1'000'000;

double bare_updates(Bench& bench, const std::string& database, int64_t rows) {
  constexpr int64_t kRowsInEach = 1000;
  const auto began = Clock::now();
  for (int64_t first = 1; first <= rows; first += kRowsInEach) {
    std::string ids;
    for (int64_t id = first; id < first + kRowsInEach; ++id) ids += fmt::format("{}{}", id == first ? "" : ",", id);
    bench.mysql.sql(fmt::format("UPDATE {}.orders SET sent = 1 WHERE id IN ({}) AND sent = 0", database, ids));
  }
  return static_cast<double>(rows) / seconds_since(began);
}

}  // namespace

void measure_includes(Bench& bench) {
  std::string table = kRatesHead;
  std::string verdicts = kVerdictHead;
  const auto compare = [&](const std::string& title, const std::string& database, const std::string& start,
                           int64_t rows) {
    const std::string snapshot = start == "now" ? "snapshot = true\n" : "";
    const std::string including =
        kPlainFields + ", name = 'user.name' }\n" +
        fmt::format(
            "include.user = {{ table = '{}.users', match = {{ id = 'user_id' }}, one = true, required = true }}\n",
            database);
    const auto run = [&](const std::string& keys) {
      return run_ours(bench, bench.event(database, start, snapshot + keys), database, rows);
    };
    Contestant plain{title + ", plain"};
    Contestant included{title + ", with the include"};
    run(kPlain);
    for (int i = 0; i < bench.repeats; ++i) {
      plain.add(run(kPlain));
      included.add(run(including));
    }
    table += row_of(plain) + row_of(included);
    verdicts += ratio_verdict(title, 1.0 / 3, "the plain event", included.times(plain));
  };
  std::string database;
  for (const auto& [rows, rows_in_each] : {std::pair<int64_t, int64_t>(kEventRows / 2, 1), {kEventRows, 100}}) {
    database = bench.new_database();
    // Each order has a user of its own, at a random place in that table.
    bench.mysql.sql(
        fmt::format("CREATE TABLE {}.users (id BIGINT PRIMARY KEY, name VARCHAR(200), level INT)", database));
    const std::string start = bench.mysql.gtid_position();
    bench.fill(database, rows / rows_in_each, rows_in_each);
    bench.mysql.sql({"SET sql_log_bin = 0",
                     fmt::format("INSERT IGNORE INTO {0}.users SELECT user_id, address, quantity FROM {0}.orders "
                                 "ORDER BY user_id",
                                 database),
                     "SET sql_log_bin = 1", fmt::format("ANALYZE TABLE {}.users", database)});
    compare(fmt::format("{}-row transactions", rows_in_each), database, start, rows);
  }
  compare("snapshot", database, "now", kEventRows);
  publish("includes", table + '\n' + verdicts);
}

void measure_marks(Bench& bench) {
  constexpr int64_t kMarkedRows = kEventRows / 2;
  const std::string database = bench.new_database();
  bench.mysql.sql({fmt::format("ALTER TABLE {}.orders ADD sent TINYINT NOT NULL DEFAULT 0 INVISIBLE", database),
                   fmt::format("GRANT UPDATE ON {}.* TO {}", database, kUser)});
  const std::string start = bench.mysql.gtid_position();
  bench.fill(database, kEventRows / 100, 100);
  const auto unmark = [&] {
    // Those that are sent and not yet marked are few.
    const std::string marked = bench.mysql.value(fmt::format("SELECT SUM(sent) FROM {}.orders", database));
    if (std::stoll(marked) < kMarkedRows * 9 / 10) throw std::runtime_error("only " + marked + " orders are marked");
    bench.mysql.sql({"SET sql_log_bin = 0", fmt::format("UPDATE {}.orders SET sent = 0 WHERE sent", database),
                     "SET sql_log_bin = 1"});
  };
  Contestant plain{"a plain event"};
  Contestant marking{"with `mark_sent`"};
  Contestant bare{"bare UPDATEs of 1,000 rows"};
  const std::string keys = kPlain + "mark_sent = { from = { sent = 0 }, set = { sent = 1 } }\n";
  run_ours(bench, bench.event(database, start, kPlain), database, kEventRows);
  for (int i = 0; i < bench.repeats; ++i)
    plain.add(run_ours(bench, bench.event(database, start, kPlain), database, kEventRows));
  for (int i = 0; i < bench.repeats; ++i) {
    marking.add(run_ours(bench, bench.event(database, start, fmt::format("when = 'id <= {}'\n", kMarkedRows) + keys),
                         database, kMarkedRows));
    unmark();
    bare.thousand_rows.add(bare_updates(bench, database, kMarkedRows) / 1000);
    unmark();
  }
  publish("marks", kRatesHead + row_of(plain) + row_of(marking) + row_of(bare) + '\n' + kVerdictHead +
                       ratio_verdict("`mark_sent`", 0.25, "the plain event", marking.times(plain)) +
                       ratio_verdict("or else", 0.8, "the bare UPDATEs", marking.times(bare)));
}

}  // namespace benchmark

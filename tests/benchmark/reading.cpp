// Reading the log with no broker, beside mysqlbinlog and the server's bare dump.

#include "binlog/client/dump.h"
#include "tests/benchmark/bench.h"

namespace benchmark {
namespace {

struct Stretch {
  std::string database;
  std::string from;
  std::string from_place;
  double million_rows = 0;
};

Stretch write_stretch(Bench& bench, int64_t transactions, int64_t rows_in_each) {
  Stretch stretch{bench.new_database(), bench.mysql.gtid_position(), bench.mysql.file_position(),
                  static_cast<double>(transactions * rows_in_each) / 1e6};
  bench.fill(stretch.database, transactions, rows_in_each);
  return stretch;
}

template <typename Work>
Spread rate(const Bench& bench, const Stretch& stretch, const Work& work) {
  Spread rates;
  for (int i = 0; i < bench.repeats; ++i) {
    const auto start = Clock::now();
    work();
    rates.add(stretch.million_rows / seconds_since(start));
  }
  return rates;
}

Spread of_tail(const Bench& bench, const Stretch& stretch, const std::string& table) {
  return rate(bench, stretch, [&] {
    run_tool(aftercommit({"tail", bench.source_url(), "--table", stretch.database + '.' + table, "--from", stretch.from,
                          "--to", "now"}),
             {.output = "/dev/null"});
  });
}

Spread of_mysqlbinlog(const Bench& bench, const Stretch& stretch) {
  const auto place = binlog::FilePosition::parse(stretch.from_place).value();
  return rate(bench, stretch, [&] {
    run_tool({bench.mysqlbinlog, "--no-defaults", "--read-from-remote-server", "--host=127.0.0.1", "--user=root",
              "--ssl-mode=DISABLED", fmt::format("--port={}", bench.mysql.port()),
              fmt::format("--start-position={}", place.offset), "-v", place.file},
             {.output = "/dev/null"});
  });
}

Spread of_bare_dump(const Bench& bench, const Stretch& stretch) {
  return rate(bench, stretch, [&] {
    const binlog::Endpoint root{
        .host = "127.0.0.1", .port = bench.mysql.port(), .user = "root", .ssl_mode = binlog::SslMode::disabled};
    binlog::Dump dump({root, {}}, binlog::Position::parse("", stretch.from).value(), binlog::Dump::End::stop);
    while (!dump.fetch().empty()) continue;
  });
}

}  // namespace

void measure_reading(Bench& bench) {
  std::string table = "| million rows/s | aftercommit | the other |\n|---|---|---|\n";
  std::string verdicts = '\n' + kVerdictHead;
  const auto compare = [&](const std::string& measure, const Spread& ours, const std::string& other,
                           const Spread& theirs, double target) {
    table += fmt::format("| {} | {} | {}: {} |\n", measure, ours.text(), other, theirs.text());
    verdicts += ratio_verdict(measure, target, other, ours.median() / theirs.median());
  };
  const Stretch small = write_stretch(bench, 400'000, 1);
  compare("uncaptured one-row transactions", of_tail(bench, small, "other"), "the bare dump",
          of_bare_dump(bench, small), 0.8);
  const Stretch large = write_stretch(bench, 30'000, 100);
  compare("uncaptured 100-row transactions", of_tail(bench, large, "other"), "the bare dump",
          of_bare_dump(bench, large), 0.8);
  compare("`tail` of 100-row transactions", of_tail(bench, large, "orders"), "`mysqlbinlog -v`",
          of_mysqlbinlog(bench, large), 2);
  publish("reading", table + verdicts);
}

}  // namespace benchmark

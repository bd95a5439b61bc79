#include "tests/server/binlog/scan/scan_fixture.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "binlog/schema/information_schema.h"
#include "binlog/stream/stream.h"

namespace support {
namespace {

binlog::Endpoint own_account(MySql& server, const std::string& user) {
  server.sql(fmt::format("CREATE USER {} IDENTIFIED BY '{}'", user, kPassword));
  server.sql("GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user);
  return {"127.0.0.1", server.port(), user, std::string(kPassword)};
}

}  // namespace

ScanTest::ScanTest(MySql& server)
    : server_(server),
      shop_(server),
      source_(own_account(server, shop_.database()), {}),
      reader_(source_, {}, "'+05:00'") {
  shop_.sql("SET sql_mode = 'ALLOW_INVALID_DATES', explicit_defaults_for_timestamp = ON");
}

void ScanTest::create(const std::string& definitions, const std::string& values, int rows, const std::string& options) {
  shop_.sql("DROP TABLE IF EXISTS t");
  shop_.sql(fmt::format("CREATE TABLE t (n INT NOT NULL, {}) {}", definitions, options));
  shop_.sql(fmt::format("INSERT IGNORE INTO t SELECT n, {} FROM (SELECT i AS n FROM {} c ORDER BY i LIMIT {}) s",
                        values, counter(rows), rows));
  cursor_ = {};
  more_ = true;
}

ScanTest::Numbers ScanTest::selected(const std::string& clauses) {
  Numbers found;
  for (const Strings& row : server_.query(fmt::format("SELECT n FROM {}.t {}", shop_.database(), clauses)).rows) {
    found.push_back(std::stoi(row[0]));
  }
  return found;
}

ScanTest::Numbers ScanTest::numbers(const binlog::RowSet& rows) {
  Numbers found;
  std::string scratch;
  const size_t column = *rows.table()->find("n");
  for (size_t i = 0; i < rows.size(); ++i)
    found.push_back(static_cast<int>(std::get<int64_t>(rows[i].value(column, scratch))));
  return found;
}

ScanTest::Numbers ScanTest::sorted(Numbers numbers) {
  std::ranges::sort(numbers);
  return numbers;
}

ScanTest::Numbers ScanTest::step(const binlog::TablePtr& definition, const std::string& condition) {
  const binlog::Chunk chunk = reader_.read_chunk(definition, condition, cursor_);
  cursor_ = chunk.cursor;
  more_ = chunk.more;
  return numbers(chunk.rows);
}

ScanTest::Numbers ScanTest::rest(const std::string& condition) {
  const binlog::TablePtr definition = table();
  Numbers all;
  for (int chunks = 0; chunks < 1000; ++chunks) {
    const Numbers some = step(definition, condition);
    all.insert(all.end(), some.begin(), some.end());
    if (!more_) return all;
  }
  ADD_FAILURE() << "the scan does not end";
  return all;
}

binlog::RowSet ScanTest::logged_rows() {
  const binlog::TableName name{shop_.database(), "t"};
  binlog::StreamOptions options{.from = {source_.settings().uuid(), reader_.log_end()}};
  options.captures = [&](const binlog::TableName& each) { return each == name; };
  options.captures_in = [&](std::string_view database) { return database == name.database; };
  options.spill_directory = std::filesystem::temp_directory_path();
  options.known_schemas = read_schemas(source_.session(), {&name, 1});
  options.published = options.rows_after = options.from;
  binlog::LatestTransactions last_commits;
  binlog::Stream stream(source_, last_commits, std::move(options));
  shop_.sql({"UPDATE t SET n = -1 - n", "UPDATE t SET n = -1 - n"});
  for (;;) {
    const binlog::Transaction* transaction = stream.next().transaction;
    if (transaction == nullptr) continue;
    if (!transaction->rows.empty()) {
      binlog::RowSet rows(transaction->rows.tables().at(0).definition, binlog::Row::Origin::log);
      binlog::ChangeCursor changes;
      changes.open(transaction->rows);
      while (const binlog::Change* change = changes.next()) rows.add(change->before);
      return rows;
    }
  }
}

ScanTest::Numbers ScanTest::awaited(const binlog::RowSet& rows, const std::string& condition) {
  const std::vector<bool> flags = reader_.awaits_scan(rows, rows, condition, cursor_);
  const Numbers all = numbers(rows);
  Numbers found;
  for (size_t i = 0; i < all.size(); ++i) {
    if (flags.at(i)) found.push_back(all[i]);
  }
  return sorted(found);
}

uint64_t ScanTest::work(std::string_view pattern) {
  return std::stoull(server_.value(fmt::format(
      "SELECT CAST(SUM(VARIABLE_VALUE) AS UNSIGNED) FROM performance_schema.status_by_thread JOIN "
      "performance_schema.threads USING (THREAD_ID) WHERE PROCESSLIST_USER = '{}' AND VARIABLE_NAME LIKE '{}'",
      shop_.database(), pattern)));
}

}  // namespace support

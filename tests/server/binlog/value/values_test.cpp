// The server is the oracle: what the stream sends and what a snapshot sends must be what SELECT shows.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "binlog/client/charset.h"
#include "tests/server/binlog/value/exact_json.h"
#include "tests/server/binlog/value/random_values.h"
#include "tests/server/seeds.h"
#include "tests/support/connector.h"
#include "tests/support/shared.h"
#include "tests/support/shop.h"

namespace support {
namespace {

// Each seed gives its own table. A failure names the seed.
int seeds() { return static_cast<int>(seed_count(10)); }

std::string oracle_for(std::string oracle, const std::string& column) {
  for (size_t at = 0; (at = oracle.find('@')) != std::string::npos;) oracle.replace(at, 1, column);
  oracle = "IFNULL(CONVERT(" + oracle + " USING utf8mb4), 'null')";
  // The JSON of MySQL 5.7 leaves one control character bare, and the line breaks of base64.
  if (!is_mysql_5()) return oracle;
  return "REPLACE(REPLACE(" + oracle + R"(, CHAR(31 USING utf8mb4), '\\u001f'), '\n', '\\n'))";
}

// The text of each message's `after`, untouched.
Strings afters(const Messages& messages) {
  Strings rows;
  for (const std::string& value : values(messages)) {
    constexpr std::string_view kStart = R"("after":)";
    const size_t start = value.find(kStart) + kStart.size();
    rows.push_back(value.substr(start, value.rfind(R"(,"source":)") - start));
  }
  return rows;
}

// Rows can be long, so it shows only the place where they part.
void expect_same(const Strings& actual, const Strings& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t row = 0; row < actual.size(); ++row) {
    const size_t same = std::ranges::mismatch(actual[row], expected[row]).in1 - actual[row].begin();
    const size_t from = same - std::min<size_t>(same, 100);
    ASSERT_EQ(actual[row].substr(from, 200), expected[row].substr(from, 200)) << "row " << row + 1;
  }
}

// In a JSON document, MySQL 5.7 prints the double 1.0 as it prints the integer 1.
Strings comparable(Strings rows) {
  if (!is_mysql_5()) return rows;
  for (std::string& row : rows) {
    for (const std::string_view whole : {".0,", ".0]", ".0}", R"(.0")"}) {
      for (size_t at = 0; (at = row.find(whole, at)) != std::string::npos;) row.erase(at, 2);
    }
  }
  return rows;
}

class Values : public testing::Test {
 protected:
  explicit Values(MySql& server = shared_mysql()) : server_(server) {}

  // Makes an empty table the subject of what follows.
  void create(const std::string& columns) {
    start_ = server_.gtid_position() == "gtid:" ? server_.file_position() : server_.gtid_position();
    table_ = unique_name(shop_.database() + ".t");
    shop_.sql(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY AUTO_INCREMENT, {})", table_, columns));
  }

  void insert(const std::string& row) { shop_.sql(fmt::format("INSERT INTO {} VALUES (NULL, {})", table_, row)); }

  Strings streamed(const std::string& format = "json") {
    const Strings command{"tail", server_.url(), "--table", table_, "--format",
                          format, "--from",      start_,    "--to", "now"};
    return afters(parse_lines(run_tool(aftercommit(command), {.environment = kOddPlace})));
  }

  Strings scanned(const std::string& format = "json") {
    Connector connector({.source = server_.url(),
                         .rules = fmt::format("[[changes]]\ntables = ['{}']\nformat = '{}'\n", table_, format)});
    const Outcome outcome = connector.launch({"--to", "now"}, {.environment = kOddPlace}).wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
    return afters(connector.messages());
  }

  void expect_rows(const Strings& rows) {
    EXPECT_EQ(streamed(), rows);
    EXPECT_EQ(scanned(), rows);
  }

  void expect_as_selected(const std::vector<RandomColumn>& columns) {
    Strings oracles;
    for (const auto& column : columns) oracles.push_back(oracle_for(column.oracle, fmt::format("c{}", oracles.size())));
    const auto selected = server_.query(fmt::format("SELECT {} FROM {} ORDER BY id", fmt::join(oracles, ", "), table_));
    const Strings rows = streamed();
    ASSERT_EQ(rows.size(), selected.rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      const Strings members = exact_members(rows[row]);
      for (size_t column = 0; column < columns.size(); ++column) {
        std::string expected = selected.rows[row][column];
        // The oracle shows a FLOAT with all the digits of a DOUBLE.
        if (columns[column].type.starts_with("FLOAT") && expected != "null") {
          expected = fmt::format("{}", static_cast<float>(std::strtod(expected.c_str(), nullptr)));
        }
        ASSERT_EQ(members.at(1 + column), exact_json(expected)) << columns[column].type << ", row " << row + 1;
      }
    }
    expect_same(comparable(scanned()), comparable(rows));
    expect_same(comparable(scanned("debezium")), comparable(streamed("debezium")));
  }

  void create(const std::vector<RandomColumn>& columns) {
    Strings definitions;
    for (const auto& column : columns) definitions.push_back(fmt::format("c{} {}", definitions.size(), column.type));
    create(fmt::format("{}", fmt::join(definitions, ", ")));
  }

  // Nothing may depend on the program's locale or time zone.
  const Strings kOddPlace{"LC_ALL=C", "TZ=Asia/Kolkata"};

  MySql& server_;
  Shop shop_{server_};
  std::string start_;
  std::string table_;
};

class ValuesUnderEitherMetadata : public Values, public testing::WithParamInterface<bool> {
 protected:
  ValuesUnderEitherMetadata() : Values(GetParam() ? shared_gtid_mysql() : shared_mysql()) {}
};

INSTANTIATE_TEST_SUITE_P(, ValuesUnderEitherMetadata, testing::Bool(),
                         [](const auto& full) { return full.param ? "Full" : "Minimal"; });

TEST_P(ValuesUnderEitherMetadata, OfRandomColumnsAreWhatSelectShows) {
  binlog::Session session = server_.session();
  for (int seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomValues random(session, (2 * seed) + (GetParam() ? 1 : 0));
    const auto columns = random.columns();
    create(columns);
    shop_.sql("BEGIN");
    for (int row = 0; row < 12; ++row) {
      Strings cells;
      for (const auto& column : columns) cells.push_back(random.between(0, 9) == 0 ? "NULL" : column.value());
      insert(fmt::format("{}", fmt::join(cells, ", ")));
    }
    shop_.sql("COMMIT");
    expect_as_selected(columns);
    shop_.sql("DROP TABLE " + table_);
  }
}

TEST_F(Values, AfterRandomPartialJsonUpdatesAreWhatSelectShows) {
  create("a JSON, n INT, b JSON");
  shop_.sql({"SET binlog_row_value_options = PARTIAL_JSON", "BEGIN"});
  binlog::Session session = server_.session();
  Strings expected;
  const auto select = [&](int id) {
    expected.push_back(exact_json(shop_.value(
        fmt::format(R"(SELECT CONCAT('{{"id":', id, ',"a":', a, ',"n":', n, ',"b":', b, '}}') FROM {} WHERE id = {})",
                    table_, id))));
  };
  for (int seed = 1; seed <= seeds(); ++seed) {
    RandomValues random(session, seed);
    const std::string first = random.json(3);
    insert(fmt::format("{}, 0, {}", first, random.json(3)));
    select(seed);
    for (int update = 0; update < 25; ++update) {
      const std::string change = random.json_change("a");
      shop_.sql(fmt::format("UPDATE {} SET a = {}, n = n + 1, b = {} WHERE id = {}", table_, change,
                            random.json_change("b"), seed));
      select(seed);
    }
  }
  shop_.sql("COMMIT");
  Strings rows = streamed();
  for (std::string& row : rows) row = exact_json(row);
  expect_same(rows, expected);
}

// How many codes to try. Unicode's own encodings need none beyond those that Unicode converts to.
int code_count(const std::string& charset, const std::string& most_bytes) {
  if (charset == "ascii" || charset == "ucs2" || charset.starts_with("utf")) return 128;
  return most_bytes == "1" ? 256 : 65536;
}

TEST_F(Values, InEveryCharacterSetAreConvertedAsTheServerDoes) {
  shop_.sql(
      {"SET group_concat_max_len = 1000000",
       "CREATE TEMPORARY TABLE codes SELECT i AS code FROM " + counter(65536) + " n ORDER BY i",
       "SET @unicode = (SELECT CONCAT(GROUP_CONCAT(CHAR(code USING utf32) SEPARATOR ''), _utf32 x'0001f6000010ffff') "
       "FROM codes WHERE code NOT BETWEEN 0xd800 AND 0xdfff)"});
  // One row has what Unicode converts to; the other has every code of one or two bytes, mapped or not.
  std::vector<RandomColumn> columns;
  Strings codes;
  const auto charsets = server_.query("SHOW CHARACTER SET WHERE Charset <> 'binary'");
  for (size_t row = 0; row < charsets.rows.size(); ++row) {
    const std::string name = charsets.at(row, "Charset");
    columns.push_back({.type = "MEDIUMTEXT CHARSET " + name, .oracle = kTextOracle});
    codes.push_back("@" + name);
    shop_.sql(
        fmt::format("SET @{0} = (SELECT GROUP_CONCAT(CONVERT(CHAR(code) USING {0}) SEPARATOR '') FROM codes "
                    "WHERE code < {1} AND CHAR_LENGTH(CONVERT(CHAR(code) USING {0})) = 1)",
                    name, code_count(name, charsets.at(row, "Maxlen"))));
  }
  create(columns);
  insert(fmt::format("{}", fmt::join(Strings(columns.size(), "@unicode"), ", ")));
  insert(fmt::format("{}", fmt::join(codes, ", ")));
  expect_as_selected(columns);
}

TEST_P(ValuesUnderEitherMetadata, OfEveryCollationAreKnown) {
  std::vector<RandomColumn> columns;
  const auto collations = server_.query("SHOW COLLATION WHERE Collation <> 'binary'");
  columns.reserve(collations.rows.size());
  for (const auto& row : collations.rows) {
    // Those that only MariaDB has stop the stream by name, which its own tests show.
    if (is_mariadb() && (row[1].empty() || !binlog::Charset::named(row[0]))) continue;
    columns.push_back({.type = "VARCHAR(2) COLLATE " + row[0], .oracle = kTextOracle});
  }
  ASSERT_GT(columns.size(), 200);
  create(columns);
  insert(fmt::format("{}", fmt::join(Strings(columns.size(), "'aé'"), ", ")));
  expect_as_selected(columns);
}

TEST_P(ValuesUnderEitherMetadata, KeepEmojiAndControlCharacters) {
  // The older servers do not tell a label's emoji, and MariaDB's JSON is text.
  create(fmt::format("`备注` VARCHAR(9), doc JSON, mood ENUM('{}', 'ok')", is_mariadb() || is_mysql_5() ? "中" : "😀"));
  insert(R"(CONCAT('ok😀', CHAR(0 USING utf8mb4), '"'), '{"😀":"é"}', 1)");
  const std::string doc = is_mariadb() ? R"("{\"😀\":\"é\"}")" : R"({"😀":"é"})";
  const std::string mood = shop_.value("SELECT mood FROM " + table_);
  expect_rows({R"({"id":1,"备注":"ok😀\u0000\"","doc":)" + doc + R"(,"mood":")" + mood + "\"}"});
}

TEST_F(Values, ThatUnicodeLacksAreStillValidUtf8) {
  create("half CHAR(2) CHARSET ucs2, unmapped CHAR(2) CHARSET cp1250");
  insert("x'd8000041', x'8141'");
  expect_rows({R"({"id":1,"half":"???A","unmapped":"?A"})"});
}

TEST_F(Values, ThatAnAddedColumnLeavesInOldRowsAreRead) {
  create("n INT");
  insert("1");
  // MariaDB does not let an empty text pass for JSON.
  shop_.sql({fmt::format("ALTER TABLE {} ADD doc JSON {}, ADD mood ENUM('ok') NOT NULL, ADD day DATE NOT NULL", table_,
                         is_mariadb() ? "" : "NOT NULL"),
             "UPDATE " + table_ + " SET n = 2"});
  const std::string row = R"({"id":1,"n":2,"doc":null,"mood":"ok","day":"0000-00-00"})";
  EXPECT_EQ(streamed(), (Strings{R"({"id":1,"n":1})", row}));
  EXPECT_EQ(scanned(), Strings{row});
}

TEST_F(Values, InATimestampKeyCarryAScanFromChunkToChunk) {
  create("at TIMESTAMP(3) NOT NULL, KEY (id)");
  shop_.sql({"ALTER TABLE " + table_ + " DROP PRIMARY KEY, ADD PRIMARY KEY (at, id)",
             "INSERT INTO " + table_ +
                 " (at) SELECT IF(i < 99, '0000-00-00', FROM_UNIXTIME(1700000000 + i * 0.007)) FROM " + counter(700) +
                 " n ORDER BY i"});
  const Strings rows = streamed();
  ASSERT_EQ(rows.size(), 700U);
  expect_same(scanned(), rows);
}

TEST_F(Values, NestAsDeeplyAsTheServerAllows) {
  const std::string nested = std::string(100, '[') + std::string(100, ']');
  create("doc JSON");
  insert("'" + nested + "'");
  expect_rows({R"({"id":1,"doc":)" + nested + '}'});
}

TEST(ValuesOnTheirOwnServer, DoNotMoveWithTimeZones) {
  MySql server({"--default-time-zone=+02:00"});
  Shop shop(server);
  shop.sql({"ALTER TABLE orders ADD ts TIMESTAMP NULL, ADD dt DATETIME",
            "INSERT INTO orders (id, ts, dt) VALUES (1, '2025-10-26 00:30:00', '2025-03-30 02:30:00'), "
            "(2, '2025-10-26 01:30:00', NULL)"});
  Connector connector({.source = server.url(), .rules = "[[changes]]\ntables = ['" + shop.orders() + "']\n"});
  connector.launch({}, {.environment = {"TZ=Asia/Kolkata"}});
  connector.wait_for(2);
  shop.sql({"SET time_zone = '-07:00'", "UPDATE orders SET status = 'paid'"});
  const Messages messages = connector.wait_for(4);
  const std::string first = R"("2025-10-26T00:30:00Z")";
  const std::string second = R"("2025-10-26T01:30:00Z")";
  const std::string skipped = R"("2025-03-30T02:30:00")";
  EXPECT_EQ(values_at(messages, "/after/ts"), (Strings{first, second, first, second}));
  EXPECT_EQ(values_at(messages, "/after/dt"), (Strings{skipped, "null", skipped, "null"}));
}

TEST(ValuesOnTheirOwnServer, MayBeLargerThanAPacket) {
  MySql server({"--max-allowed-packet=128M"});
  Shop shop(server);
  shop.sql("CREATE TABLE scans (id INT PRIMARY KEY, scan LONGTEXT)");
  const std::string start = server.file_position();
  // The row's event and the byte before it come to 45 bytes more than the text, or 43 on MariaDB. So a text of `full`
  // bytes fills a packet exactly, and an empty packet follows.
  const size_t full = 0xffffff - (is_mariadb() ? 43 : 45);
  const std::vector<size_t> sizes{full - 1, full, full + 1, 40'000'000, 1};
  for (const size_t size : sizes) shop.sql(fmt::format("INSERT INTO scans VALUES ({0}, REPEAT('z', {0}))", size));
  const std::string events = fmt::format("SHOW BINLOG EVENTS IN '{}'", start.substr(0, start.find(':')));
  const auto log = server.query(events);
  std::vector<size_t> packets;
  packets.reserve(log.rows.size());
  for (size_t row = 0; row < log.rows.size(); ++row) {
    packets.push_back(1 + std::stoul(log.at(row, "End_log_pos")) - std::stoul(log.at(row, "Pos")));
  }
  ASSERT_THAT(packets, testing::Contains(0xffffff));

  const std::string output = run_tool(
      aftercommit({"tail", server.url(), "--table", shop.database() + ".scans", "--from", start, "--to", "now"}));
  size_t at = 0;
  for (const size_t size : sizes) {
    const std::string head = fmt::format(R"("after":{{"id":{},"scan":")", size);
    at = output.find(head, at);
    ASSERT_NE(at, std::string::npos) << size;
    at += head.size();
    EXPECT_EQ(output.find_first_not_of('z', at) - at, size);
  }
  EXPECT_EQ(occurrences(output, "\n"), sizes.size());
}

}  // namespace
}  // namespace support

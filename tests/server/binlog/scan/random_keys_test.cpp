// Random keys, whose order DDL changes in mid-scan.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/server/binlog/scan/scan_fixture.h"
#include "tests/server/seeds.h"

namespace support {
namespace {

struct Kind {
  std::string type;
  std::string value;  // in terms of @, a number below 40
  Strings changes;    // types that keep the values
};

constexpr const char* kText =
    "CONCAT(ELT(1 + @ % 8, 'a', 'B', 'ä', 'ch', 'Z ', 'ß', 'c\\t', ''), ELT(1 + @ DIV 8, '', 'x', 'Y', ' é', '_'))";

const std::vector<Kind> kKinds{
    {"TINYINT", "IF(@ > 30, 127, @ * 8 - 128)", {"BIGINT", "VARCHAR(9)", "DECIMAL(9,2)", "DOUBLE"}},
    {"BIGINT UNSIGNED", "18446744073709551615 - @", {"DECIMAL(30)", "VARCHAR(30)"}},
    {"INT ZEROFILL", "@ * 7", {"BIGINT"}},
    {"DECIMAL(30,3)", "(@ - 20) * 100000000000000000000 + @ / 8", {"DECIMAL(40,6)", "VARCHAR(40)"}},
    {"FLOAT", "(@ - 20) / 7e0", {"DOUBLE"}},
    {"FLOAT(7,2)", "(@ - 20) / 7e0", {"FLOAT"}},
    {"DOUBLE", "POW(-10.1, @ - 20)", {"DOUBLE"}},
    {"BIT(5)", "@ % 32", {"BIT(20)", "INT"}},
    {"BIT(64)", "@ << 58 | @", {"BIT(64)"}},
    {"YEAR", "IF(@ = 0, 0, 1990 + @)", {"INT"}},
    {"DATE", "ELT(1 + @ % 5, '0000-00-00', '2020-02-31', '2020-00-00', '2020-03-01', '1999-12-31')", {"DATE"}},
    {"DATE", "'2020-02-20' + INTERVAL @ DAY", {"DATETIME(2)", "VARCHAR(20)"}},
    {"TIME(2)", "SEC_TO_TIME((@ - 20) * 40000.25)", {"TIME(6)", "VARCHAR(20)"}},
    {"DATETIME(3)", "'2020-02-20' + INTERVAL @ * 250000 MICROSECOND", {"DATETIME(6)", "VARCHAR(30)"}},
    {"TIMESTAMP(2)", "IF(@ = 0, '0000-00-00', FROM_UNIXTIME(1700000000 + @ / 4))", {"TIMESTAMP(6)"}},
    {"ENUM('z','é','2','1')",
     "ELT(1 + @ % 4, 'z', 'é', '2', '1')",
     {"ENUM('z','é','2','1','b')", "ENUM('1','2','é','Z')", "VARCHAR(9)"}},
    {"ENUM('z','a') CHARSET latin1", "@ % 3", {"ENUM('z','a','b') CHARSET latin1"}},
    {"ENUM('z','','a')", "1 + @ % 3", {"ENUM('a','z','')"}},
    {"ENUM('a','A','b') COLLATE utf8mb4_bin", "1 + @ % 3", {"ENUM('b','A','a') COLLATE utf8mb4_bin"}},
    {"SET('z','b','é') CHARSET latin1", "@ % 8", {"SET('é','x','b','z')", "VARCHAR(9)"}},
    {"VARCHAR(9) COLLATE utf8mb4_bin", kText, {"VARCHAR(90) COLLATE utf8mb4_bin", "VARCHAR(9)", "VARBINARY(30)"}},
    {"VARCHAR(9)", kText, {"VARCHAR(9) CHARSET latin1", "VARCHAR(9) COLLATE utf8mb4_cs_0900_as_cs"}},
    {"VARCHAR(9) COLLATE latin1_german2_ci", kText, {"VARCHAR(9) COLLATE utf8mb4_0900_bin", "TEXT CHARSET utf16"}},
    {"VARCHAR(9) COLLATE utf8mb3_czech_ci", kText, {"VARCHAR(9) CHARSET ucs2"}},
    {"CHAR(9)", kText, {"CHAR(20)", "VARCHAR(9) COLLATE utf8mb4_bin"}},
    {"CHAR(9) CHARSET latin1", kText, {"CHAR(9)"}},
    {"TEXT", kText, {"TEXT COLLATE utf8mb4_bin", "VARCHAR(20)"}},
    {"BINARY(3)", "CHAR(@ * 6, @ % 2)", {"BINARY(6)", "VARBINARY(6)"}},
    {"BLOB", "CHAR(@ % 4 * 80, @ DIV 4, 0)", {"VARBINARY(9)"}}};

class RandomKeys : public ScanTest {
 protected:
  size_t below(size_t limit) { return random_() % limit; }

  // The columns in any order and direction. `id` keeps the key unique.
  std::string random_key(const Strings& types) {
    Strings parts{"id"};
    for (size_t i = 0; i < types.size(); ++i) {
      const bool must_cut = types[i].starts_with("TEXT") || types[i] == "BLOB";
      const bool can_cut = types[i].find("CHAR(") != std::string::npos || types[i].find("BINARY") != std::string::npos;
      const std::string prefix = must_cut || (can_cut && below(2) == 0) ? fmt::format("({})", 1 + below(2)) : "";
      if (i == 0 || below(4) > 0) parts.push_back(fmt::format("c{}{}", i, prefix));
    }
    std::shuffle(parts.begin() + (below(4) == 0 ? 0 : 1), parts.end(), random_);
    std::rotate(parts.begin(), parts.begin() + 1, parts.end());
    for (std::string& part : parts) part += below(3) == 0 ? " DESC" : "";
    return fmt::format("PRIMARY KEY ({})", fmt::join(parts, ", "));
  }

  void run(unsigned seed) {
    random_.seed(seed);
    std::vector<const Kind*> kinds{&kKinds[seed % kKinds.size()]};
    while (kinds.size() < 3 && below(2) == 0) kinds.push_back(&kKinds[below(kKinds.size())]);
    Strings types;
    std::string definitions = below(3) == 0 ? "id INT NOT NULL, other FLOAT" : "id INT NOT NULL, other INT";
    std::string values = "n * 7 % 400, n / 3";
    for (const Kind* kind : kinds) {
      definitions += fmt::format(", c{} {} NOT NULL", types.size(), kind->type);
      std::string value = kind->value;
      const std::string number = fmt::format("CAST(CRC32(n + {}) % 40 AS SIGNED)", below(100000));
      for (size_t at = 0; (at = value.find('@')) != std::string::npos;) value.replace(at, 1, number);
      values += ", " + value;
      types.push_back(kind->type);
    }
    const std::string options = below(5) == 0 ? "PARTITION BY HASH (id) PARTITIONS 3" : "";
    const std::string condition = below(3) == 0 ? "n % 3 > 0" : "";
    definitions += ", " + random_key(types);
    std::string story = fmt::format("seed {}: ({}) {} {}", seed, definitions, options, condition);
    create(definitions, values, 400, options);

    Numbers left = selected(fmt::format("WHERE {} ORDER BY n", condition.empty() ? "TRUE" : condition));
    ASSERT_GT(left.size(), 250) << story;
    const auto take = [&](const Numbers& sent) {
      for (const int number : sent) ASSERT_EQ(std::erase(left, number), 1) << number << " is repeated; " << story;
    };
    binlog::RowSet logged = logged_rows();
    for (size_t round = 0; round <= kinds.size(); ++round) {
      // A new definition starts with a small chunk.
      for (size_t chunks = 1 + below(2); chunks > 0 && (more_ || round == 0); --chunks) take(step(table(), condition));
      ASSERT_TRUE(more_ || round > 1) << story;
      std::string change;
      if (round < kinds.size()) {
        types[round] = kinds[round]->changes[below(kinds[round]->changes.size())];
        if (const size_t at = types[round].find("utf8mb4_");
            (is_mariadb() || is_mysql_5()) && occurrences(types[round], "0900") > 0)
          types[round].replace(at, std::string::npos, "utf8mb4_czech_ci");
        change = fmt::format("MODIFY c{} {} NOT NULL, ", round, types[round]);
      }
      change += "DROP PRIMARY KEY, ADD " + random_key(types);
      ASSERT_THAT(awaited(logged, condition), testing::ContainerEq(left)) << story;
      story += "; " + change;
      shop_.sql("ALTER TABLE t " + change + ", ALGORITHM = COPY");
      logged = logged_rows();
      ASSERT_THAT(awaited(logged, condition), testing::ContainerEq(left)) << story;
    }
    take(rest(condition));
    EXPECT_EQ(left, Numbers()) << story;
  }

  std::mt19937 random_;
};

TEST_F(RandomKeys, EachRowIsSentOnceAndIsAwaitedUntilThen) {
  const size_t seeds = seed_count(2 * kKinds.size());
  for (unsigned seed = 0; seed < seeds; ++seed) {
    try {
      run(seed);
    } catch (const base::Fault& fault) {
      ADD_FAILURE() << "seed " << seed << ": " << fault.what();
    }
  }
}

}  // namespace
}  // namespace support

#include "tests/server/binlog/value/random_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/support/mysql.h"

namespace support {
namespace {

const std::vector<std::string> kJsonKeys = {"a", "bb", "", "a b", "é", "q\"\\\n\x01", "last"};

std::string base64_of(const std::string& bytes) { return "JSON_QUOTE(REPLACE(TO_BASE64(" + bytes + "), '\\n', ''))"; }

}  // namespace

RandomValues::RandomValues(binlog::Session& session, uint64_t seed)
    : random_(seed), has_vectors_(!is_mariadb() && session.dialect().version >= 90000) {
  const binlog::Result charsets = session.query("SHOW CHARACTER SET WHERE Charset <> 'binary'");
  for (const auto& row : charsets.rows) charsets_.push_back(row[0]);
}

// Of any size: the server clips it to a column's range, so the ends are met often.
std::string RandomValues::integer() {
  const uint64_t bits = random_();
  const uint64_t magnitude = bits >> between(0, 63);
  return fmt::format("{}{}", pick({"", "", "-"}), magnitude);
}

std::string RandomValues::real() {
  const int exponent = between(0, 2) == 0 ? between(-330, 307) : between(-18, 18);
  const std::string digits = decimal(between(1, 17), 0);
  return fmt::format("{}e{}", digits, exponent - std::ssize(digits));
}

std::string RandomValues::decimal(int precision, int scale) {
  const std::string alphabet = pick({"0123456789", "0123456789", "9", "0001"});
  std::string number = pick({"0", "-0"});
  for (int left = between(0, 1) == 0 ? precision : between(scale, precision); left > 0; --left) {
    if (left == scale) number += '.';
    number += alphabet[random_() % alphabet.size()];
  }
  return number;
}

std::string RandomValues::date() {
  const std::array parts{between(0, 1) == 0 ? between(0, 9999) : between(1969, 2038), between(0, 12), between(0, 31)};
  return fmt::format("{:04}-{:02}-{:02}", parts[0], parts[1], parts[2]);
}

std::string RandomValues::time(int most_hours) {
  const std::array parts{between(0, most_hours), between(0, 59), between(0, 59), between(0, 999'999)};
  if (between(0, 3) == 0) return fmt::format("00:00:00.{:06}", parts[3]);
  return fmt::format("{:02}:{:02}:{:02}.{:06}", parts[0], parts[1], parts[2], parts[3]);
}

std::string RandomValues::bytes(int most) {
  std::string data(between(0, most), '\0');
  for (char& byte : data) byte = static_cast<char>(between(0, 3) == 0 ? 0 : between(0, 255));
  return binlog::quote_bytes(data);
}

std::string RandomValues::text(int most) {
  // Controls, ASCII, spaces, European and Middle Eastern scripts, Thai, kana, Han, Hangul and emoji.
  constexpr std::array<std::array<int, 2>, 9> kRanges{{{0, 0x22},
                                                       {0x20, 0x7f},
                                                       {0x20, 0x20},
                                                       {0x80, 0x6ff},
                                                       {0xe01, 0xe3a},
                                                       {0x3041, 0x30ff},
                                                       {0x4e00, 0x9fa5},
                                                       {0xac00, 0xd7a3},
                                                       {0x1f600, 0x1f64f}}};
  std::string hex;
  for (int left = between(0, most); left > 0; --left) {
    const auto& range = kRanges[random_() % kRanges.size()];
    hex += fmt::format("{:08x}", between(range[0], range[1]));
  }
  return fmt::format("CONVERT(_utf32 x'{}' USING utf8mb4)", hex);
}

std::string RandomValues::geometry(const std::string& type) {
  const std::array<double, 2> point{between(-8000, 8000) / 100.0, between(-8000, 8000) / 100.0};
  const std::string srid = pick({"0", "4326", "3857"});
  const std::string schema = type != "GEOMETRY" ? type : pick({"POINT", "LINESTRING", "MULTIPOINT"});
  return fmt::format("ST_GeomFromText('{}({} {}{})', {})", schema, point[0], point[1], schema == "POINT" ? "" : ", 1 2",
                     srid);
}

std::string RandomValues::json_scalar() {
  switch (between(0, 11)) {
    case 0:
      return pick({"TRUE", "FALSE", "NULL"});
    case 1:
    case 2:
      return integer();
    case 3:
      return "CAST(" + integer() + " AS UNSIGNED)";
    case 4:
    case 5:
      return real();
    case 6:
      return decimal(40, between(1, 20));
    case 7:
      return "CAST('" + date() + "' AS DATE)";
    case 8:
      return between(0, 1) == 0 ? "CAST('-" + time(837) + "' AS TIME(6))" : "TIMESTAMP'2025-03-04 " + time(23) + "'";
    case 9:
      return bytes(130);
    default:
      // Past 64 KiB a container takes the large form.
      return between(0, 30) == 0 ? "REPEAT('x', 70000)" : text(between(0, 5) == 0 ? 100 : 8);
  }
}

std::string RandomValues::json(int depth) {
  if (depth == 0 || between(0, 4) == 0) return "JSON_EXTRACT(JSON_ARRAY(" + json_scalar() + "), '$[0]')";
  const bool object = between(0, 1) == 0;
  std::vector<std::string> arguments;
  for (int left = between(0, 6); left > 0; --left) {
    if (object) arguments.push_back(binlog::quote_text(pick(kJsonKeys)));
    arguments.push_back(json(depth - 1));
  }
  return fmt::format("JSON_{}({})", object ? "OBJECT" : "ARRAY", fmt::join(arguments, ", "));
}

std::string RandomValues::json_path() {
  std::string path = "CONCAT('$'";
  for (int left = between(1, 3); left > 0; --left) {
    path += between(0, 1) == 0 ? ", '.', JSON_QUOTE(" + binlog::quote_text(pick(kJsonKeys)) + ")"
                               : ", '[" + pick({"0", "0", "1", "2", "9", "last", "last-1", "last-9"}) + "]'";
  }
  return path + ")";
}

std::string RandomValues::json_change(const std::string& column) {
  std::string document = column;
  for (int left = between(1, 4); left > 0; --left) {
    const std::string verb = pick({"SET", "SET", "REPLACE", "REMOVE"});
    const std::string path = json_path();
    document = fmt::format("JSON_{}({}, {}{})", verb, document, path, verb == "REMOVE" ? "" : ", " + json(1));
  }
  return document;
}

void RandomValues::add_numbers(std::vector<RandomColumn>& columns) {
  const auto sign = [this] { return pick({"", "", " UNSIGNED", " ZEROFILL"}); };
  const auto integers = [this] { return integer(); };
  const auto reals = [this] { return real(); };
  for (const char* type : {"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"}) {
    columns.push_back({type + sign(), integers, "@ + 0"});
  }
  columns.push_back({fmt::format("BIT({})", between(1, 64)), integers, "CAST(@ AS UNSIGNED)"});
  columns.push_back({"YEAR", [this] { return std::to_string(between(1850, 2155)); }, "@ + 0"});
  for (const char* type : {"FLOAT", "DOUBLE"}) {
    const std::string declared = type + pick({"", "", "(12,3)", "(30,10)"});
    // MariaDB stores the sign of a zero, and does not print it.
    columns.push_back({declared + sign(), reals,
                       is_mariadb()   ? "CONCAT(IF(@ * 1e0 = 0 AND ATAN2(@ * 1e0, -1) < 0, '-', ''), @ * 1e0)"
                       : is_mysql_5() ? "CONCAT(@ * 1e0)"
                                      : "CAST(CAST(@ AS DOUBLE) AS JSON)"});
  }
  const int precision = between(1, 65);
  const int scale = between(0, std::min(precision, 30));
  const std::string type = fmt::format("DECIMAL({},{})", precision, scale);
  columns.push_back(
      {type + sign(), [=, this] { return decimal(precision, scale); }, "CONCAT('\"', CAST(@ AS " + type + "), '\"')"});
}

void RandomValues::add_times(std::vector<RandomColumn>& columns) {
  const auto moments = [this] {
    const std::string day = date();
    return fmt::format("'{} {}'", day, time(23));
  };
  const auto durations = [this] {
    const std::string sign = pick({"", "-"});
    return fmt::format("'{}{}'", sign, time(850));
  };
  columns.push_back({"DATE", moments, kTextOracle});
  columns.push_back({fmt::format("TIME({})", between(0, 6)), durations, kTextOracle});
  columns.push_back({fmt::format("DATETIME({})", between(0, 6)), moments, "CONCAT('\"', REPLACE(@, ' ', 'T'), '\"')"});
  columns.push_back(
      {fmt::format("TIMESTAMP({})", between(0, 6)), moments, "CONCAT('\"', REPLACE(@, ' ', 'T'), 'Z\"')"});
}

void RandomValues::add_strings(std::vector<RandomColumn>& columns) {
  const auto add = [&](const std::string& text_type, const std::string& binary_type, int most) {
    columns.push_back({text_type + " CHARSET " + pick(charsets_), [=, this] { return text(most); }, kTextOracle});
    columns.push_back({binary_type, [=, this] { return bytes(most); }, base64_of("@")});
  };
  const int fixed = between(0, 255);
  add(fmt::format("CHAR({})", fixed), fmt::format("BINARY({})", fixed), fixed);
  const int varying = between(0, 300);
  add(fmt::format("VARCHAR({})", varying), fmt::format("VARBINARY({})", varying), varying);
  const std::string size = pick({"TINY", "", "MEDIUM", "LONG"});
  add(size + "TEXT", size + "BLOB", 300);
}

void RandomValues::add_labels(std::vector<RandomColumn>& columns) {
  const auto declare = [this](const char* type, int count) {
    std::vector<std::string> labels;
    labels.reserve(count);
    for (int label = 0; label < count; ++label) {
      labels.push_back(binlog::quote_text(pick({"", "é", "it's", "a\\b", "x \"y\" "}) + std::to_string(label)));
    }
    return fmt::format("{}({}) CHARSET {}", type, fmt::join(labels, ","), pick({"latin1", "utf8mb4", "gbk", "utf16"}));
  };
  const int members = between(1, 400);
  columns.push_back({declare("ENUM", members), [=, this] { return std::to_string(between(0, members)); }, kTextOracle});
  const int bits = std::min(between(1, 80), 64);
  columns.push_back(
      {declare("SET", bits), [=, this] { return std::to_string(random_() >> (64 - bits)); }, kTextOracle});
}

void RandomValues::add_documents(std::vector<RandomColumn>& columns) {
  if (!is_mariadb()) columns.push_back({"JSON", [this] { return json(3); }, "@"});
  const std::string schema = pick({"GEOMETRY", "POINT", "LINESTRING", "MULTIPOINT"});
  columns.push_back({schema, [=, this] { return geometry(schema); },
                     "CONCAT('{\"srid\":', ST_SRID(@), ',\"wkb\":', " +
                         base64_of("ST_AsBinary(@ /*!80001 , 'axis-order=long-lat' */)") + ", '}')"});
  if (!has_vectors_) return;
  // Eighths, which the server's six digits show exactly.
  const auto vectors = [this] {
    const std::array parts{between(-99, 99) / 8.0, between(-99, 99) / 8.0};
    return fmt::format("STRING_TO_VECTOR('[{}]')", fmt::join(parts, ","));
  };
  columns.push_back({fmt::format("VECTOR({})", between(2, 16383)), vectors, "VECTOR_TO_STRING(@)"});
}

std::vector<RandomColumn> RandomValues::columns() {
  std::vector<RandomColumn> columns;
  add_numbers(columns);
  add_times(columns);
  add_strings(columns);
  add_labels(columns);
  add_documents(columns);
  std::ranges::shuffle(columns, random_);
  return columns;
}

}  // namespace support

#include "tests/server/connector/expression/random_expressions.h"

#include <fmt/format.h>

#include <array>
#include <span>

#include "binlog/client/session.h"
#include "tests/support/mysql.h"

// Braces evaluate their items in order, and arguments need not. So a seed gives the same text with any compiler.
#define JOINED(...) fmt::format("{}", fmt::join(std::vector<std::string>{__VA_ARGS__}, ""))

namespace support {
namespace {

using binlog::Charset;
using binlog::Column;
using enum binlog::ColumnType;
using Self = RandomExpressions;

// utf8mb4: 0900_ai_ci, general_ci, bin, unicode_ci, 0900_as_cs, 0900_bin, tr_0900_ai_ci, turkish_ci, unicode_520_ci.
// utf8mb3: general_ci, bin. latin1: swedish_ci, bin, german2_ci. Then ascii, gbk, gb18030, utf16, ucs2 and binary.
constexpr auto kCollations = std::to_array<uint32_t>(
    {255, 255, 255, 45, 46, 224, 278, 309, 265, 233, 246, 33, 83, 8, 47, 31, 11, 28, 248, 54, 35, 63});

constexpr uint32_t kLastOfMariaDb = 247;
constexpr uint32_t kLastOfMySql5 = 250;

const std::vector<std::string> kDays = {"2025-01-01", "2025-03-09", "2025-11-02",
                                        "2024-02-29", "1970-01-01", "2037-12-31"};
const std::vector<std::string> kClocks = {"00:00:00",     "08:00:00",        "05:06:07.5",
                                          "23:59:59.999", "05:06:07.123456", "01:30:00"};
const std::vector<std::string> kDurations = {"00:00:00",     "05:06:07",  "05:06:07.5",
                                             "-05:06:07.25", "838:59:59", "100:00"};

}  // namespace

Self::RandomExpressions(unsigned seed) : random_(seed) {
  Words key;
  add(key, {.name = "id", .type = integer, .nullable = false, .size = 4}, "INT PRIMARY KEY");
  for (const auto& [size, name] : {std::pair(1U, "TINYINT"), std::pair(4U, "INT"), std::pair(8U, "BIGINT")}) {
    add(integers_, {.name = fmt::format("i{}", size), .size = size}, name);
    add(integers_, {.name = fmt::format("u{}", size), .is_unsigned = true, .size = size},
        name + std::string(" UNSIGNED"));
  }
  for (const uint32_t size : {10U, 20U, 65U}) {
    const auto scale = static_cast<uint8_t>(below(size / 2 - 1));
    add(fractions_, {.name = fmt::format("d{}", size), .type = decimal, .size = size, .scale = scale},
        fmt::format("DECIMAL({}, {})", size, scale));
  }
  add(rarities_, {"f", float32}, "FLOAT");
  add(rarities_, {"g", float64}, "DOUBLE");
  add(rarities_, {.name = "bits", .type = bit, .size = 9}, "BIT(9)");
  add(rarities_, {"y", year}, "YEAR");
  add(days_, {"day", date}, "DATE");
  for (const auto& [type, name] : {std::pair(datetime, "DATETIME"), std::pair(timestamp, "TIMESTAMP"),
                                   std::pair(binlog::ColumnType::time, "TIME")}) {
    for (const size_t scale : {size_t{0}, 1 + below(6)}) {
      add(type == binlog::ColumnType::time ? times_ : days_,
          {.name = fmt::format("{}{}", name, scale), .type = type, .scale = static_cast<uint8_t>(scale)},
          fmt::format("{}({})", name, scale));
    }
  }
  const Column document = is_mariadb() ? Column{.type = blob, .charset = Charset::of_collation(46)}
                                       : Column{.type = binlog::ColumnType::json};
  for (const char* name : {"ext", "ext2"}) {
    Column column = document;
    column.name = name;
    add(documents_, std::move(column), "JSON");
  }
  add(documents_, {.name = "loose", .type = blob, .charset = Charset::of_collation(45)},
      "TEXT COLLATE utf8mb4_general_ci");
  add_texts();
}

void Self::add_texts() {
  const auto random_charset = [&] {
    for (;;) {
      const uint32_t id = kCollations[below(kCollations.size())];
      if (id <= (is_mariadb() ? kLastOfMariaDb : is_mysql_5() ? kLastOfMySql5 : UINT32_MAX))
        return Charset::of_collation(id);
    }
  };
  const Charset charset = random_charset();
  const auto add_text = [&](Words& group, Column column, const std::string& type) {
    const std::string declaration = fmt::format("{} COLLATE `{}`", type, column.charset.collation_name());
    add(group, std::move(column), declaration);
  };
  add_text(texts_, {.name = "v", .type = var_string, .charset = charset}, "VARCHAR(20)");
  add_text(texts_, {.name = "备注", .type = blob, .charset = charset}, "TEXT");
  add_text(texts_, {.name = "c", .type = fixed_string, .size = 6, .charset = charset}, "CHAR(6)");
  if (!charset.is_binary()) {
    add_text(texts_, {.name = "e", .type = enumeration, .charset = charset, .labels = {"b", "A", "PAID"}},
             "ENUM('b', 'A', 'PAID')");
    add_text(texts_, {.name = "s", .type = set, .charset = charset, .labels = {"b", "A"}}, "SET('b', 'A')");
  }
  add_text(other_texts_, {.name = "w", .type = var_string, .charset = random_charset()}, "VARCHAR(20)");
  add_text(other_texts_, {.name = "x", .type = var_string, .charset = random_charset()}, "VARCHAR(20)");
}

void Self::add(Words& group, Column column, const std::string& declaration) {
  column.nullable = column.nullable && below(4) != 0;
  declarations_.push_back(fmt::format("{} {} {}", column.name, declaration, column.nullable ? "NULL" : "NOT NULL"));
  group.push_back(column.name);
  table_.columns.push_back(std::move(column));
}

std::string Self::create_table(const std::string& name) const {
  return fmt::format("CREATE TABLE {} ({})", name, fmt::join(declarations_, ", "));
}

std::string Self::row(size_t id) {
  Words cells{std::to_string(id)};
  for (const Column& column : std::span(table_.columns).subspan(1)) {
    cells.push_back(column.nullable && below(8) == 0 ? "NULL" : cell(column));
  }
  return fmt::format("({})", fmt::join(cells, ", "));
}

std::string Self::digits(size_t most) {
  std::string text(1 + below(most), '9');
  if (below(5) == 0) return text;
  for (char& digit : text) digit = static_cast<char>('0' + below(10));
  return text;
}

std::string Self::word() {
  std::string text;
  for (size_t left = below(4); left > 0; --left) {
    text += below(5) != 0 ? pick({"a", "A", "b", "a", "i", "I", " ", "%", "_", "ss", "PAID", "1"})
                          : pick({"ä", "Ä", "é", "ß", "ı", "İ", "中", "😀", "ÿ", "\t", "\\\\", "''", "\\%", "\\0"});
  }
  return '\'' + text + '\'';
}

std::string Self::document(int depth) {
  const size_t kind = depth == 0 ? 0 : below(depth == 2 ? 12 : 3);
  if (kind == 0) {
    return pick({"0",
                 "1",
                 "5",
                 "-3",
                 "5.0",
                 "1.5",
                 "0.1",
                 "1e2",
                 "-2.5E-3",
                 "18446744073709551615",
                 "1e20",
                 "true",
                 "false",
                 "null",
                 R"("a")",
                 R"("A")",
                 R"("a ")",
                 R"("")",
                 R"("5")",
                 R"("ä\u00e4\ud83d\ude00")",
                 R"("\"],\\\/\n\u0001")"});
  }
  Words members(below(kind == 1 ? 4 : 6));
  for (std::string& member : members) {
    member = JOINED(kind == 1 ? "" : pick({R"("a":)", R"( "b" : )", R"("aa":)", R"("x \"y":)", R"("\u0061":)"}),
                    document(depth - 1));
  }
  return kind == 1 ? fmt::format("[{}]", fmt::join(members, ",")) : fmt::format("{{{} }}", fmt::join(members, ",\n"));
}

std::string Self::cell(const Column& column) {
  if (column.name.starts_with("ext") || column.name == "loose") {
    const bool broken = column.name == "loose" && below(20) == 0;
    return binlog::quote_text(broken ? pick({"", "{a: 1}", "[1,]", "01", "1 2", "\"\\x\"", "1e999"}) : document(2));
  }
  switch (column.type) {
    case integer:
    case bit:
      return below(4) != 0 ? std::to_string(static_cast<int>(below(9)) - 2) : JOINED(pick({"", "", "-"}), digits(21));
    case decimal:
      if (below(3) == 0) return pick({"0", "1", "-1", "0.5", "3", "2.25", "5"});
      return JOINED(pick({"", "", "-"}), digits(column.size - column.scale), ".", digits(column.scale + 1U));
    case float32:
    case float64:
      return pick({"0", "1", "0.1", "-2.5", "5", "1e30", "1e300", "9007199254740993", "1.5"});
    case year:
      return pick({"0", "2025", "1999"});
    case date:
    case datetime:
    case timestamp:
      return below(10) == 0 ? "0" : JOINED("'", pick(kDays), " ", pick(kClocks), "'");
    case binlog::ColumnType::time:
      return '\'' + pick(kDurations) + '\'';
    case enumeration:
    case set:
      return std::to_string(below(4));
    default:
      return word();
  }
}

std::string Self::expression() { return any(1 + static_cast<int>(below(3))); }

std::string Self::any(int depth) {
  constexpr std::array kMakers{&Self::condition, &Self::condition, &Self::condition, &Self::condition, &Self::number,
                               &Self::number,    &Self::number,    &Self::text,      &Self::text,      &Self::text,
                               &Self::day,       &Self::time,      &Self::json};
  return (this->*kMakers[below(kMakers.size())])(depth);
}

std::string Self::list(Maker item, int depth) {
  Words items(1 + below(3));
  for (std::string& one : items) one = below(15) == 0 ? "NULL" : (this->*item)(depth);
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string Self::comparison(Maker left, Maker right, int depth) {
  const std::string first = (this->*left)(depth);
  const auto next = [&] { return (this->*right)(depth); };
  switch (left == &Self::json ? 0 : below(4)) {
    case 1:
      return JOINED(first, pick({" IN (", " not in ("}), list(right, depth), ")");
    case 2:
      return JOINED(first, pick({" BETWEEN ", " NOT BETWEEN "}), next(), " AND ", next());
    default:
      const std::string sign = pick({" = ", "=", " <> ", " != ", " < ", " <= ", " > ", " >= ", " <=> "});
      return below(4) == 0 ? next() + sign + first : first + sign + next();
  }
}

// Without parentheses, it is for the parsers to agree on what belongs together.
std::string Self::condition(int depth) {
  const int less = std::max(depth - 1, 0);
  const auto inner = [&] { return below(2) == 0 ? condition(less) : '(' + condition(less) + ')'; };
  switch (below(depth > 0 ? 16 : 11)) {
    case 0:
    case 1:
    case 2:
      return comparison(&Self::number, &Self::number, less);
    case 3:
    case 4:
      return comparison(&Self::text, &Self::text, less);
    case 5:
      return JOINED(text(less), pick({" LIKE ", " NOT LIKE "}),
                    below(2) == 0 ? pick({"'a%'", "'%A%'", "'_'", "'%s'"}) : text(0));
    case 6:
    case 7:
      return comparison(&Self::day, &Self::day_or_literal, less);
    case 8:
      return comparison(&Self::time, &Self::time_or_literal, less);
    case 9:
      return comparison(&Self::json,
                        std::array{&Self::number, &Self::number_literal, &Self::text, &Self::json}[below(4)], less);
    case 10:
      return JOINED("(", depth > 0 ? any(less) : table_.columns[below(table_.columns.size())].name,
                    pick({") IS NULL", ") IS NOT NULL"}));
    case 11:
      return "NOT " + inner();
    case 12:
      return below(2) == 0 ? number(less) : choice(&Self::condition, less);
    default:
      return JOINED(inner(), pick({" AND ", " OR "}), inner());
  }
}

std::string Self::choice(Maker result, int depth) {
  const auto one = [&] { return (this->*result)(depth); };
  const auto otherwise = [&] { return below(3) == 0 ? " END" : " ELSE " + one() + " END"; };
  switch (below(result == &Self::number || result == &Self::text ? 6 : 5)) {
    case 0:
      return JOINED("IF(", condition(depth), ", ", one(), ", ", one(), ")");
    case 1:
      return JOINED("IFNULL(", one(), ", ", one(), ")");
    case 2:
      return JOINED("COALESCE(", list(result, depth), ", ", one(), ")");
    case 3:
      return JOINED("CASE WHEN ", condition(depth), " THEN ", one(), " WHEN ", condition(0), " THEN ", one(),
                    otherwise());
    case 4: {
      const auto key = [&, maker = std::array{&Self::number, &Self::text, &Self::day}[below(3)]] {
        return (this->*maker)(0);
      };
      return JOINED("CASE ", key(), " WHEN ", key(), " THEN ", one(), " WHEN ", key(), " THEN ", one(), otherwise());
    }
    default:
      return JOINED("NULLIF(", one(), ", ", one(), ")");
  }
}

std::string Self::number_literal(int /*depth*/) {
  if (below(8) == 0) return JOINED(pick({"", "-"}), digits(22), below(2) == 0 ? "" : "." + digits(12));
  if (below(8) == 0) {
    return pick({"9223372036854775807", "9223372036854775808", "-9223372036854775808", "18446744073709551615", "1e0",
                 "1e-1", "1e308", "TRUE", "FALSE", "2025", ".5", "0.00"});
  }
  return pick({"0", "1", "2", "3", "5", "-1", "-3", "100", "1.5", "0.1", "2.50"});
}

std::string Self::number(int depth) {
  const auto inner = [&] { return below(2) == 0 ? number(depth - 1) : '(' + number(depth - 1) + ')'; };
  switch (depth > 0 ? below(16) : 0) {
    case 0:
    case 1:
    case 2:
      return below(3) == 0 ? number_literal(0)
                           : pick(below(10) == 0  ? rarities_
                                  : below(2) == 0 ? integers_
                                                  : fractions_);
    case 3:
    case 4:
    case 5:
      return choice(&Self::number, depth - 1);
    case 6:
      return JOINED(pick({"-(", "ABS("}), number(depth - 1), ")");
    case 7:
      return JOINED("ROUND(", number(depth - 1), pick({")", ", 1)", ", 2)", ", 7)", ", 25)"}));
    case 8:
      return below(2) == 0 ? '(' + condition(depth - 1) + ')' : "CHAR_LENGTH(" + printable(depth - 1) + ')';
    default:
      return JOINED(inner(), pick({" + ", " - ", " * ", " / "}), inner());
  }
}

std::string Self::count(int /*depth*/) {
  return below(4) == 0 ? pick(integers_) : std::to_string(static_cast<int>(below(9)) - 3);
}

std::string Self::printable(int depth) {
  constexpr std::array kMakers{&Self::number, &Self::number, &Self::day, &Self::time, &Self::json};
  return below(3) != 0 ? text(depth) : (this->*kMakers[below(kMakers.size())])(depth);
}

std::string Self::text(int depth) {
  const int less = depth - 1;
  switch (depth > 0 ? below(10) : 0) {
    case 0:
    case 1:
      if (below(10) == 0) return JOINED(pick(documents_), "->>", path());
      return below(3) == 0 ? word() : pick(below(8) == 0 ? other_texts_ : texts_);
    case 2:
    case 3:
      return choice(&Self::text, less);
    case 4:
    case 5:
      return JOINED("CONCAT(", list(&Self::printable, less), ")");
    case 6:
      return JOINED(pick({"LEFT(", "RIGHT("}), printable(less), ", ", count(0), ")");
    case 7:
      return JOINED("SUBSTRING(", printable(less), ", ", count(0), below(2) == 0 ? "" : ", " + count(0), ")");
    case 8:
      return JOINED(pick({"LOWER(", "upper("}), printable(less), ")");
    default:
      return JOINED("SHA2(", printable(less), pick({", 256)", ", 224)", ", 384)", ", 512)", ", 0)"}));
  }
}

std::string Self::day(int depth) { return depth > 0 && below(2) == 0 ? choice(&Self::day, depth - 1) : pick(days_); }

std::string Self::day_or_literal(int depth) {
  if (below(3) == 0) return day(depth);
  if (below(3) == 0) return '\'' + pick(kDays) + '\'';
  return JOINED("'", pick(kDays), pick({" ", "T"}), pick(kClocks), below(8) == 0 ? pick({"+00:00'", "+08:00'"}) : "'");
}

std::string Self::time(int depth) { return depth > 0 && below(2) == 0 ? choice(&Self::time, depth - 1) : pick(times_); }

std::string Self::time_or_literal(int depth) { return below(3) == 0 ? time(depth) : '\'' + pick(kDurations) + '\''; }

std::string Self::json(int depth) {
  if (depth > 0 && below(4) == 0) return choice(&Self::json, depth - 1);
  return below(8) == 0 ? "ext" : JOINED(pick(documents_), "->", path());
}

std::string Self::path() {
  std::string text = "'$";
  for (size_t left = std::array{0, 1, 1, 1, 1, 2}[below(6)]; left > 0; --left) {
    text += pick({".a", ".a", ".b", ".aa", R"(."x \\"y")", "[0]", "[1]", "[last]", "[last-1]"});
  }
  return text + '\'';
}

}  // namespace support

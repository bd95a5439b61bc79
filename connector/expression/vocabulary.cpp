#include "connector/expression/vocabulary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/assert.h"
#include "base/words.h"

namespace connector::expr {
namespace {

constexpr auto kFunctions = std::to_array<Function>({
    {"ABS", Op::abs, 1, 1, "number"},
    {"CHAR_LENGTH", Op::char_length, 1, 1, "text"},
    {"COALESCE", Op::coalesce, 1, kMostBytes, "value, ..."},
    {"CONCAT", Op::concat, 1, kMostBytes, "text, ..."},
    {"IF", Op::case_when, 3, 3, "condition, value, otherwise"},
    {"IFNULL", Op::coalesce, 2, 2, "value, otherwise"},
    {"LEFT", Op::left, 2, 2, "text, length"},
    {"LOWER", Op::lower, 1, 1, "text"},
    {"NULLIF", Op::nullif, 2, 2, "value, unwanted"},
    {"RIGHT", Op::right, 2, 2, "text, length"},
    {"ROUND", Op::round, 1, 2, "number[, digits]"},
    {"SHA2", Op::sha2, 2, 2, "text, 256"},
    {"SUBSTRING", Op::substring, 2, 3, "text, start[, length]"},
    {"SUBSTR", Op::substring, 2, 3, "text, start[, length]"},
    {"UPPER", Op::upper, 1, 1, "text"},
});

// Each list has a space on both sides of every word.
constexpr std::string_view kClocks =
    " CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME "
    "UTC_TIMESTAMP ";
constexpr std::string_view kUnrepeatable =
    " NOW SYSDATE CURDATE CURTIME RAND RANDOM_BYTES UUID UUID_SHORT USER CONNECTION_ID LAST_INSERT_ID SLEEP ";
constexpr std::string_view kSubqueries = " SELECT EXISTS ";
constexpr std::string_view kKeywords = " AND OR NOT IS IN BETWEEN LIKE WHEN THEN ELSE INTERVAL ";

struct Advice {
  std::string_view words;
  std::string_view fix;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {" == ", "write ="},
    {" && ", "write AND"},
    {" || ", "write OR, or CONCAT(a, b) to join text"},
    {" ! ", "write NOT, or <> for \"differs from\""},
    {" \" ", "put text in single quotes, and a column's name in backticks"},
    {" -- /* # ", "put comments outside the expression"},
    {" % MOD DIV & ^ ~ << >> ", "the operators for numbers are + - * /"},
    {" | ", "write OR; a conversion can only follow a whole field"},
    {" XOR ", "write (a) <> (b)"},
    {" REGEXP RLIKE ", "use LIKE"},
    {" ESCAPE ", "put \\ before a % or _ that stands for itself"},
    {" COLLATE ", "text is compared under its column's collation; use LOWER() to ignore letter case"},
    {" FROM FOR ", "put commas between a function's arguments"},
    {" INTERVAL ", "dates can be compared, and not calculated with"},
    {" ? ", "write IF(condition, value, otherwise)"},
    {" -> ->> ", "put it straight after a column, with the whole path: ext->'$.a.b'"},
    {" JSON_EXTRACT JSON_UNQUOTE JSON_VALUE ", "write ext->'$.a' for JSON, or ext->>'$.a' for text"},
    {" CAST CONVERT ", "CONCAT(x) makes text of a value, and a conversion such as `| number` can follow a field"},
    {" DATE_FORMAT ", "put a conversion after the field, such as `| %Y-%m-%d`"},
    {" MD5 SHA SHA1 ", "use SHA2(text, 256)"},
    {" LENGTH LEN ", "use CHAR_LENGTH(text)"},
    {" ISNULL ", "write x IS NULL"},
});

bool lists(std::string_view words, const Token& token) {
  return !token.key.empty() && words.find(' ' + token.key + ' ') != std::string_view::npos;
}

std::string advice_or(const Token& token, const std::string& otherwise) {
  const auto* found = std::ranges::find_if(kAdvice, [&](const Advice& advice) { return lists(advice.words, token); });
  return found == kAdvice.end() ? otherwise : std::string(found->fix);
}

void refuse_unrepeatable(const Source& source, const Token& token, bool is_call) {
  if (lists(kSubqueries, token)) {
    source.fail(token.at, "a subquery is not allowed, since a replay must give the same messages",
                "use only the row's own columns, and an `include` for other tables");
  }
  if (lists(kClocks, token) || (is_call && lists(kUnrepeatable, token))) {
    source.fail(token.at, fmt::format("{} is not allowed, since a replay must give the same messages", token.key),
                "use a column, or a fact such as @committed_at or @id");
  }
}

}  // namespace

const Function& find_function(const Source& source, const Token& name) {
  const auto* found = std::ranges::find(kFunctions, name.key, &Function::name);
  if (found != kFunctions.end()) return *found;
  refuse_unrepeatable(source, name, true);
  std::vector<std::string> names;
  names.reserve(kFunctions.size());
  for (const Function& function : kFunctions) names.emplace_back(function.name);
  source.fail(name.at, fmt::format("there is no function {}", name.text),
              advice_or(name, base::suggest(name.text, names)));
}

std::string_view function_name(Op op) {
  const auto* found = std::ranges::find(kFunctions, op, &Function::op);
  ASSERT_HOLDS(found != kFunctions.end());
  return found->name;
}

bool is_reserved(const Token& word) {
  return lists(kKeywords, word) || lists(kClocks, word) || lists(kSubqueries, word);
}

void fail_at_token(const Source& source, const Token& token, const std::string& fix) {
  refuse_unrepeatable(source, token, false);
  if (token.kind == Token::Kind::end) source.fail(token.at, "the expression ends too soon", fix);
  source.fail(token.at, "this is not expected", advice_or(token, fix));
}

}  // namespace connector::expr

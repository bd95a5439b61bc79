// A TIMESTAMP is written as its seconds since 1970 and a text with its collation, so that the session has no say.

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "binlog/client/session.h"
#include "connector/expression/moments.h"
#include "connector/expression/term.h"
#include "connector/expression/text_functions.h"
#include "connector/expression/vocabulary.h"

namespace connector::expr {
namespace {

using Strings = std::vector<std::string>;

constexpr std::pair<Op, std::string_view> kInfixes[] = {
    {Op::all, " AND "},    {Op::any, " OR "},     {Op::equal, " = "},     {Op::unequal, " <> "}, {Op::less, " < "},
    {Op::at_most, " <= "}, {Op::greater, " > "},  {Op::at_least, " >= "}, {Op::same, " <=> "},   {Op::add, " + "},
    {Op::subtract, " - "}, {Op::multiply, " * "}, {Op::divide, " / "}};

std::string string_literal(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '\'' && c != '\\'; });
  return plain ? fmt::format("_utf8mb4'{}'", text) : "_utf8mb4 " + binlog::quote_bytes(text);
}

std::string constant(const Term& term) {
  if (!term.type.is_temporal()) return term.written;
  const auto count = static_cast<int64_t>(term.value.integer);
  if (term.type.kind == Kind::timestamp) {
    return fmt::format("{}.{:06}", count / kMicrosPerSecond, count % kMicrosPerSecond);
  }
  std::string buffer;
  return fmt::format("{} '{}'", term.type.kind == Kind::time ? "TIME" : "TIMESTAMP", text_of(term, buffer));
}

// Many servers know no zones by name, so this lists the zone's offsets over the years that a TIMESTAMP can hold.
std::string offset_seconds(const cctz::time_zone& zone, const std::string& seconds) {
  std::chrono::sys_seconds at;
  std::vector<int64_t> changes;
  std::vector<int> offsets{zone.lookup(at).offset};
  for (cctz::time_zone::civil_transition next; zone.next_transition(at, &next) && next.to.year() <= 2038;) {
    at = zone.lookup(next.to).trans;
    changes.push_back(at.time_since_epoch().count());
    offsets.push_back(zone.lookup(at).offset);
  }
  if (changes.empty()) return std::to_string(offsets[0]);
  return fmt::format("CAST(ELT(INTERVAL({}, {}) + 1, {}) AS SIGNED)", seconds, fmt::join(changes, ", "),
                     fmt::join(offsets, ", "));
}

std::string wall_clock(const Term& term, const std::string& seconds, const std::string& column) {
  return fmt::format("IF({0} = 0, {1}, TIMESTAMP '1970-01-01 00:00:00' + INTERVAL ({0} + {2}) SECOND)", seconds, column,
                     offset_seconds(term.zone, seconds));
}

std::string choice(std::span<const std::string> args, bool has_subject) {
  std::string sql = has_subject ? "(CASE " + args[0] : "(CASE";
  for (size_t at = has_subject ? 1 : 0; at + 1 < args.size(); at += 2) {
    sql += fmt::format(" WHEN {} THEN {}", args[at], args[at + 1]);
  }
  return fmt::format("{} ELSE {} END)", sql, args.back());
}

bool is_wall_clock(const Term& term) { return term.type.is_temporal() && term.type.kind != Kind::timestamp; }

// Under NO_ZERO_DATE the server takes a computed zero date for NULL, and it misses times in a list. Numbers have
// neither trouble. Plain dates are left alone, so that they can use an index.
std::vector<bool> moments_to_compare_as_numbers(const Term& term) {
  std::vector<bool> chosen(term.args.size());
  bool all_are_plain = true;
  for (size_t at = 0; at < chosen.size(); ++at) {
    const Term& arg = term.args[at];
    const bool is_compared = term.op == Op::case_of ? at == 0 || (at % 2 == 1 && at + 1 < chosen.size())
                                                    : term.op >= Op::is_null && term.op <= Op::between;
    chosen[at] = is_compared && is_wall_clock(arg);
    all_are_plain &= !chosen[at] || (arg.args.empty() && arg.type.kind != Kind::time);
  }
  return all_are_plain ? std::vector<bool>(chosen.size()) : chosen;
}

class Writer {
 public:
  explicit Writer(const std::function<std::string(size_t)>& sql_of) : sql_of_(sql_of) {}

  std::string write(const Term& term) const {
    std::string sql = bare(term);
    if (!term.recoded_to) return sql;
    const binlog::Charset& to = *term.recoded_to;
    if (to.is_binary())
      return term.op == Op::string || term.type.charset.is_binary() ? sql : fmt::format("CAST({} AS BINARY)", sql);
    // Left alone, these can use an index.
    const bool is_column = term.op == Op::reference && !term.is_fact;
    if (term.op == Op::string || (is_column && term.type.charset.collation() == to.collation())) return sql;
    return fmt::format("(CONVERT({} USING {}) COLLATE {})", sql, to.name(), to.collation_name());
  }

 private:
  std::string reference(const Term& term) const {
    const std::string sql = sql_of_(term.input);
    if (term.type.kind == Kind::timestamp) return fmt::format("UNIX_TIMESTAMP({})", sql);
    // Against PAD_CHAR_TO_FULL_LENGTH.
    return term.may_be_padded ? fmt::format("RTRIM({})", sql) : sql;
  }

  // A choice has the number of the branch that it takes, and a DATE's has fewer digits. So each branch is converted.
  std::string number_of(const Term& moment) const {
    if (!moment.args.empty() && moment.op != Op::wall_clock) return bare(moment, true);
    std::string number = fmt::format("({} * {})", bare(moment), moment.type.kind == Kind::date ? 1000000 : 1);
    if (moment.op != Op::wall_clock) return number;
    // MySQL 5.7 would make 0 of a NULL.
    return fmt::format("IF({} <=> NULL, NULL, {})", sql_of_(moment.args[0].input), number);
  }

  std::string bare(const Term& term, bool as_number = false) const {
    const std::vector<bool> compared = moments_to_compare_as_numbers(term);
    Strings args;
    for (const Term& arg : term.args)
      args.push_back(compared[args.size()] || (as_number && is_wall_clock(arg)) ? number_of(arg) : write(arg));
    if (term.op == Op::subtract && term.type.is_unsigned) {
      // Against NO_UNSIGNED_SUBTRACTION.
      return fmt::format("(({} + 0.0 - {}) DIV CAST(1 AS UNSIGNED))", args[0], args[1]);
    }
    const auto* infix = std::ranges::find(kInfixes, term.op, &std::pair<Op, std::string_view>::first);
    if (infix != std::end(kInfixes)) return fmt::format("({})", fmt::join(args, infix->second));
    switch (term.op) {
      case Op::null:
        return "NULL";
      case Op::truth:
      case Op::constant:
        return constant(term);
      case Op::string:
        return string_literal(term.buffer);
      case Op::bytes:
        return "_binary " + binlog::quote_bytes(term.buffer);
      case Op::reference:
        return reference(term);
      case Op::invert:
        return fmt::format("(NOT {})", args[0]);
      case Op::is_null:
        // In a WHERE, IS NULL would also hold for a zero date.
        return fmt::format("({} {} NULL)", args[0], term.args[0].type.is_temporal() ? "<=>" : "IS");
      case Op::in:
        return fmt::format("({} IN ({}))", args[0], fmt::join(std::span(args).subspan(1), ", "));
      case Op::between:
        return fmt::format("({} BETWEEN {} AND {})", args[0], args[1], args[2]);
      case Op::like:
        // Against NO_BACKSLASH_ESCAPES.
        return fmt::format("({} LIKE {} ESCAPE {})", args[0], args[1], string_literal("\\"));
      case Op::negate:
        return fmt::format("(-{})", args[0]);
      case Op::case_when:
      case Op::case_of:
        return choice(args, term.op == Op::case_of);
      case Op::extract:
        return fmt::format("JSON_EXTRACT({}, {})", args[0], args[1]);
      case Op::unquote:
        return fmt::format("JSON_UNQUOTE({})", args[0]);
      case Op::to_text:
      case Op::to_decimal:
      case Op::to_real:
        return args[0];
      case Op::wall_clock:
        return wall_clock(term, args[0], sql_of_(term.args[0].input));
      default:
        return fmt::format("{}({})", function_name(term.op), fmt::join(args, ", "));
    }
  }

  const std::function<std::string(size_t)>& sql_of_;
};

}  // namespace

bool is_portable(const Term& term) {
  const auto any_arg = [&](const auto& holds) { return std::ranges::any_of(term.args, holds); };
  if (term.type.kind == Kind::json || !std::ranges::all_of(term.args, is_portable)) return false;
  if (term.recoded_to && term.recoded_to->collation_name().find("_0900_") != std::string_view::npos) return false;
  switch (term.op) {
    case Op::round:
    case Op::multiply:
    case Op::divide:
    case Op::case_when:
    case Op::case_of:
    case Op::coalesce:
    case Op::nullif:
      return false;
    // MySQL 5.7 gets these forms of the rest wrong.
    case Op::all:
    case Op::any:
      return !any_arg([](const Term& arg) { return arg.type.kind > Kind::integer; });
    case Op::is_null:
      return !term.args[0].type.is_boolean;
    case Op::like:
      return term.args[1].op == Op::string;
    case Op::to_text:
      return term.args[0].op != Op::wall_clock;
    case Op::between:
      return !any_arg([](const Term& arg) { return arg.type.is_unsigned; }) || !any_arg([](const Term& arg) {
        return arg.type.kind == Kind::integer && !arg.type.is_unsigned && arg.op != Op::constant;
      });
    default:
      return true;
  }
}

bool has_decimal_quotient(const Term& term) {
  return (term.op == Op::divide && term.type.kind == Kind::decimal) ||
         std::ranges::any_of(term.args, has_decimal_quotient);
}

std::string write_sql(const Term& term, const std::function<std::string(size_t input)>& sql_of) {
  const std::string sql = Writer(sql_of).write(term);
  return term.type.kind == Kind::timestamp ? fmt::format("(FROM_UNIXTIME({}))", sql) : fmt::format("({})", sql);
}

}  // namespace connector::expr

#include "connector/expression/mixer.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "connector/config/times.h"
#include "connector/expression/moments.h"

namespace connector::expr {
namespace {

using binlog::Charset;

void wrap(Term& term, Op op, Type type) {
  type.nullable = term.type.nullable;
  Term outer{.op = op, .type = type, .at = term.at};
  outer.args.push_back(std::move(term));
  term = std::move(outer);
}

Terms without_nulls(Terms terms) {
  std::erase_if(terms, [](const Term* term) { return term->type.kind == Kind::null; });
  return terms;
}

const Term* find_kind(const Terms& terms, Kind kind) {
  const auto found = std::ranges::find(terms, kind, [](const Term* term) { return term->type.kind; });
  return found == terms.end() ? nullptr : *found;
}

bool is_string_literal(const Term& term) { return term.op == Op::string; }
bool is_day(const Type& type) { return type.is_temporal() && type.kind != Kind::time; }
bool is_utf8(const Charset& charset) { return charset.name().starts_with("utf8"); }
bool is_unicode(const Charset& charset) { return charset.name().starts_with("utf") || charset.name() == "ucs2"; }
bool has_all_unicode(const Charset& charset) {
  return charset.name().starts_with("utf") && charset.name() != "utf8mb3";
}
bool sorts_by_code(const Charset& charset) { return charset.collation_name().ends_with("_bin"); }

// Of two character sets, whether `a` takes `b` in.
bool absorbs(const Type& a, const Type& b) {
  if (a.coercibility != b.coercibility) {
    return a.coercibility < b.coercibility &&
           (a.charset.is_binary() || is_unicode(a.charset) || b.only_ascii || b.coercibility == Coercibility::literal);
  }
  if (a.charset.is_binary() || b.charset.is_binary()) return a.charset.is_binary();
  if (is_unicode(a.charset) && !is_unicode(b.charset)) return true;
  return (a.charset.name() == "utf8mb4" && b.charset.name() == "utf8mb3") || (b.only_ascii && !a.only_ascii);
}

bool can_hold_time(const Term& term, const Term& literal) {
  if (term.op != Op::reference) return term.args.empty();
  int64_t unit = kMicrosPerSecond;
  for (int digit = 0; digit < term.type.scale; ++digit) unit /= 10;
  return literal.value.integer % unit == 0;
}

bool may_be_negative(const Term* term) {
  const Type& type = term->type;
  return type.kind == Kind::integer && !type.is_unsigned && !type.is_boolean &&
         (term->op != Op::constant || term->value.integer < 0);
}

bool may_pass_signed_range(const Term* term) {
  const Type& type = term->type;
  return type.kind == Kind::integer && type.is_unsigned && type.size == sizeof(int64_t) &&
         (term->op != Op::constant || term->value.integer > INT64_MAX);
}

// Whether the term's text comes through a conversion unharmed.
bool fits(const Term& term, const Charset& to) {
  const Charset& from = term.type.charset;
  if (from.name() == to.name()) return true;
  if (to.is_binary() || from.is_binary()) return is_utf8(from);
  if (is_string_literal(term)) return to.can_hold(term.buffer);
  return term.type.only_ascii || has_all_unicode(to) || (is_unicode(to) && !has_all_unicode(from));
}

}  // namespace

Type literal_text() {
  constexpr uint32_t kUtf8mb4Default = 255;
  return {.kind = Kind::text, .charset = Charset::of_collation(kUtf8mb4Default)};
}

std::string_view describe(const Type& type) {
  if (type.is_number()) return "a number";
  switch (type.kind) {
    case Kind::null:
      return "NULL";
    case Kind::text:
      return "text";
    case Kind::json:
      return "JSON";
    case Kind::time:
      return "a time";
    case Kind::other:
      return "a geometry or a vector";
    default:
      return "a date";
  }
}

void Mixer::widen(Term& term, Kind kind) {
  if (!term.type.is_number() || term.type.kind >= kind) return;
  wrap(term, kind == Kind::real ? Op::to_real : Op::to_decimal, {.kind = kind});
}

void Mixer::make_text(Term& term) const {
  const Type& type = term.type;
  if (type.kind == Kind::text) return;
  if (type.kind == Kind::real || type.kind == Kind::other || type.is_bit || type.is_year) {
    source_.fail(term.at, "a FLOAT, DOUBLE, BIT, YEAR, geometry or vector cannot be used as text",
                 "give it a field of its own; for a BIT or a YEAR, write x + 0");
  }
  if (type.ragged) {
    source_.fail(term.at, "these results differ in scale, so they cannot be used as text",
                 "make text of each result, with CONCAT(x)");
  }
  Type text = literal_text();
  text.only_ascii = type.kind != Kind::json;
  if (type.kind == Kind::json) {
    text.charset = type.charset;
    text.coercibility = type.coercibility;
  }
  if (type.kind == Kind::timestamp) show_wall_clock(term);
  wrap(term, Op::to_text, text);
}

// As "Collation Coercibility in Expressions" in MySQL's manual has it.
Type Mixer::common_collation(const Type& a, const Type& b, size_t at) const {
  if (a.charset.name() != b.charset.name()) {
    if (absorbs(a, b)) return a;
    if (absorbs(b, a)) return b;
  } else if (a.coercibility != b.coercibility) {
    return a.coercibility < b.coercibility ? a : b;
  } else if (a.charset.collation() == b.charset.collation()) {
    return a;
  } else if (sorts_by_code(a.charset) != sorts_by_code(b.charset)) {
    return sorts_by_code(a.charset) ? a : b;
  } else if (!sorts_by_code(a.charset)) {
    return {.kind = Kind::text, .charset = a.charset, .coercibility = Coercibility::conflict};
  }
  source_.fail(
      at, fmt::format("the collations {} and {} do not mix", a.charset.collation_name(), b.charset.collation_name()),
      "use the columns apart, or give them one collation");
}

Type Mixer::as_texts(const Terms& terms, size_t at) const {
  const Terms texts = without_nulls(terms);
  for (Term* term : texts) make_text(*term);
  const auto is_text = [](const Term* term) { return !term->type.charset.is_binary(); };
  if (std::ranges::count(texts, Op::bytes, &Term::op) > 0 && std::ranges::any_of(texts, is_text))
    source_.fail(at, "X'…' goes only with a binary column", "write text in single quotes");
  Type type = texts.empty() ? literal_text() : texts[0]->type;
  for (const Term* term : texts) type = common_collation(type, term->type, at);
  type.only_ascii = std::ranges::all_of(texts, [](const Term* term) { return term->type.only_ascii; });
  for (Term* term : texts) {
    if (!fits(*term, type.charset)) {
      source_.fail(term->at, fmt::format("this text may not fit the character set {}", type.charset.name()),
                   "use only characters that the column can hold, or convert the columns to utf8mb4");
    }
    term->recoded_to = type.charset;
  }
  return type;
}

void Mixer::collate(Term& user, const Type& type) const {
  if (type.coercibility == Coercibility::conflict) {
    source_.fail(user.at, "these columns have different collations, and neither wins",
                 "use the columns apart, or give them one collation");
  }
  user.collation = std::make_unique<binlog::Collation>(type.charset);
}

void Mixer::make_comparable(Term& user, const Terms& terms) const {
  const Terms known = without_nulls(terms);
  if (known.empty()) return;
  if (find_kind(known, Kind::json) != nullptr) return compare_with_json(user, known);
  const auto leader = std::ranges::find_if_not(known, [](const Term* term) { return is_string_literal(*term); });
  const Type type = (leader == known.end() ? known[0] : *leader)->type;
  for (const Term* term : known) {
    const Type& other = term->type;
    if (type.kind == Kind::other) source_.fail(term->at, "a geometry or a vector cannot be compared", "use IS NULL");
    if (type.kind == other.kind || (type.is_number() && other.is_number()) || (is_day(type) && is_day(other))) continue;
    if (type.is_temporal() && is_string_literal(*term)) continue;
    source_.fail(term->at, fmt::format("{} cannot be compared with {}", describe(type), describe(other)),
                 type.is_temporal() || other.is_temporal()
                     ? "compare a date or a time with its like, or with a string such as '2025-03-04 05:06:07'"
                     : "write a number without quotes, and text or an ENUM's label in single quotes; for a number in "
                       "JSON, use -> and not ->>");
  }
  if (type.is_number()) return compare_numbers(user, known);
  if (type.kind == Kind::time && user.op == Op::in && known.size() < terms.size())
    source_.fail(user.at, "the server misses times in a list that has NULL", "remove the NULL");
  if (type.is_temporal()) return compare_moments(known);
  collate(user, as_texts(known, user.at));
}

void Mixer::compare_with_json(Term& user, const Terms& terms) const {
  if (user.op < Op::equal || user.op > Op::same) {
    source_.fail(user.at, "JSON can be compared only with = <> < <= > >= and <=>", "use those, or ->> to get text");
  }
  const bool orders = user.op != Op::equal && user.op != Op::unequal && user.op != Op::same;
  if (orders && terms.size() == 2 && terms[0]->type.kind == terms[1]->type.kind) {
    source_.fail(user.at, "two JSON values can be compared only with = <> and <=>", "use ->> to compare their texts");
  }
  for (Term* term : terms) {
    const Type& type = term->type;
    // The server takes a truth value for JSON's own, but a choice among such values for a number.
    const bool plain_number =
        type.is_number() && !type.is_bit && !type.is_year && (!type.is_boolean || term->op == Op::truth);
    if (type.kind == Kind::json || plain_number) continue;
    if (type.kind == Kind::text && !type.charset.is_binary()) {
      // The server wants the collations to mix, though it then compares bytes.
      term->recoded_to = find_kind(terms, Kind::json)->type.charset;
      collate(user, type);
      common_collation(find_kind(terms, Kind::json)->type, type, user.at);
      continue;
    }
    source_.fail(term->at, "JSON can be compared only with a number, text, TRUE, FALSE or JSON", "use ->> to get text");
  }
}

void Mixer::compare_numbers(const Term& user, const Terms& terms) const {
  const bool is_list = user.op == Op::in || user.op == Op::case_of;
  if (is_list && std::ranges::any_of(terms, may_be_negative) && std::ranges::any_of(terms, may_pass_signed_range)) {
    source_.fail(user.at, "in a list, the server takes a BIGINT UNSIGNED for a negative number with the same bits",
                 "compare them one by one, with =");
  }
  const bool has_year = std::ranges::any_of(terms, [](const Term* term) { return term->type.is_year; });
  const bool all_real = user.op == Op::between && find_kind(terms, Kind::real) != nullptr;
  for (Term* term : terms) {
    // The server would take 25 for 2025.
    const binlog::Int128 number = term->value.integer;
    const bool is_whole_year =
        term->op == Op::constant && term->type.kind == Kind::integer && (number == 0 || number > 99);
    if (has_year && term->op != Op::reference && !is_whole_year) {
      source_.fail(term->at, "a YEAR can be compared only with a column or a year of four digits",
                   "write the whole year, or add 0 to the column");
    }
    if (all_real) widen(*term, Kind::real);
  }
}

// TIMESTAMPs are compared as instants, unless they meet a wall clock that is no literal.
void Mixer::compare_moments(const Terms& terms) const {
  Kind kind = find_kind(terms, Kind::time) != nullptr ? Kind::time : Kind::timestamp;
  if (find_kind(terms, Kind::date) != nullptr || find_kind(terms, Kind::datetime) != nullptr) kind = Kind::datetime;
  for (Term* term : terms) {
    if (is_string_literal(*term)) {
      read_moment(*term, kind);
      // Otherwise the server compares texts, or rounds the literal.
      if (kind == Kind::time &&
          !std::ranges::all_of(terms, [&](const Term* other) { return can_hold_time(*other, *term); })) {
        source_.fail(term->at, "a time in quotes can be compared only with a plain TIME column that is as precise",
                     "compare the column itself, with no more digits than it has");
      }
    }
    if (term->type.kind == Kind::timestamp && kind == Kind::datetime) show_wall_clock(*term);
  }
}

void Mixer::read_moment(Term& literal, Kind kind) const {
  if (kind == Kind::time) {
    const auto time = read_time(literal.buffer);
    if (!time) source_.fail(literal.at, "this is not a time", "write one such as '05:06:07'");
    literal.value.integer = count_of(*time);
  } else if (const auto date = read_date(literal.buffer); !date) {
    source_.fail(literal.at, "this is not a date",
                 "write one such as '2025-03-04' or '2025-03-04 05:06:07'; a zero date is < '1000-01-01'");
  } else if (kind == Kind::timestamp) {
    // All that is before the first TIMESTAMP still comes after the zero date.
    literal.value.integer = std::max<int64_t>(instant_of(literal), 1);
  } else {
    if (date->offset_seconds) source_.fail(literal.at, "a DATE or DATETIME has no zone", "remove the offset");
    literal.value.integer = count_of(date->moment);
  }
  literal.op = Op::constant;
  literal.type = {.kind = kind, .nullable = false, .scale = 6};
}

int64_t Mixer::instant_of(const Term& literal) const {
  const auto [moment, offset_seconds] = *read_date(literal.buffer);
  if (offset_seconds) return count_of(binlog::Timestamp{moment}) - (*offset_seconds * kMicrosPerSecond);
  constexpr std::string_view kFix = "give the time its offset, as in '2025-03-04 05:06:07+08:00'";
  const auto found = zone(literal.at, kFix).lookup(civil_of(moment));
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE) {
    source_.fail(literal.at, fmt::format("clocks in {} skip or repeat this time", time_zone_), std::string(kFix));
  }
  return (found.pre.time_since_epoch().count() * kMicrosPerSecond) + moment.time.microsecond;
}

void Mixer::show_wall_clock(Term& term) const {
  // Its SQL repeats the operand, which nesting would multiply.
  if (term.op != Op::reference) {
    source_.fail(term.at, "only a plain TIMESTAMP column can be used as text or with a DATE or DATETIME",
                 "do this in each branch of the choice");
  }
  wrap(term, Op::wall_clock, {.kind = Kind::datetime, .scale = term.type.scale});
  term.zone = zone(term.at, "");
}

cctz::time_zone Mixer::zone(size_t at, std::string_view other_fix) const {
  if (const auto found = time_zone_.empty() ? std::nullopt : load_time_zone(time_zone_)) return *found;
  source_.fail(at, "a TIMESTAMP's date and time of day depend on a time zone",
               fmt::format(R"(add time_zone = "Asia/Shanghai", or whichever the application uses, to [source]{}{})",
                           other_fix.empty() ? "" : "; or ", other_fix));
}

Type Mixer::as_results(const Terms& terms, size_t at) const {
  const Terms known = without_nulls(terms);
  if (known.empty()) return {};
  Type type = known[0]->type;
  bool has_unsigned_bigint = false;
  for (const Term* term : known) {
    const Type& next = term->type;
    if (next.kind == Kind::other || next.is_bit || next.is_year) {
      source_.fail(term->at, "a BIT, YEAR, geometry or vector cannot be one of several results",
                   "give it a field of its own; for a BIT or a YEAR, write x + 0");
    }
    if (type.kind != next.kind && !(type.is_number() && next.is_number()) && !(is_day(type) && is_day(next))) {
      source_.fail(term->at, fmt::format("one result is {}, and another is {}", describe(type), describe(next)),
                   "give all results one type; CONCAT(x) makes text of a number or a date, and ->> of JSON");
    }
    type.ragged = type.ragged || next.ragged || (type.is_number() && type.scale != next.scale);
    if (type.kind != next.kind) type.kind = type.is_number() ? std::max(type.kind, next.kind) : Kind::datetime;
    type.is_boolean = type.is_boolean && next.is_boolean;
    type.is_unsigned = type.is_unsigned && next.is_unsigned;
    type.scale = std::max(type.scale, next.scale);
    has_unsigned_bigint = has_unsigned_bigint || (next.is_unsigned && next.size == sizeof(uint64_t));
  }
  if (type.kind == Kind::text) return as_texts(known, at);
  if (type.kind == Kind::integer && !type.is_unsigned && has_unsigned_bigint) type.kind = Kind::decimal;
  if (type.kind != Kind::integer) type.is_unsigned = false;
  type.size = 0;
  for (Term* term : known) {
    // IFNULL(x, 0) of a FLOAT stays one.
    const bool fits_float = type.kind == Kind::real && term->op == Op::constant && term->type.kind == Kind::integer &&
                            term->value.integer <= (1 << std::numeric_limits<float>::digits);
    if (type.is_number()) widen(*term, type.kind);
    if (type.kind == Kind::datetime && term->type.kind == Kind::timestamp) show_wall_clock(*term);
    if (!fits_float) type.size = std::max(type.size, term->type.size);
  }
  if (type.kind == Kind::integer && !type.is_unsigned) type.size = sizeof(int64_t);
  return type;
}

}  // namespace connector::expr

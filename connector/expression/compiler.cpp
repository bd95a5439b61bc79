#include "connector/expression/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/assert.h"
#include "base/error.h"
#include "base/letter_case.h"
#include "connector/expression/mixer.h"

namespace connector::expr {
namespace {

using binlog::ColumnType;
using binlog::ExactNumber;

constexpr std::pair<ColumnType, Kind> kKinds[] = {
    {ColumnType::integer, Kind::integer},     {ColumnType::bit, Kind::integer},
    {ColumnType::year, Kind::integer},        {ColumnType::decimal, Kind::decimal},
    {ColumnType::float64, Kind::real},        {ColumnType::float32, Kind::real},
    {ColumnType::json, Kind::json},           {ColumnType::date, Kind::date},
    {ColumnType::datetime, Kind::datetime},   {ColumnType::time, Kind::time},
    {ColumnType::timestamp, Kind::timestamp}, {ColumnType::geometry, Kind::other},
    {ColumnType::vector, Kind::other}};

Type json_type(Kind kind, Coercibility coercibility) {
  constexpr uint32_t kUtf8mb4Bin = 46;
  return {.kind = kind, .charset = binlog::Charset::of_collation(kUtf8mb4Bin), .coercibility = coercibility};
}

Type type_of(const binlog::Column& column) {
  const auto* found = std::ranges::find(kKinds, column.type, &std::pair<ColumnType, Kind>::first);
  Type type{.kind = found == std::end(kKinds) ? Kind::text : found->second, .charset = column.charset};
  if (type.kind == Kind::json) type = json_type(Kind::json, Coercibility::column);
  type.nullable = column.nullable;
  type.is_bit = column.type == ColumnType::bit;
  type.is_year = column.type == ColumnType::year;
  type.is_unsigned = type.is_bit || type.is_year || (type.kind == Kind::integer && column.is_unsigned);
  if (column.type == ColumnType::integer) type.size = column.size;
  if (column.type == ColumnType::float32) type.size = sizeof(float);
  if (type.kind == Kind::decimal || type.is_temporal()) type.scale = column.scale;
  type.coercibility = Coercibility::column;
  type.only_ascii = type.kind == Kind::text && column.charset.name() == "ascii";
  return type;
}

// Every `step`th argument from `first` on.
Terms args_of(Term& term, size_t first = 0, size_t step = 1) {
  Terms terms;
  for (size_t at = first; at < term.args.size(); at += step) terms.push_back(&term.args[at]);
  return terms;
}

bool is_nullable(const Term* term) { return term->type.nullable; }
bool reads_row(const Term& term) { return term.op == Op::reference || std::ranges::any_of(term.args, reads_row); }

class Compiler {
 public:
  Compiler(const Source& source, const Binder& bind, const std::string& time_zone)
      : source_(source), bind_(bind), mixer_(source, time_zone) {}

  Term compile(const Node& node) const {
    Term term{.op = node.op, .at = node.at};
    term.args.reserve(node.args.size());
    for (const Node& arg : node.args) term.args.push_back(compile(arg));
    if (node.op == Op::reference) {
      bind(term, node);
    } else if (node.args.empty()) {
      literal(term, node.text);
    } else {
      term.type = operation(term);
      term.type.nullable = may_be_null(term);
    }
    return term;
  }

 private:
  void bind(Term& term, const Node& node) const {
    Operand operand;
    try {
      operand = bind_({node.qualifier, node.text});
    } catch (const base::ConfigError& error) {
      source_.fail(node.at, error.what(), error.fix());
    }
    term.input = operand.input;
    term.is_fact = node.text.starts_with('@');
    if (!operand.type) {
      term.op = Op::null;
      return;
    }
    if (operand.type->lacks_collation) {
      source_.fail(node.at, "the log does not tell the collation of this ENUM or SET",
                   "give the table as it was then with --schema FILE, a `mysqldump --no-data` file; "
                   "SET PERSIST binlog_row_metadata = 'FULL'; prevents this for later rows");
    }
    term.type = type_of(*operand.type);
    term.may_be_padded = operand.type->type == ColumnType::fixed_string && !operand.type->charset.is_binary();
  }

  void literal(Term& term, const std::string& text) const {
    if (term.op == Op::null) return;
    if (term.op == Op::string) {
      term.type = literal_text();
      term.type.only_ascii = base::is_ascii(text);
      term.buffer = text;
    } else if (term.op == Op::bytes) {
      term.type = {.kind = Kind::text};
      term.buffer = text;
    } else if (term.op == Op::truth) {
      term.type = {.kind = Kind::integer, .is_boolean = true};
      term.value.integer = text == "TRUE" ? 1 : 0;
      term.written = text;
    } else {
      number(term, text);
    }
    term.type.nullable = false;
  }

  void number(Term& term, std::string_view text) const {
    term.op = Op::constant;
    term.written = text;
    const size_t point = text.find('.');
    const size_t scale = point == std::string_view::npos ? 0 : text.size() - point - 1;
    bool fits = true;
    if (text.find_first_of("eE") != std::string_view::npos) {
      term.type = {.kind = Kind::real};
      fits = std::from_chars(text.begin(), text.end(), term.value.real).ec == std::errc();
    } else if (uint64_t whole = 0;
               point == std::string_view::npos && std::from_chars(text.begin(), text.end(), whole).ec == std::errc()) {
      term.type = {.kind = Kind::integer, .is_unsigned = whole > INT64_MAX};
      term.value.integer = whole;
    } else {
      term.type = {.kind = Kind::decimal, .scale = static_cast<uint8_t>(scale)};
      fits = scale <= ExactNumber::kMostScale && std::ranges::count_if(text, is_digit) <= ExactNumber::kMostDigits &&
             term.value.decimal.parse(text);
    }
    if (!fits) source_.fail(term.at, "the number is out of range", "use at most 65 digits, and 30 after the point");
  }

  static bool may_be_null(Term& term) {
    switch (term.op) {
      case Op::is_null:
      case Op::same:
        return false;
      case Op::divide:
      case Op::nullif:
      case Op::extract:
        return true;
      case Op::coalesce:
        return std::ranges::all_of(args_of(term), is_nullable);
      case Op::case_when:
      case Op::case_of:
        return std::ranges::any_of(results_of(term), is_nullable);
      default:
        return std::ranges::any_of(args_of(term), is_nullable);
    }
  }

  static Terms results_of(Term& choice) {
    Terms results = args_of(choice, choice.op == Op::case_of ? 2 : 1, 2);
    results.push_back(&choice.args.back());
    return results;
  }

  Type operation(Term& term) const {
    if (term.op <= Op::like) {
      predicate(term);
      return {.kind = Kind::integer, .is_boolean = true};
    }
    if (term.op <= Op::round) {
      for (const Term& arg : term.args) require_number(arg);
      return term.op <= Op::divide ? arithmetic(term) : unary(term);
    }
    if (term.op <= Op::nullif) return choice(term);
    if (term.op == Op::extract) return extraction(term);
    if (term.op == Op::unquote) return json_type(Kind::text, Coercibility::literal);
    return term.op == Op::concat ? mixer_.as_texts(args_of(term), term.at) : text_function(term);
  }

  void predicate(Term& term) const {
    if (term.op <= Op::invert) {
      for (const Term& arg : term.args) require_condition(source_, arg);
    } else if (term.op == Op::like) {
      mixer_.collate(term, mixer_.as_texts(args_of(term), term.at));
    } else if (term.op != Op::is_null) {
      mixer_.make_comparable(term, args_of(term));
    }
  }

  void require_number(const Term& term) const {
    if (term.type.is_number() || term.type.kind == Kind::null) return;
    source_.fail(term.at, fmt::format("this is {}, where a number is needed", describe(term.type)),
                 "calculate only with numbers; CONCAT(a, b) joins text");
  }

  int integer_literal(const Term& term, int most, const std::string& fix) const {
    if (term.op != Op::constant || term.type.kind != Kind::integer || term.value.integer > most) {
      source_.fail(term.at, "this argument cannot be used", fix);
    }
    return static_cast<int>(term.value.integer);
  }

  static Type arithmetic(Term& term) {
    const Type a = term.args[0].type;
    const Type b = term.args[1].type;
    Type type{.kind = std::max({a.kind, b.kind, term.op == Op::divide ? Kind::decimal : Kind::integer})};
    type.is_unsigned = type.kind == Kind::integer && (a.is_unsigned || b.is_unsigned);
    const int scale = term.op == Op::divide     ? a.scale + ExactNumber::kDivisionDigits
                      : term.op == Op::multiply ? a.scale + b.scale
                                                : std::max(a.scale, b.scale);
    if (type.kind == Kind::decimal) type.scale = std::min(scale, ExactNumber::kMostScale);
    for (Term& arg : term.args) Mixer::widen(arg, type.kind);
    return type;
  }

  Type unary(Term& term) const {
    Term& arg = term.args[0];
    Type type{
        .kind = arg.type.kind, .is_unsigned = term.op != Op::negate && arg.type.is_unsigned, .scale = arg.type.scale};
    if (term.op == Op::round) {
      if (type.kind == Kind::real) source_.fail(arg.at, "ROUND takes no FLOAT or DOUBLE", "send the number as it is");
      const int digits = term.args.size() == 1 ? 0
                                               : integer_literal(term.args[1], ExactNumber::kMostScale,
                                                                 "write a number of digits from 0 to 30");
      type.scale = std::min<int>(type.scale, digits);
    }
    // The server's type for the negative of a constant integer depends on its value.
    if (term.op == Op::negate && type.kind == Kind::integer && !reads_row(arg)) {
      if (arg.op != Op::constant) source_.fail(term.at, "this negates a constant", "write the number itself");
      if (arg.value.integer > -binlog::Int128{INT64_MIN}) type.kind = Kind::decimal;
      Mixer::widen(arg, type.kind);
    }
    return type;
  }

  Type choice(Term& term) const {
    if (term.op == Op::coalesce) {
      Type type = mixer_.as_results(args_of(term), term.at);
      type.ragged = false;
      return type;
    }
    if (term.op == Op::nullif) {
      const Type type = mixer_.as_results({&term.args[0]}, term.at);
      if (type.is_temporal()) {
        source_.fail(term.at, "NULLIF would make text of a date or a time", "write IF(a = b, NULL, a)");
      }
      mixer_.make_comparable(term, args_of(term));
      if (type.kind == Kind::text && term.args[0].recoded_to->collation() != type.charset.collation()) {
        source_.fail(term.at, "the collation of NULLIF's second argument would win", "write IF(a = b, NULL, a)");
      }
      return type;
    }
    Terms tests = args_of(term, term.op == Op::case_of ? 1 : 0, 2);
    tests.pop_back();  // ELSE
    if (term.op == Op::case_of) {
      tests.insert(tests.begin(), &term.args[0]);
      mixer_.make_comparable(term, tests);
    } else {
      for (const Term* test : tests) require_condition(source_, *test);
    }
    return mixer_.as_results(results_of(term), term.at);
  }

  Type extraction(Term& term) const {
    const Type& column = term.args[0].type;
    if (column.kind == Kind::text && !column.charset.is_binary()) {
      term.normaliser = std::make_unique<JsonNormaliser>();
    } else if (column.kind != Kind::json && column.kind != Kind::null) {
      source_.fail(term.args[0].at, "this column cannot hold JSON", "use -> and ->> on a column of JSON or of text");
    }
    auto path = read_json_path(term.args[1].buffer);
    if (!path) {
      source_.fail(term.args[1].at, "this is not a path to one value",
                   R"(write one such as '$.name', '$."odd name"', '$.items[0]' or '$.items[last]', without * or to)");
    }
    term.path = std::move(*path);
    term.args[1].buffer = json_path_text(term.path);
    return json_type(Kind::json, Coercibility::column);
  }

  Type text_function(Term& term) const {
    Type type = mixer_.as_texts({&term.args[0]}, term.at);
    for (const Term* count : args_of(term, 1)) {
      if (count->type.kind == Kind::integer || count->type.kind == Kind::null) continue;
      source_.fail(count->at, "this must be an integer", "write a whole number, without quotes");
    }
    if (term.op == Op::char_length) return {.kind = Kind::integer};
    if (term.op == Op::lower || term.op == Op::upper) {
      if (type.charset.collation_name().ends_with("_turkish_ci"))
        source_.fail(term.at, "the server garbles the letter case of this collation", "use utf8mb4_tr_0900_ai_ci");
      mixer_.collate(term, type);
    }
    if (term.op != Op::sha2) return type;

    const std::string fix = "write 224, 256, 384 or 512";
    const int bits = integer_literal(term.args[1], 512, fix);
    if (bits != 0 && bits != 224 && bits != 256 && bits != 384 && bits != 512) {
      source_.fail(term.args[1].at, "SHA2 has no such length", fix);
    }
    term.sha2_bits = bits == 0 ? 256 : static_cast<int>(bits);
    term.collation = std::make_unique<binlog::Collation>(type.charset);
    type = literal_text();
    type.only_ascii = true;
    return type;
  }

  const Source& source_;
  const Binder& bind_;
  Mixer mixer_;
};

}  // namespace

Term compile(const Expression::Syntax& syntax, const Binder& bind, const std::string& time_zone) {
  return Compiler(syntax.source, bind, time_zone).compile(syntax.root);
}

void require_condition(const Source& source, const Term& term) {
  if (term.type.is_number() || term.type.kind == Kind::null) return;
  source.fail(term.at, fmt::format("this is {}, where a condition is needed", describe(term.type)),
              "compare it with something, or add IS NOT NULL");
}

binlog::Column column_of(const Type& type) {
  binlog::Column column{.nullable = type.nullable, .is_unsigned = type.is_unsigned, .scale = type.scale};
  if (type.kind == Kind::text || type.kind == Kind::null) {
    column.type = ColumnType::blob;
    column.size = sizeof(uint32_t);
    column.charset = type.kind == Kind::text ? type.charset : literal_text().charset;
    return column;
  }
  column.type = std::ranges::find(kKinds, type.kind, &std::pair<ColumnType, Kind>::second)->first;
  if (type.kind == Kind::real && type.size == sizeof(float)) column.type = ColumnType::float32;
  if (type.kind == Kind::integer) column.size = type.size;
  if (type.kind == Kind::decimal) column.size = ExactNumber::kMostDigits;
  return column;
}

}  // namespace connector::expr

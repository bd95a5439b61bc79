#include <algorithm>
#include <cmath>
#include <span>

#include "base/assert.h"
#include "connector/expression/compare.h"
#include "connector/expression/moments.h"
#include "connector/expression/term.h"
#include "connector/expression/text_functions.h"
#include "connector/format/unsendable.h"

namespace connector::expr {
namespace {

using binlog::Int128;

struct Loader {
  Datum& to;

  void operator()(int64_t number) const { to.integer = number; }
  void operator()(uint64_t number) const { to.integer = number; }
  void operator()(float number) const { to.real = number; }
  void operator()(double number) const { to.real = number; }
  void operator()(const binlog::Decimal& decimal) const { ASSERT_HOLDS(to.decimal.parse(decimal.text)); }
  void operator()(const binlog::Text& text) const { to.text = text.utf8; }
  void operator()(const binlog::Bytes& bytes) const { to.text = bytes.data; }
  void operator()(const binlog::Json& json) const { to.text = json.text; }
  void operator()(const binlog::Date& date) const { to.integer = count_of(binlog::DateTime{date}); }
  void operator()(const binlog::Time& time) const { to.integer = count_of(time); }
  void operator()(const binlog::DateTime& moment) const { to.integer = count_of(moment); }
  void operator()(const binlog::Timestamp& instant) const { to.integer = count_of(instant); }
  // Only IS NULL takes these.
  void operator()(binlog::Null) const {}
  void operator()(const binlog::Geometry&) const {}
  void operator()(const binlog::Vector&) const {}
};

bool load(Term& term, const Inputs& inputs) {
  const binlog::Value value = inputs.value(term.input, term.buffer);
  std::visit(Loader{term.value}, value);
  return !std::holds_alternative<binlog::Null>(value);
}

bool answer(Term& term, bool truth) {
  term.value.integer = truth ? 1 : 0;
  return true;
}

// `decisive` is the value of an argument that settles the result, whatever the others are.
bool connect(Term& term, const Inputs& inputs, bool decisive) {
  bool known = true;
  for (Term& arg : term.args) {
    if (!compute(arg, inputs)) {
      known = false;
    } else if (is_true(arg) == decisive) {
      return answer(term, decisive);
    }
  }
  return known && answer(term, !decisive);
}

bool comparison(Term& term, const Inputs& inputs) {
  if (!compute(term.args[0], inputs) || !compute(term.args[1], inputs)) return false;
  const int order = compare(term, term.args[0], term.args[1]);
  if (order < 0) return answer(term, term.op == Op::less || term.op == Op::at_most || term.op == Op::unequal);
  if (order > 0) return answer(term, term.op == Op::greater || term.op == Op::at_least || term.op == Op::unequal);
  return answer(term, term.op == Op::equal || term.op == Op::at_most || term.op == Op::at_least);
}

bool same(Term& term, const Inputs& inputs) {
  const bool left = compute(term.args[0], inputs);
  const bool right = compute(term.args[1], inputs);
  return answer(term, left && right ? compare(term, term.args[0], term.args[1]) == 0 : left == right);
}

bool in(Term& term, const Inputs& inputs) {
  const bool has_subject = compute(term.args[0], inputs);
  // The server computes a list with fractions even for a NULL, and so raises its errors.
  const auto has_fraction = [](const Term& arg) {
    return arg.type.kind == Kind::decimal || arg.type.kind == Kind::real;
  };
  const bool is_needed = has_subject || (term.args.size() > 2 && std::ranges::any_of(term.args, has_fraction));
  bool known = true;
  for (Term& arg : std::span(term.args).subspan(1)) {
    if (!is_needed || !compute(arg, inputs) || !has_subject) {
      known = false;
    } else if (compare(term, term.args[0], arg) == 0) {
      return answer(term, true);
    }
  }
  return known && answer(term, false);
}

bool between(Term& term, const Inputs& inputs) {
  if (!compute(term.args[0], inputs)) return false;
  const bool low = compute(term.args[1], inputs);
  const bool high = compute(term.args[2], inputs);
  const bool outside =
      (low && compare(term, term.args[0], term.args[1]) < 0) || (high && compare(term, term.args[0], term.args[2]) > 0);
  return (outside || (low && high)) && answer(term, !outside);
}

[[noreturn]] void overflow(std::string_view type) {
  throw Unsendable("a result is out of the range of " + std::string(type));
}

bool set_integer(Term& term, Int128 number) {
  const bool fits =
      term.type.is_unsigned ? number >= 0 && number <= UINT64_MAX : number >= INT64_MIN && number <= INT64_MAX;
  if (!fits) overflow(term.type.is_unsigned ? "BIGINT UNSIGNED" : "BIGINT");
  term.value.integer = number;
  return true;
}

bool integer_arithmetic(Term& term, Int128 a, Int128 b) {
  if (term.op != Op::multiply) return set_integer(term, term.op == Op::add ? a + b : a - b);
  // Only such a product can be too much for 128 bits.
  if (a > INT64_MAX && b > INT64_MAX) overflow("BIGINT UNSIGNED");
  return set_integer(term, a * b);
}

bool real_arithmetic(Term& term, double a, double b) {
  if (term.op == Op::divide && b == 0) return false;
  term.value.real = term.op == Op::add        ? a + b
                    : term.op == Op::subtract ? a - b
                    : term.op == Op::multiply ? a * b
                                              : a / b;
  if (!std::isfinite(term.value.real)) overflow("DOUBLE");
  return true;
}

bool decimal_arithmetic(Term& term, const binlog::ExactNumber& a, const binlog::ExactNumber& b) {
  if (term.op == Op::divide && b.sign() == 0) return false;
  binlog::ExactNumber& result = term.value.decimal;
  const bool fits = term.op == Op::add        ? result.add(a, b)
                    : term.op == Op::subtract ? result.subtract(a, b)
                    : term.op == Op::multiply ? result.multiply(a, b)
                                              : result.divide(a, b);
  if (!fits) overflow("DECIMAL");
  return true;
}

bool arithmetic(Term& term, const Inputs& inputs) {
  // Whether the server looks past a NULL decides whether it sees an overflow there.
  const bool left = compute(term.args[0], inputs);
  if (!left && term.type.kind == Kind::decimal) return false;
  if (!compute(term.args[1], inputs) || !left) return false;
  const Datum& a = term.args[0].value;
  const Datum& b = term.args[1].value;
  if (term.type.kind == Kind::integer) return integer_arithmetic(term, a.integer, b.integer);
  if (term.type.kind == Kind::real) return real_arithmetic(term, a.real, b.real);
  return decimal_arithmetic(term, a.decimal, b.decimal);
}

bool unary(Term& term, const Inputs& inputs) {
  if (!compute(term.args[0], inputs)) return false;
  Datum& value = term.value = term.args[0].value;
  const bool negates = term.op == Op::negate;
  if (term.op == Op::round) {
    if (term.type.kind == Kind::decimal) value.decimal.round(term.type.scale);
  } else if (term.type.kind == Kind::integer) {
    set_integer(term, negates || value.integer < 0 ? -value.integer : value.integer);
  } else if (term.type.kind == Kind::real) {
    value.real = negates ? -value.real : std::fabs(value.real);
  } else if (negates || value.decimal.sign() < 0) {
    value.decimal.negate();
  }
  return true;
}

bool take(Term& term, Term& result, const Inputs& inputs) {
  if (!compute(result, inputs)) return false;
  term.value = result.value;
  return true;
}

bool choose(Term& term, const Inputs& inputs) {
  auto& args = term.args;
  const bool has_subject = term.op == Op::case_of;
  if (!has_subject || compute(args[0], inputs)) {
    for (size_t at = has_subject ? 1 : 0; at + 1 < args.size(); at += 2) {
      if (compute(args[at], inputs) && (has_subject ? compare(term, args[0], args[at]) == 0 : is_true(args[at]))) {
        return take(term, args[at + 1], inputs);
      }
    }
  }
  return take(term, args.back(), inputs);
}

bool convert(Term& term, const Inputs& inputs) {
  Term& arg = term.args[0];
  if (!compute(arg, inputs)) return false;
  if (term.op == Op::to_decimal) {
    term.value.decimal.assign(arg.value.integer);
  } else if (term.op == Op::to_real) {
    term.value.real = real_of(arg);
  } else {
    term.value.integer = count_of(wall_clock_at(static_cast<int64_t>(arg.value.integer), 0, term.zone));
  }
  return true;
}

}  // namespace

bool is_true(const Term& term) {
  if (term.type.kind == Kind::integer) return term.value.integer != 0;
  return term.type.kind == Kind::decimal ? term.value.decimal.sign() != 0 : term.value.real != 0;
}

bool compute(Term& term, const Inputs& inputs) {
  switch (term.op) {
    case Op::null:
      return false;
    case Op::truth:
    case Op::constant:
      return true;
    case Op::string:
    case Op::bytes:
      term.value.text = term.buffer;
      return true;
    case Op::reference:
      return load(term, inputs);
    case Op::all:
    case Op::any:
      return connect(term, inputs, term.op == Op::any);
    case Op::invert:
      // The server spares itself what cannot be NULL only under IS NULL.
      if (term.args[0].op == Op::is_null) return answer(term, compute(term.args[0].args[0], inputs));
      return compute(term.args[0], inputs) && answer(term, !is_true(term.args[0]));
    case Op::is_null:
      return answer(term, term.args[0].type.nullable && !compute(term.args[0], inputs));
    case Op::equal:
    case Op::unequal:
    case Op::less:
    case Op::at_most:
    case Op::greater:
    case Op::at_least:
      return comparison(term, inputs);
    case Op::same:
      return same(term, inputs);
    case Op::in:
      return in(term, inputs);
    case Op::between:
      return between(term, inputs);
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
      return arithmetic(term, inputs);
    case Op::negate:
    case Op::abs:
    case Op::round:
      return unary(term, inputs);
    case Op::case_when:
    case Op::case_of:
      return choose(term, inputs);
    case Op::coalesce:
      return std::ranges::any_of(term.args, [&](Term& arg) { return take(term, arg, inputs); });
    case Op::nullif:
      return take(term, term.args[0], inputs) &&
             (!compute(term.args[1], inputs) || compare(term, term.args[0], term.args[1]) != 0);
    case Op::to_decimal:
    case Op::to_real:
    case Op::wall_clock:
      return convert(term, inputs);
    default:
      return compute_on_text(term, inputs);
  }
}

}  // namespace connector::expr

#include "connector/expression/expression.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"
#include "connector/expression/compiler.h"
#include "connector/expression/moments.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

using expr::Kind;
using expr::Op;

void collect(const expr::Node& node, std::vector<Reference>& references) {
  if (node.op == Op::reference) references.push_back({node.qualifier, node.text});
  for (const expr::Node& arg : node.args) collect(arg, references);
}

// The text from `at` on, cut to fit in a line.
std::string excerpt(std::string_view text, size_t at) {
  constexpr size_t kMostShown = 40;
  size_t end = std::min({at + kMostShown, text.find_first_of("\r\n", at), text.size()});
  while (end > at && end < text.size() && !base::starts_character(text[end])) --end;
  std::string shown = fmt::format("{}{}", text.substr(at, end - at), end < text.size() ? "..." : "");
  base::repair_utf8(shown);
  return shown;
}

binlog::Value value_of(const expr::Term& term, std::string& buffer) {
  const expr::Type& type = term.type;
  const expr::Datum& value = term.value;
  const auto count = static_cast<int64_t>(value.integer);
  switch (type.kind) {
    case Kind::integer:
      return type.is_unsigned ? binlog::Value(static_cast<uint64_t>(count)) : count;
    case Kind::decimal:
      return binlog::Decimal{value.decimal.text(type.scale, buffer)};
    case Kind::real:
      return type.size == sizeof(float) ? binlog::Value(static_cast<float>(value.real)) : value.real;
    case Kind::json:
      return binlog::Json{value.text};
    case Kind::date:
      return expr::datetime_at(count, 0).date;
    case Kind::datetime:
      return expr::datetime_at(count, type.scale);
    case Kind::timestamp:
      return binlog::Timestamp{expr::wall_clock_at(count, type.scale, cctz::utc_time_zone())};
    case Kind::time:
      return expr::time_at(count, type.scale);
    default:
      return type.charset.is_binary() ? binlog::Value(binlog::Bytes{value.text}) : binlog::Text{value.text};
  }
}

}  // namespace

void expr::Source::fail(size_t at, std::string_view cause, const std::string& fix) const {
  const auto character = std::ranges::count_if(std::string_view(text).substr(0, at), base::starts_character) + 1;
  const std::string place = at < text.size() ? fmt::format("character {} ({})", character, excerpt(text, at))
                                             : fmt::format("the end of \"{}\"", excerpt(text, 0));
  throw base::ConfigError(fmt::format("{}: at {}: {}", origin, place, cause), fix);
}

Expression::Expression(std::string_view text, std::string origin) {
  Syntax syntax{{std::string(text), std::move(origin)}, {}};
  syntax.root = expr::parse(syntax.source);
  syntax_ = std::make_shared<const Syntax>(std::move(syntax));
}

const std::string& Expression::text() const { return syntax_->source.text; }

std::vector<Reference> Expression::references() const {
  std::vector<Reference> references;
  collect(syntax_->root, references);
  return references;
}

std::optional<Reference> Expression::as_reference() const {
  const expr::Node& root = syntax_->root;
  return root.op == Op::reference ? std::optional(Reference{root.qualifier, root.text}) : std::nullopt;
}

struct Computation::Program {
  expr::Source source;
  expr::Term root;
  binlog::Column type;
  std::string buffer;

  bool compute(const Inputs& inputs) {
    try {
      return expr::compute(root, inputs);
    } catch (const Unsendable& error) {
      throw Unsendable(fmt::format("{}, in {} ({})", error.what(), excerpt(source.text, 0), source.origin));
    }
  }
};

Computation::Computation(const Expression& expression, const Binder& bind, const std::string& time_zone)
    : program_(std::make_unique<Program>()) {
  Operand last;
  program_->source = expression.syntax().source;
  program_->root =
      expr::compile(expression.syntax(), [&](const Reference& reference) { return last = bind(reference); }, time_zone);
  if (program_->root.op == Op::reference) {
    program_->type = std::move(*last.type);
  } else {
    program_->type = expr::column_of(program_->root.type);
    program_->type.name = expression.text();
  }
}

Computation::Computation(Computation&& other) noexcept = default;
Computation& Computation::operator=(Computation&& other) noexcept = default;
Computation::~Computation() = default;

const binlog::Column& Computation::type() const { return program_->type; }

bool Computation::is_boolean() const { return program_->root.type.is_boolean; }

void Computation::require_condition() const { expr::require_condition(program_->source, program_->root); }

binlog::Value Computation::evaluate(const Inputs& inputs) {
  Program& program = *program_;
  if (program.root.op == Op::reference) return inputs.value(program.root.input, program.buffer);
  return program.compute(inputs) ? value_of(program.root, program.buffer) : binlog::Null();
}

bool Computation::holds(const Inputs& inputs) { return program_->compute(inputs) && expr::is_true(program_->root); }

bool Computation::is_portable() const { return expr::is_portable(program_->root); }

bool Computation::has_decimal_quotient() const { return expr::has_decimal_quotient(program_->root); }

std::string Computation::sql(const std::function<std::string(size_t input)>& sql_of) const {
  return expr::write_sql(program_->root, sql_of);
}

}  // namespace connector

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/value/table.h"
#include "binlog/value/value.h"

// A subset of MySQL's expressions, which gives what the server's SELECT gives.
namespace connector {

// What an expression reads: `total`, `old.status`, `task.order_sn` or `@id`.
struct Reference {
  std::string qualifier;  // what comes before a dot; may be empty
  std::string name;       // without backticks; a fact's starts with @
};

// An expression that has been parsed, and knows no table yet. Immutable and cheap to copy, so any thread may read it.
class Expression {
 public:
  // `origin` is FILE:LINE. Throws ConfigError with the place in the text and the fix.
  Expression(std::string_view text, std::string origin);

  const std::string& text() const;
  // In the order of the text, with repeats.
  std::vector<Reference> references() const;
  // Empty unless the whole expression is one reference.
  std::optional<Reference> as_reference() const;

  struct Syntax;
  const Syntax& syntax() const { return *syntax_; }

 private:
  std::shared_ptr<const Syntax> syntax_;
};

// The values of one row's references.
class Inputs {
 public:
  // `input` is Operand::input. The result may borrow from `scratch`, and lasts as long as the row.
  virtual binlog::Value value(size_t input, std::string& scratch) const = 0;

 protected:
  ~Inputs() = default;
};

// What a reference stands for.
struct Operand {
  size_t input = 0;
  std::optional<binlog::Column> type;  // empty if it is always NULL, and goes with any type
};
// A Binder's ConfigError gets the line and the reference's place put before its text.
using Binder = std::function<Operand(const Reference&)>;

// An expression that has been typed and compiled for one table. Once its buffers have grown, it allocates nothing for
// a row. One thread.
class Computation {
 public:
  // `time_zone` is source.time_zone. Keeps none of its arguments. Throws ConfigError as an Expression does.
  Computation(const Expression& expression, const Binder& bind, const std::string& time_zone);
  Computation(Computation&& other) noexcept;
  Computation& operator=(Computation&& other) noexcept;
  ~Computation();

  // The result, described as a column is.
  const binlog::Column& type() const;
  // Whether the result is a truth value, which `evaluate` gives as the integer 0 or 1.
  bool is_boolean() const;
  // Throws ConfigError unless the result can be a condition: a truth value or a number.
  void require_condition() const;

  // Both throw Unsendable where the server would raise an error; its text has no value of the row.
  // The result lasts until the next call, and no longer than the row.
  binlog::Value evaluate(const Inputs& inputs);
  // False for NULL.
  bool holds(const Inputs& inputs);

  // The same expression for a server, in parentheses, whatever the session's sql_mode, character set and zone.
  // `sql_of` writes a reference. Literals stay literals.
  std::string sql(const std::function<std::string(size_t input)>& sql_of) const;
  // Whether MySQL 5.7 and MariaDB give that SQL the same meaning.
  bool is_portable() const;
  // Whether it divides integers or decimals, which MySQL 9 does with fewer digits.
  bool has_decimal_quotient() const;

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

}  // namespace connector

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connector/binding/rule_table.h"
#include "connector/expression/expression.h"
#include "connector/format/converter.h"
#include "connector/format/subject.h"

namespace connector {

// Where an expression stands, which decides what it may name. Each place has all that the one before it has.
enum class Place : uint8_t {
  row,        // a mask, or an include's fields: columns, and the facts of their table
  condition,  // `old.`
  type,       // includes, @op, @position and @committed_at
  id,         // @type
  message,    // @id
};

// An expression, with its conversion, for one definition of a table. It borrows as `table` does. One thread.
class BoundExpression final : public Computed, private Inputs {
 public:
  // A mask reads the column that it hides under the config's name, even if another column has that name by now.
  struct Masked {
    std::string name;
    size_t column = 0;
  };

  // `written.name` is the expression's text. Throws ConfigError.
  BoundExpression(const ColumnName& written, RuleTable table, Place place, std::optional<Masked> masked = {});

  binlog::Value evaluate(const Subject& subject) override;
  const binlog::Column* column() const override { return converter_ || is_boolean() ? nullptr : &type_; }
  // For a condition, which is false if it is NULL. Throws Unsendable.
  bool holds(const Subject& subject);

  // The result's type before any conversion.
  const binlog::Column& type() const { return type_; }
  bool is_boolean() const { return computation_ && computation_->is_boolean(); }
  bool names_old_row() const;
  // `include` is an index into RuleConfig::includes.
  bool names_include(size_t include) const;
  // Compiles the expression anew for a definition of an included table, which it borrows. Until then that table's
  // columns are NULL. Throws ConfigError.
  void bind_include(size_t include, const binlog::TableDef& table);
  // The expression as SQL for the server. Only for a condition that does not name `old.`.
  std::string sql() const;
  // Whether the older servers take the same rows to meet that SQL.
  bool is_portable() const { return computation_->is_boolean() && computation_->is_portable(); }
  bool has_decimal_quotient() const { return computation_->has_decimal_quotient(); }

 private:
  struct Input {
    enum class Kind : uint8_t { column, old_column, included, constant, id, type, op, position, committed_at };
    Kind kind = Kind::column;
    size_t column = 0;
    size_t include = 0;
    std::string constant;
  };

  void compile();
  Operand bind(const Reference& reference);
  Operand bind_fact(const std::string& name);
  Operand bind_included(size_t include, const std::string& name);
  Operand add(Input input, std::optional<binlog::Column> type);
  size_t find(const RuleTable& table, const std::string& name);
  void require_place(Place needed, std::string_view name) const;
  binlog::Value value(size_t input, std::string& scratch) const override;

  ColumnName written_;
  Expression expression_;
  RuleTable table_;
  Place place_;
  std::optional<Masked> masked_;
  std::vector<const binlog::TableDef*> included_;  // by include; null until it is bound

  std::vector<Input> inputs_;
  std::optional<Computation> computation_;  // empty for a lone reference, which may be of any type
  binlog::Column type_;
  std::optional<Converter> converter_;
  bool lacks_column_ = false;
  const Subject* subject_ = nullptr;
  std::string scratch_;
  std::string converted_;
};

}  // namespace connector

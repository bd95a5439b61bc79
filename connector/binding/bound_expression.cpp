#include "connector/binding/bound_expression.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "binlog/client/session.h"
#include "connector/config/times.h"
#include "connector/format/unsendable.h"

namespace connector {
namespace {

// utf8mb4_0900_bin: the names of tables differ by their letter case, and ids by every byte.
constexpr uint32_t kCollationOfFacts = 309;

binlog::Column text_column(std::string name, bool nullable = false) {
  return {.name = std::move(name),
          .type = binlog::ColumnType::var_string,
          .nullable = nullable,
          .size = UINT16_MAX,
          .charset = binlog::Charset::of_collation(kCollationOfFacts)};
}

}  // namespace

BoundExpression::BoundExpression(const ColumnName& written, RuleTable table, Place place, std::optional<Masked> masked)
    : written_(written),
      expression_(written.name, written.origin),
      table_(std::move(table)),
      place_(place),
      masked_(std::move(masked)),
      included_(table_.rule().includes.size()) {
  compile();
}

void BoundExpression::compile() {
  inputs_.clear();
  converter_.reset();
  const std::optional<Reference> lone = place_ == Place::condition ? std::nullopt : expression_.as_reference();
  try {
    if (lone) {
      type_ = bind(*lone).type.value_or(text_column("", true));
    } else {
      computation_.emplace(
          expression_, [&](const Reference& reference) { return bind(reference); }, table_.time_zone());
      type_ = computation_->type();
    }
  } catch (const base::ConfigError& cause) {
    base::ConfigError error(lone ? fmt::format("{}: {}", written_.origin, cause.what()) : cause.what(), cause.fix());
    error.lacks_column = lacks_column_;
    throw base::ConfigError(error);
  }
  if (place_ == Place::condition) computation_->require_condition();
  type_.name = written_.name;
  const auto is_unbound = [&](const Input& input) {
    return input.kind == Input::Kind::included && included_[input.include] == nullptr;
  };
  if (written_.conversion.kind != Conversion::Kind::none && std::ranges::none_of(inputs_, is_unbound))
    converter_.emplace(written_, type_, table_.time_zone());
}

Operand BoundExpression::bind(const Reference& reference) {
  const auto& [qualifier, name] = reference;
  const std::vector<binlog::Column>& columns = table_.definition().columns;
  const std::string whole = qualifier.empty() ? name : qualifier + '.' + name;
  const bool is_masked = masked_ && base::lower_case(whole) == base::lower_case(masked_->name);
  if (const auto column = is_masked ? masked_->column : table_.try_find({whole, written_.origin}))
    return add({Input::Kind::column, *column}, columns[*column]);

  const std::vector<Include>& includes = table_.rule().includes;
  const auto include = std::ranges::find(includes, qualifier.empty() ? name : qualifier, &Include::name);
  if (include != includes.end()) {
    require_place(Place::type, "the include " + include->name);
    if (!qualifier.empty()) return bind_included(include - includes.begin(), name);
    throw base::ConfigError(fmt::format("`{}` is an include, and not one value", name),
                            "give the include `fields` and name it alone in a field, or name one of its columns");
  }
  if (base::lower_case(qualifier) == "old") {
    require_place(Place::condition, "`old.`");
    const size_t column = find(table_, name);
    binlog::Column type = columns[column];
    type.nullable = true;
    return add({Input::Kind::old_column, column}, std::move(type));
  }
  if (qualifier.empty() && name.starts_with('@')) return bind_fact(base::lower_case(name));
  if (!qualifier.empty() && table_.try_find({name, written_.origin})) {
    throw base::ConfigError(fmt::format("`{}` is neither `old` nor an include of this rule", qualifier),
                            fmt::format("write {0} for the row's value, or old.{0} for the one before", name));
  }
  return {find(table_, whole)};  // which throws
}

Operand BoundExpression::bind_fact(const std::string& name) {
  using enum Input::Kind;
  if (auto text = table_.fact(name)) return add({.kind = constant, .constant = std::move(*text)}, text_column(name));
  const std::vector<std::string> names = {"@id",   "@type",     "@op",    "@position",     "@committed_at",
                                          "@name", "@database", "@table", "@logical_table"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw base::ConfigError(fmt::format("there is no fact {}", name), base::suggest(name, names));
  const Input::Kind kind = std::array{id, type, op, position, committed_at}.at(found - names.begin());
  require_place(kind == id ? Place::message : kind == type ? Place::id : Place::type, name);
  if (kind != committed_at) return add({kind}, text_column(name, kind == position));
  return add({kind},
             binlog::Column{.name = name, .type = binlog::ColumnType::timestamp, .nullable = false, .scale = 6});
}

Operand BoundExpression::bind_included(size_t include, const std::string& name) {
  const Include& config = table_.rule().includes[include];
  if (!config.one) {
    throw base::ConfigError(fmt::format("`{}.{}` names a column of a list of rows", config.name, name),
                            "add one = true to that include");
  }
  if (included_[include] == nullptr) return add({Input::Kind::included, 0, include}, std::nullopt);
  const size_t column = find(table_.other(*included_[include]), name);
  binlog::Column type = included_[include]->columns[column];
  type.nullable = true;
  return add({Input::Kind::included, column, include}, std::move(type));
}

Operand BoundExpression::add(Input input, std::optional<binlog::Column> type) {
  inputs_.push_back(std::move(input));
  return {inputs_.size() - 1, std::move(type)};
}

// Takes FILE:LINE off the error, since `compile` or the Computation puts it there again.
size_t BoundExpression::find(const RuleTable& table, const std::string& name) {
  try {
    return table.find({name, written_.origin});
  } catch (const base::ConfigError& error) {
    lacks_column_ = true;
    throw base::ConfigError(std::string(error.what()).substr(written_.origin.size() + 2), error.fix());
  }
}

void BoundExpression::require_place(Place needed, std::string_view name) const {
  if (place_ >= needed) return;
  const char* fix = place_ == Place::row ? "name only this table's columns, @name, @database, @table or @logical_table"
                    : place_ == Place::condition
                        ? "a condition can name the row, `old.`, @name, @database, @table and @logical_table"
                        : "`type` cannot name @type or @id, and `id` cannot name @id";
  throw base::ConfigError(fmt::format("{} is not known here", name), fix);
}

bool BoundExpression::names_old_row() const {
  return std::ranges::count(inputs_, Input::Kind::old_column, &Input::kind) > 0;
}

bool BoundExpression::names_include(size_t include) const {
  return std::ranges::any_of(
      inputs_, [&](const Input& input) { return input.kind == Input::Kind::included && input.include == include; });
}

void BoundExpression::bind_include(size_t include, const binlog::TableDef& table) {
  included_[include] = &table;
  compile();
}

std::string BoundExpression::sql() const {
  return computation_->sql([&](size_t index) {
    const Input& input = inputs_[index];
    if (input.kind == Input::Kind::constant) return binlog::quote_text(input.constant) + " COLLATE utf8mb4_bin";
    return binlog::quote_name(table_.definition().columns[input.column].name);
  });
}

binlog::Value BoundExpression::evaluate(const Subject& subject) {
  subject_ = &subject;
  const binlog::Value result = computation_ ? computation_->evaluate(*this) : value(0, scratch_);
  if (converter_) {
    const std::optional<binlog::Value> converted = converter_->apply(result, converted_);
    if (!converted) throw Unsendable(fmt::format("its {} cannot be converted", written_.name));
    return *converted;
  }
  const auto* truth = is_boolean() ? std::get_if<int64_t>(&result) : nullptr;
  return truth == nullptr ? result : binlog::Json{*truth != 0 ? "true" : "false"};
}

bool BoundExpression::holds(const Subject& subject) {
  subject_ = &subject;
  return computation_->holds(*this);
}

binlog::Value BoundExpression::value(size_t input, std::string& scratch) const {
  const auto& [kind, column, include, constant] = inputs_[input];
  const Subject& subject = *subject_;
  switch (kind) {
    case Input::Kind::column:
      return subject.row.value(column, scratch);
    case Input::Kind::old_column:
      return subject.old ? subject.old.value(column, scratch) : binlog::Null();
    case Input::Kind::included: {
      const std::vector<binlog::Row>& rows = subject.included[include].rows;
      return rows.empty() ? binlog::Null() : rows.front().value(column, scratch);
    }
    case Input::Kind::constant:
      return binlog::Text{constant};
    case Input::Kind::id:
      return binlog::Text{subject.id};
    case Input::Kind::type:
      return binlog::Text{subject.type};
    case Input::Kind::op:
      return binlog::Text{subject.op};
    case Input::Kind::position:
      return subject.position.empty() ? binlog::Value() : binlog::Text{subject.position};
    case Input::Kind::committed_at:
      return binlog::Timestamp{utc_date_time(subject.committed_at, 6)};
  }
  __builtin_unreachable();
}

}  // namespace connector

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binlog/schema/table_filter.h"

namespace connector {

// A column as a rule names it. Each `origin` on this page is FILE:LINE.
struct ColumnName {
  std::string name;
  std::string origin;
};

// Text with {column} in it: literals[0], columns[0], literals[1], and so on, ending with a literal.
struct Template {
  std::string written;
  std::vector<std::string> literals;
  std::vector<ColumnName> columns;
};

// A member of a body, or the body itself.
struct Field {
  enum class Kind { column, text, literal, object, every_column };  // literal: a number or a boolean, as JSON

  Kind kind = Kind::object;
  std::string name;
  std::string constant;
  ColumnName column;  // every_column has only the origin
  std::vector<Field> members;
};

// One entry of `when` or `was`.
struct Condition {
  ColumnName column;
  std::vector<std::string> any_of;  // numbers and booleans as TOML writes them
  bool or_null = false;
  bool or_not_null = false;
};

struct ExcludedColumn {
  binlog::TablePattern table;
  ColumnName column;
};

// One [[event]], [[outbox]] or [[changes]], as written. Each kind of rule is a choice of these same settings.
struct RuleConfig {
  enum class Body { fields, json_change, debezium_change };
  struct Operations {
    bool insert = true;
    bool update = true;
    bool remove = true;
  };
  struct Header {
    std::string name;
    Template value;
  };

  static constexpr std::string_view kChangesIdentity = "changes";

  std::string origin;
  // Its kind, type and topic: it stays the same when the rule moves, or its tables or fields change.
  std::string identity;

  // Which changes it sees.
  binlog::TableFilter tables;
  bool as_committed = false;  // each row's net change in its transaction, and not every change
  Operations on;
  std::vector<Condition> when;
  std::vector<Condition> was;
  // Which existing rows it sends once: none, all (an empty string), or those that meet an SQL condition.
  std::optional<std::string> snapshot;

  // What it sends.
  Body body = Body::fields;
  std::vector<ExcludedColumn> excluded;
  // The rest is for Body::fields; a change has Debezium's topic, key and headers.
  Field fields;
  Template type;
  Template topic;
  std::optional<Template> key;
  std::optional<Template> id;
  std::vector<Header> headers;
};

}  // namespace connector

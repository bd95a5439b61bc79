#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binlog/schema/table_filter.h"
#include "connector/config/column_config.h"
#include "connector/config/encoding_config.h"
#include "connector/config/writeback_config.h"

namespace connector {

// Text with {column} or {expression} in it: literals[0], columns[0], literals[1], and so on, ending with a literal.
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
  bool own_names = false;  // of every_column, in place of camelCase
};

struct ExcludedColumn {
  binlog::TablePattern table;
  ColumnName column;
  std::optional<Field> replacement;  // what `replace` sends in its place
};

// One entry of `columns`.
struct ColumnList {
  binlog::TablePattern table;
  std::string origin;
  std::vector<ColumnName> columns;
};

// Rows of another table that go into a message.
struct Include {
  std::string name;
  std::string origin;
  binlog::TablePattern table;
  std::vector<ColumnPair> match;
  bool one = false;
  bool always_query = false;
  bool required = false;
  std::optional<Field> fields;  // without them, it only lends its columns to the rule's fields and templates
  std::vector<ColumnName> excluded;
};

// Which changes of a table make a rule fire.
struct Trigger {
  struct Operations {
    bool insert = true;
    bool update = true;
    bool remove = true;
    bool operator==(const Operations&) const = default;
  };

  Operations on;
  std::vector<Condition> when;
  std::vector<Condition> was;
  // In place of the two lists.
  ExpressionText when_expression;
  ExpressionText was_expression;
  std::vector<ExpressionText> changed;  // names of columns

  bool operator==(const Trigger&) const = default;
};

// The changes without row events that a rule accepts.
struct Unlogged {
  bool cascades = false;
  bool partitions = false;
  bool swaps = false;
};

// One [[event]], [[outbox]] or [[changes]], as written. Each kind of rule is a choice of these same settings.
struct RuleConfig {
  // An event sees each row's net change in its transaction. So does an outbox, except that a delete does not undo an
  // insert. Changes see every change.
  enum class Kind { event, outbox, changes };
  struct Header {
    std::string name;
    Template value;
  };

  static constexpr std::string_view kChangesIdentity = "changes";
  static constexpr const char* kDefaultExchange = "amq.topic";

  Kind kind = Kind::event;
  std::string origin;
  std::string name;  // a label; may be empty
  // The kind, the type and the topic, which stay the same when the rule moves, or its tables or fields change. Rules
  // with one identity are twins, which a RuleRecord tells apart.
  std::string identity;
  uint64_t digest = 0;       // of the settings that shape its messages and marks, as they are written
  uint64_t fingerprint = 0;  // of all its settings but its name and its resends

  // Which changes it sees.
  binlog::TableFilter tables;
  Trigger trigger;
  // Which existing rows it sends once: none, all (an empty string), or those that meet an SQL condition.
  std::optional<std::string> snapshot;
  Unlogged unlogged;
  // From `renamed`: each is all the names of one column, in lower case.
  std::vector<std::vector<std::string>> synonyms;

  // What it sends.
  std::vector<ExcludedColumn> excluded;
  std::vector<ColumnList> column_lists;
  Template exchange{kDefaultExchange, {kDefaultExchange}};
  EncodingConfig encoding;
  Transforms transforms;
  bool truncate = true;  // whether changes tell of a table that has lost all its rows
  Template topic;        // in a [[changes]], it can name only facts such as @table
  // The rest of this group is not for a [[changes]], which has Debezium's key and headers.
  std::optional<Field> fields;  // or else `payload`
  ColumnName payload;
  bool tombstone = false;  // for a NULL payload
  std::vector<Include> includes;
  Template type;
  std::optional<Template> key;
  std::optional<Template> id;
  std::vector<Header> headers;

  // What follows the acknowledgement.
  std::optional<MarkSent> mark_sent;
  std::vector<Resend> resends;

  // A column's name and its synonyms, in lower case.
  std::vector<std::string> names_of(std::string_view column) const;
  bool is_changes() const { return kind == Kind::changes; }
  bool writes_back() const { return mark_sent || !resends.empty(); }
};

}  // namespace connector

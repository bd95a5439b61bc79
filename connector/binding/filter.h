#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "connector/binding/bound_expression.h"

namespace connector {

// A rule's trigger, compiled for one table. It borrows as `table` does. One thread.
class Filter {
 public:
  // The first thing that keeps a change from firing the rule.
  enum class Miss : uint8_t { none, on, changed, was, when, when_held };

  // Throws ConfigError for a missing column. A value that the column cannot hold never matches, and goes in `doubts`.
  Filter(const Trigger& trigger, const RuleTable& table, std::vector<base::ConfigError>& doubts);

  // A row whose condition cannot be worked out passes, so that it becomes a dead letter or a stop.
  bool passes(const binlog::Row& before, const binlog::Row& after);
  // As `passes`, with the reason. Throws Unsendable if the condition cannot be worked out.
  Miss examine(const binlog::Row& before, const binlog::Row& after);
  // A scanned row need only meet `when`.
  bool passes_scanned(const binlog::Row& row);
  // Throws Unsendable if the last row passed only because its condition could not be worked out.
  void require_answer() const;

 private:
  struct Test {
    size_t column = 0;
    std::vector<std::string> texts;  // sorted
    bool or_null = false;
    bool or_not_null = false;
  };

  // `when` or `was`, in either form.
  struct Clause {
    std::vector<Test> tests;
    std::unique_ptr<BoundExpression> expression;

    bool empty() const { return tests.empty() && !expression; }
  };

  static Clause compile(std::span<const Condition> conditions, const ExpressionText& expression, const RuleTable& table,
                        std::vector<base::ConfigError>& doubts);
  static Test compile(const Condition& condition, const RuleTable& table, std::vector<base::ConfigError>& doubts);
  template <typename Question>
  bool answer(const Question& question);
  bool differs(const binlog::Row& before, const binlog::Row& after, size_t column);
  bool holds(const Clause& clause, const binlog::Row& row, const binlog::Row& old);

  Trigger::Operations on_;
  Clause when_;
  Clause was_;
  std::vector<size_t> changed_;
  bool fires_whenever_ = false;  // an update fires whenever `when` holds, and not only as it becomes true
  std::optional<std::string> failure_;
  std::string text_;
  std::string scratch_;
};

// The names of columns of which one must change for an update to fire the rule; empty if any update may.
std::vector<std::string> deciding_columns(const Trigger& trigger);

}  // namespace connector

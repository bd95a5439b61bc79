#include "connector/rules/recovery.h"

#include <fmt/format.h>

#include "base/words.h"
#include "binlog/client/session.h"
#include "connector/config/trigger_parser.h"
#include "connector/format/columns.h"
#include "connector/format/value_text.h"

namespace connector {
namespace {

using base::shell_word;

std::string literal_of(const binlog::Column& column, const binlog::Value& value) {
  using enum binlog::ColumnType;
  if (const auto* bytes = std::get_if<binlog::Bytes>(&value)) return binlog::quote_bytes(bytes->data);
  std::string text;
  append_text(text, value);
  if (column.is_any({integer, decimal, float32, float64, bit, year})) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\0' ? "\\0" : std::string(c == '\'' || c == '\\' ? 2 : 1, c);
  return quoted + '\'';
}

std::string expression_of_key(const binlog::Row& row) {
  std::vector<std::string> terms;
  std::string scratch;
  for (const size_t index : row.table().key) {
    const binlog::Column& column = row.table().columns[index];
    terms.push_back(
        fmt::format("{} = {}", binlog::quote_name(column.name), literal_of(column, row.value(index, scratch))));
  }
  return fmt::format("{}", fmt::join(terms, " AND "));
}

std::string table_argument(const binlog::TableName& name) {
  const bool is_plain = (name.database + name.table).find_first_of(".` ") == std::string::npos;
  return shell_word(is_plain ? name.text() : binlog::quote_name(name));
}

// A change must be followed by all later ones of its key, so its replay has no end of its own.
std::string range_of_change(const Outcome& outcome, const binlog::Row& row) {
  if (outcome.rule->change_key.empty() || outcome.changes_key) return "";
  std::string key;
  append_object(key, row, outcome.rule->change_key);
  return " --key " + shell_word(key);
}

std::string range_of_event(const Outcome& outcome, RenderContext& context) {
  const binlog::Commit& commit = context.commit();
  const bool goes_by_files = binlog::FilePosition::parse(context.position()).has_value();
  const std::string end = commit.gtid && !goes_by_files
                              ? "gtid:" + commit.gtid->text()
                              : binlog::FilePosition{commit.start.file, commit.end_offset}.text();
  return fmt::format(" --to {} --change {}", shell_word(end), outcome.ordinal + 1);
}

}  // namespace

Recovery recovery_of(const Config& config, const Outcome& outcome, const binlog::Row& row, RenderContext& context) {
  const RuleConfig& rule = *outcome.rule->config;
  const std::string subject =
      fmt::format("{} --rule {} --table {}", shell_word(config.file.string()),
                  shell_word(rule_labels(config).at(outcome.rule->index)), table_argument(row.table().name));
  Recovery recovery;
  if (outcome.cause == Cause::log) {
    recovery.replay = fmt::format("aftercommit replay {} --from {}{}", subject, shell_word(context.position()),
                                  rule.is_changes() ? range_of_change(outcome, row) : range_of_event(outcome, context));
  }
  const bool can_name_row = !row.table().key.empty() && outcome.rule->hidden_key.empty();
  const bool owes_delete = !outcome.row_remains || outcome.changes_key;
  if (can_name_row && !owes_delete && can_scan(rule.trigger))
    recovery.backfill = fmt::format("aftercommit backfill {} --where {}", subject, shell_word(expression_of_key(row)));
  return recovery;
}

}  // namespace connector

#include "binlog/schema/labels.h"

#include <algorithm>

#include "base/letter_case.h"

namespace binlog {
namespace {

bool has_bare_question_mark(std::string_view raw) {
  for (size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] == '?') return true;
    if (raw[i] == '\\') ++i;
  }
  return false;
}

// Text that means the same whichever character set a column turns out to have.
bool is_plain(std::string_view text) { return base::is_ascii(text) && !text.ends_with(' '); }

std::optional<LabelLiteral> read_label(Lexer& sql, const Statement& statement, bool printed) {
  if (sql.peek().kind == Token::Kind::bits) return LabelLiteral{sql.bytes(), "binary"};
  const bool may_hide_emoji = printed && has_bare_question_mark(sql.peek().raw);
  const std::string text = sql.string();
  const auto client = Charset::named(std::string(statement.client_charset));
  const auto connection = Charset::named(std::string(statement.connection_charset));
  if (!client || !connection || !client->can_hold(text)) return std::nullopt;
  if (statement.is_lossy && (!base::is_ascii(text) || text.find('?') != std::string::npos)) return std::nullopt;
  return LabelLiteral{(client->is_binary() || connection->is_binary() ? client : connection)->encode(text),
                      std::string(connection->name()), may_hide_emoji};
}

std::optional<std::string> bytes_in(const Charset& column, const LabelLiteral& literal) {
  if (literal.may_hide_emoji && column.can_hold("\U0001F600")) return std::nullopt;
  std::string bytes = literal.bytes;
  if (column.is_binary()) return bytes;
  const Charset source = Charset::named(literal.charset).value();
  const std::string space = column.encode(" ");
  if (source.is_binary()) {
    bytes.insert(0, (space.size() - (bytes.size() % space.size())) % space.size(), '\0');
  } else if (std::string scratch; source.name() != column.name()) {
    bytes = column.encode(source.to_utf8(literal.bytes, scratch));
  }
  while (bytes.ends_with(space)) bytes.resize(bytes.size() - space.size());
  return bytes;
}

std::optional<std::string> plain_text(const LabelLiteral& literal) {
  std::string scratch;
  const std::string_view text = Charset::named(literal.charset).value().to_utf8(literal.bytes, scratch);
  // What bare bytes spell depends on the width of the column's characters.
  if (literal.charset == "binary" || literal.may_hide_emoji || !is_plain(text)) return std::nullopt;
  return std::string(text);
}

}  // namespace

LabelLiterals read_labels(Lexer& sql, const Statement& statement, bool printed) {
  LabelLiterals literals;
  sql.expect("(");
  do {
    literals.push_back(read_label(sql, statement, printed));
  } while (sql.accept(","));
  sql.expect(")");
  return literals;
}

void declare_labels(const LabelLiterals& literals, const std::string& charset, SchemaColumn& column) {
  const auto known = Charset::named(charset);
  std::vector<std::string> labels;
  for (const auto& literal : literals) {
    auto label = !literal ? std::nullopt : known ? bytes_in(*known, *literal) : plain_text(*literal);
    if (!label) return store_labels({}, charset, column);
    labels.push_back(std::move(*label));
  }
  store_labels(std::move(labels), charset, column);
}

void store_labels(std::vector<std::string> bytes, const std::string& charset, SchemaColumn& column) {
  const auto known = Charset::named(charset);
  const Charset reader = known.value_or(Charset());
  column.charset = known ? known->collation_name() : "";
  column.labels.clear();
  bool is_text = true;
  for (std::string scratch; const std::string& label : bytes) {
    is_text &= reader.encode(column.labels.emplace_back(reader.to_utf8(label, scratch))) == label;
  }
  column.label_bytes = is_text ? std::vector<std::string>() : std::move(bytes);
}

void convert_labels(const std::string& charset, SchemaColumn& column) {
  if (column.charset == "binary") return;
  const auto old = Charset::named(column.charset);
  std::vector<std::string> bytes = column.label_bytes;
  if (bytes.empty()) {
    for (const std::string& label : column.labels) bytes.push_back(old.value_or(Charset()).encode(label));
  }
  if ((!old || !Charset::named(charset)) && !std::ranges::all_of(bytes, is_plain)) bytes.clear();
  store_labels(std::move(bytes), charset, column);
}

}  // namespace binlog

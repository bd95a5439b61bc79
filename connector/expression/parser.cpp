#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/utf8.h"
#include "base/words.h"
#include "connector/expression/lexer.h"
#include "connector/expression/syntax.h"
#include "connector/expression/vocabulary.h"

namespace connector::expr {
namespace {

using Operator = std::pair<std::string_view, Op>;

constexpr Operator kComparisons[] = {{"=", Op::equal},    {"<>", Op::unequal}, {"!=", Op::unequal},  {"<", Op::less},
                                     {"<=", Op::at_most}, {">", Op::greater},  {">=", Op::at_least}, {"<=>", Op::same}};
constexpr Operator kSums[] = {{"+", Op::add}, {"-", Op::subtract}};
constexpr Operator kProducts[] = {{"*", Op::multiply}, {"/", Op::divide}};

// One method for each level of the server's precedence, from the loosest.
class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), tokens_(read_tokens(source)) {}

  Node whole() {
    Node node = expression();
    if (peek().kind != Token::Kind::end) fail("put an operator before it, or remove it");
    return node;
  }

 private:
  using Level = Node (Parser::*)();

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[next_++]; }
  [[noreturn]] void fail(const std::string& fix) const { fail_at_token(source_, peek(), fix); }

  bool accept(std::string_view key) {
    if (peek().key != key) return false;
    ++next_;
    return true;
  }

  void expect(std::string_view key) {
    if (!accept(key)) fail(fmt::format("write {} here", key));
  }

  std::optional<Op> operator_among(std::span<const Operator> operators) const {
    const auto found = std::ranges::find(operators, peek().key, &Operator::first);
    return found == operators.end() ? std::nullopt : std::optional(found->second);
  }

  void limit_depth(size_t depth, size_t at) const {
    if (depth <= kMostDepth) return;
    source_.fail(at, fmt::format("the expression is nested more than {} deep", kMostDepth),
                 "simplify it; each + - * / in a row counts as a level");
  }

  void add(Node& node, Node arg) const {
    node.depth = std::max(node.depth, arg.depth + 1);
    limit_depth(node.depth, node.at);
    node.args.push_back(std::move(arg));
  }

  Node wrap(Op op, size_t at, Node arg) const {
    Node node{op, at};
    add(node, std::move(arg));
    return node;
  }

  // Every recursion passes through here.
  Node nested(Level level) {
    limit_depth(++depth_, peek().at);
    Node node = (this->*level)();
    --depth_;
    return node;
  }

  Node expression() { return nested(&Parser::disjunction); }
  Node disjunction() { return chain("OR", Op::any, &Parser::conjunction); }
  Node conjunction() { return chain("AND", Op::all, &Parser::negation); }

  Node chain(std::string_view key, Op op, Level level) {
    Node node = (this->*level)();
    if (peek().key != key) return node;
    node = wrap(op, peek().at, std::move(node));
    while (accept(key)) add(node, (this->*level)());
    return node;
  }

  Node negation() {
    const size_t at = peek().at;
    return accept("NOT") ? wrap(Op::invert, at, nested(&Parser::negation)) : comparison();
  }

  Node comparison() {
    Node node = predicate();
    if (const auto op = operator_among(kComparisons)) {
      node = wrap(*op, take().at, std::move(node));
      add(node, predicate());
    }
    if (const size_t at = peek().at; accept("IS")) {
      const bool inverted = accept("NOT");
      if (!accept("NULL")) fail("write IS NULL or IS NOT NULL, or compare with = or <=>");
      node = wrap(Op::is_null, at, std::move(node));
      if (inverted) node = wrap(Op::invert, at, std::move(node));
    }
    if (operator_among(kComparisons)) fail("join comparisons with AND, or put the first in parentheses");
    return node;
  }

  Node predicate() {
    Node node = sum();
    const size_t at = peek().at;
    const bool inverted = accept("NOT");
    if (accept("IN")) {
      node = wrap(Op::in, at, std::move(node));
      add_list(node);
    } else if (accept("BETWEEN")) {
      node = wrap(Op::between, at, std::move(node));
      add(node, sum());
      expect("AND");
      add(node, sum());
    } else if (accept("LIKE")) {
      node = wrap(Op::like, at, std::move(node));
      add(node, signed_operand());
    } else if (inverted) {
      fail("write NOT IN, NOT BETWEEN, NOT LIKE or IS NOT NULL");
    }
    if (inverted) node = wrap(Op::invert, at, std::move(node));
    return node;
  }

  void add_list(Node& node) {
    expect("(");
    add(node, expression());
    while (accept(",")) add(node, expression());
    expect(")");
  }

  Node sum() { return arithmetic(kSums, &Parser::product); }
  Node product() { return arithmetic(kProducts, &Parser::signed_operand); }

  Node arithmetic(std::span<const Operator> operators, Level level) {
    Node node = (this->*level)();
    while (const auto op = operator_among(operators)) {
      const Token& sign = take();
      if (!sign.spaced && peek().kind != Token::Kind::end) {
        source_.fail(sign.at, fmt::format("{} needs a space on each side", sign.key),
                     fmt::format("write a {0} b; a column with {0} in its name goes in backticks", sign.key));
      }
      node = wrap(*op, sign.at, std::move(node));
      add(node, (this->*level)());
    }
    return node;
  }

  Node signed_operand() {
    const size_t at = peek().at;
    if (accept("-")) return wrap(Op::negate, at, nested(&Parser::signed_operand));
    return accept("+") ? nested(&Parser::signed_operand) : operand();
  }

  Node operand() {
    using enum Token::Kind;
    const Token& token = peek();
    if (token.kind == number) return {Op::number, token.at, take().text};
    if (token.kind == string) return {Op::string, token.at, take().text};
    if (accept("NULL")) return {Op::null, token.at};
    if (accept("TRUE") || accept("FALSE")) return {Op::truth, token.at, token.key};
    if (accept("CASE")) return choice(token.at);
    if (accept("(")) {
      Node node = expression();
      expect(")");
      return node;
    }
    if (token.kind == name) return reference();
    if (token.kind != word) fail("write a column, a literal or a function here");
    if (is_reserved(token)) fail("write a value here; a column of this name goes in backticks");
    if (token.key == "X" && peek(1).kind == string && peek(1).at == token.at + 1) return bytes();
    if (peek(1).kind == string) fail("put an operator between a column and a string; a string takes no prefix");
    return peek(1).key == "(" ? call() : reference();
  }

  Node bytes() {
    const size_t at = take().at;
    const std::optional<std::string> value = base::from_hex(take().text);
    if (!value) source_.fail(at, "this is not hexadecimal", "write two of 0-9 and A-F for each byte");
    return {Op::bytes, at, *value};
  }

  Node reference() {
    Node node{Op::reference, peek().at, take().text};
    if (accept(".")) {
      if (peek().kind != Token::Kind::word && peek().kind != Token::Kind::name) fail("write a column after the dot");
      node.qualifier = std::exchange(node.text, take().text);
    }
    const size_t at = peek().at;
    const bool unquoted = accept("->>");
    if (!unquoted && !accept("->")) return node;
    if (peek().kind != Token::Kind::string) fail("write a path in single quotes, such as '$.name'");
    node = wrap(Op::extract, at, std::move(node));
    add(node, operand());
    if (unquoted) node = wrap(Op::unquote, at, std::move(node));
    return node;
  }

  Node call() {
    const Function& function = find_function(source_, peek());
    Node node{function.op, take().at};
    if (peek(1).key != ")") add_list(node);
    if (node.args.size() < function.least_args || node.args.size() > function.most_args) {
      source_.fail(node.at, fmt::format("{} has the wrong number of arguments", function.name),
                   fmt::format("write {}({})", function.name, function.usage));
    }
    return node;
  }

  Node choice(size_t at) {
    Node node{peek().key == "WHEN" ? Op::case_when : Op::case_of, at};
    if (node.op == Op::case_of) add(node, expression());
    expect("WHEN");
    do {
      add(node, expression());
      expect("THEN");
      add(node, expression());
    } while (accept("WHEN"));
    add(node, accept("ELSE") ? expression() : Node{Op::null, at});
    expect("END");
    return node;
  }

  const Source& source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Node parse(const Source& source) {
  if (source.text.size() > kMostBytes) {
    source.fail(0, fmt::format("the expression has more than {} bytes", kMostBytes), "shorten it");
  }
  if (!base::is_utf8(source.text)) source.fail(0, "the expression is not UTF-8", "write it in UTF-8");
  return Parser(source).whole();
}

}  // namespace connector::expr

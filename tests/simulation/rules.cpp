#include "tests/simulation/rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace simulation {
namespace {

constexpr size_t kLinesOfHead = 6;
constexpr size_t kLinesOfRule = 16;

std::optional<int> random_when(Dice& dice) { return dice.one_in(3) ? std::nullopt : std::optional(dice.below(2)); }

Rule::Encoding random_encoding(Dice& dice) {
  using enum Rule::Encoding;
  return dice.pick({json, json, json, connect_json, avro, avro});
}

void add_rule(Rules& rules, Dice& dice) {
  using enum Rule::Kind;
  Rule rule{.tag = rules.next_tag++};
  const bool has_changes = std::ranges::count(rules.list, changes, &Rule::kind) > 0;
  rule.kind = !has_changes && dice.one_in(3) ? changes : dice.one_in(4) ? outbox : event;
  rule.type = rule.tag;
  rule.first_table_only = dice.one_in(4);
  rule.snapshot = Rule::Snapshot::all;
  rule.in_sql = dice.one_in(2);
  rule.encoding = random_encoding(dice);
  if (rule.kind != changes) {
    const Rule* twin = rules.list.empty() ? nullptr : &rules.list[dice.below(rules.list.size())];
    if (twin != nullptr && std::ranges::count(rules.spent_types, twin->type) == 0 && dice.one_in(2))
      rule.type = twin->type;
    if (rule.kind == event) {
      rule.on_update = dice.one_in(3);
      rule.on_insert = !rule.on_update || dice.one_in(2);
      rule.on_delete = dice.one_in(5);
    }
    rule.when_a = random_when(dice);
    rule.snapshot = dice.pick({Rule::Snapshot::none, Rule::Snapshot::all, Rule::Snapshot::all, Rule::Snapshot::low_v});
    rule.mark = dice.pick({Rule::Mark::none, Rule::Mark::none, Rule::Mark::set, Rule::Mark::set, Rule::Mark::remove});
    rule.resends = rule.mark != Rule::Mark::remove && dice.one_in(4);
    rule.include = dice.pick(
        {Rule::Include::none, Rule::Include::none, Rule::Include::from_transaction, Rule::Include::from_query});
    rule.changed_a = !rule.on_insert && dice.one_in(2);
    if (rule.changed_a) rule.snapshot = Rule::Snapshot::none;
    rule.resends &= !rule.changed_a;
  }
  rules.list.insert(rules.list.begin() + dice.below(rules.list.size() + 1), rule);
}

std::string fields_of(const Rule& rule) {
  if (!rule.in_sql) return "uid = 'uid', ver = 'ver', a = 'a', v = 'v', status = 'status'";
  return fmt::format(
      "uid = 'uid', ver = 'COALESCE(ver, old.ver)', a = 'IF(a = 1, 1, 0)', v = 'v + 0', status = 'status'{}",
      rule.include == Rule::Include::none ? "" : ", items = 'items'");
}

std::string toml_of(const Rule& rule) {
  const char* tables = rule.first_table_only ? "shop.t_0" : rule.in_sql ? "shop.t_#" : "shop.t_*";
  std::vector<std::string> lines;
  if (rule.kind == Rule::Kind::changes) {
    lines = {"[[changes]]", fmt::format("tables = ['{}']", tables),
             rule.in_sql ? fmt::format("replace = {{ '{}.secret' = 'secret + {}' }}", tables, kMask)
                         : fmt::format("exclude = ['{}.secret']", tables)};
  } else {
    lines = {rule.kind == Rule::Kind::event ? "[[event]]" : "[[outbox]]",
             fmt::format("table = '{}'", tables),
             fmt::format("type = 'T{}'", rule.type),
             fmt::format("topic = 'e{}.{{route}}'", rule.type),
             fmt::format("fields = {{ rule = {}, {} }}", rule.tag, fields_of(rule)),
             fmt::format("on = [{}{}{}]", rule.on_insert ? "'insert'," : "", rule.on_update ? "'update'," : "",
                         rule.on_delete ? "'delete'" : "")};
  }
  if (rule.kind == Rule::Kind::outbox) lines.emplace_back("id = '{uid}-{ver}-" + std::to_string(rule.tag) + "'");
  if (rule.encoding == Rule::Encoding::connect_json) lines.emplace_back("encoding = 'connect-json'");
  if (rule.encoding == Rule::Encoding::avro) lines.emplace_back("encoding = 'avro'");
  if (rule.named) lines.push_back(fmt::format("name = 'rule-{}'", rule.tag));
  if (rule.when_a && rule.in_sql) lines.push_back(fmt::format("when = 'a = {}'", *rule.when_a));
  if (rule.when_a && !rule.in_sql) lines.push_back(fmt::format("when = {{ a = {} }}", *rule.when_a));
  if (rule.changed_a) lines.emplace_back("changed = 'a'");
  if (rule.snapshot == Rule::Snapshot::all) lines.emplace_back("snapshot = true");
  if (rule.snapshot == Rule::Snapshot::low_v) lines.push_back(fmt::format("snapshot = 'v < {}'", kLowV));
  if (rule.mark == Rule::Mark::set) lines.emplace_back("mark_sent = { from = { status = 0 }, set = { status = 1 } }");
  if (rule.mark == Rule::Mark::remove) lines.emplace_back("mark_sent = 'delete'");
  if (rule.resends) {
    lines.push_back(
        fmt::format("resend = {{ where = 'status = 0', every = '2s', max_rows = 9, count = 'tries', limit = {}, "
                    "give_up = {{ status = {} }} }}",
                    kTries, kGivenUp));
  }
  if (rule.include != Rule::Include::none) {
    lines.push_back(
        fmt::format("include.items = {{ table = 'shop.item', match = {{ v = 'uid' }}, fields = {{ item = 'uid' }}{} }}",
                    rule.include == Rule::Include::from_query ? ", from = 'query'" : ""));
  }
  lines.resize(kLinesOfRule);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

Rules Rules::random(Dice& dice) {
  Rules rules{.dead_letter = !dice.one_in(3), .has_reader = dice.one_in(2)};
  for (int count = 1 + dice.below(4); count > 0; --count) add_rule(rules, dice);
  return rules;
}

void Rules::edit(Dice& dice) {
  const auto chosen = list.begin() + dice.below(list.size());
  const bool is_changes = chosen->kind == Rule::Kind::changes;
  switch (dice.below(9)) {
    case 0:
    case 1:
      return add_rule(*this, dice);
    case 2:
      if (!is_changes) chosen->when_a = random_when(dice);
      return;
    case 3:
    case 4:
      if (chosen->snapshot == Rule::Snapshot::none && !chosen->changed_a) chosen->snapshot = Rule::Snapshot::all;
      return;
    case 5:
      return std::ranges::reverse(list), void();
    case 6:
      chosen->named = !chosen->named;
      return;
    case 7:
      chosen->encoding = random_encoding(dice);
      return;
    default:
      if (list.size() == 1 || is_changes) return;
      spent_types.push_back(chosen->type);
      list.erase(chosen);
  }
}

const Rule* Rules::find(int tag) const {
  const auto found = std::ranges::find(list, tag, &Rule::tag);
  return found == list.end() ? nullptr : &*found;
}

std::string Rules::toml() const {
  std::string text = fmt::format(
      "name = 'sim'\nsource.url = 'mysql://cdc@source'\nsource.readers = [{}]\nsink.url = 'kafka://broker'\n{}\n"
      "sink.registry = 'http://registry'\n",
      has_reader ? "'mysql://cdc@reader'" : "", dead_letter ? "sink.dead_letter = 'dead'" : "");
  for (const Rule& rule : list) text += toml_of(rule);
  return text;
}

const Rule& Rules::at_line(size_t line) const { return list.at((line - kLinesOfHead) / kLinesOfRule); }

}  // namespace simulation

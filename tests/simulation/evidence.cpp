#include "tests/simulation/evidence.h"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <ranges>

namespace simulation {
namespace {

// The number after the first `label`.
int64_t number_after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) throw Violation("no " + std::string(label) + " in " + std::string(text));
  int64_t number = kNull;
  std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number);
  return number;
}

// A change's `before` or `after`, whose columns are in the table's order.
std::optional<Row> image_after(std::string_view text, std::string_view label) {
  text.remove_prefix(text.find(label) + label.size());
  if (text.starts_with("null")) return std::nullopt;
  Row row{};
  for (int32_t& value : row) {
    value = static_cast<int32_t>(number_after(text, ":"));
    text.remove_prefix(text.find(':') + 1);
  }
  return row;
}

int64_t microseconds_of(const std::string& text) {
  std::tm time{};
  strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  return timegm(&time) * 1'000'000 + number_after(text, ".");
}

size_t transaction_at(const Server& server, int64_t microseconds) {
  const auto time_of = [](const Transaction& transaction) { return transaction.time.time_since_epoch().count(); };
  const auto found = std::ranges::lower_bound(server.log(), microseconds, {}, time_of);
  if (found == server.log().end() || time_of(*found) != microseconds) throw Violation("a message of no transaction");
  return found - server.log().begin();
}

Message read(const Delivery& delivery, const Rules& rules, const Server& server) {
  using enum Message::Kind;
  const std::string& body = delivery.body;
  const auto field = [&](std::string_view label) { return static_cast<int32_t>(number_after(body, label)); };
  Message message{.delivery = &delivery};
  if (delivery.has_position) message.transaction = transaction_at(server, microseconds_of(delivery.committed_at));
  if (delivery.topic.starts_with('e')) {
    message.rule = rules.find(field(R"("rule":)"));
    message.key = std::stoi(delivery.key);
    message.after = {message.key,      field(R"("uid":)"), field(R"("ver":)"),
                     field(R"("a":)"), field(R"("v":)"),   field(R"("status":)")};
    return message;
  }
  message.key =
      static_cast<int32_t>(delivery.key.empty() ? number_after(delivery.topic, "t_") : number_after(delivery.key, ":"));
  if (delivery.topic == "dead") {
    message.kind = dead_letter;
    message.rule = &rules.at_line(field("sim.toml:"));
    return message;
  }
  message.rule = &*std::ranges::find(rules.list, Rule::Kind::changes, &Rule::kind);
  message.kind = body.empty() ? tombstone : change;
  if (body.empty()) return message;
  message.op = body[body.find(R"("op":")") + 6];
  if (message.op == 't') message.kind = truncate;
  message.before = image_after(body, R"("before":)");
  message.after = image_after(body, R"("after":)");
  if (message.op != 'r') message.transaction = transaction_at(server, number_after(body, R"("ts_us":)"));
  return message;
}

}  // namespace

Evidence::Evidence(const Server& the_server, const History& the_history) : server(the_server), history(the_history) {
  std::map<std::string, std::set<size_t>> clearings;  // by topic, the transactions
  for (const Delivery& delivery : history.deliveries) {
    messages.push_back(read(delivery, history.reigns.at(delivery.reign).rules, server));
    messages.back().index = messages.size() - 1;
    if (messages.back().rule == nullptr) throw Violation("a message of no rule: " + delivery.body);
    if (messages.back().kind == Message::Kind::truncate) clearings[delivery.topic].insert(*messages.back().transaction);
    messages.back().clearings = clearings[delivery.topic].size();
    // A tombstone follows its delete.
    if (messages.back().kind == Message::Kind::tombstone)
      messages.back().transaction = messages.at(messages.size() - 2).transaction;
  }
  for (size_t table = 0; table < server.first_rows().size(); ++table) {
    for (const auto& [key, row] : server.first_rows()[table]) {
      lives[row[uid]] = {table, {{0, row}}, is_bad(row)};
      used_keys_.emplace(table, key);
    }
  }
  for (size_t index = 0; index < server.log().size(); ++index) follow(index);
}

void Evidence::follow(size_t index) {
  const Transaction& transaction = server.log()[index];
  for (const Change& change : transaction.lost_changes) {
    Life& life = lives[change.row()[uid]];
    life.table = change.table;
    life.was_lost = true;
  }
  for (const Change& change : transaction.changes) {
    Life& life = lives[change.row()[uid]];
    life.table = change.table;
    life.steps.push_back({index + 1, change.after});
    life.was_bad |= is_bad(change.row());
    const bool is_new_key = used_keys_.emplace(change.table, change.row()[id]).second;
    life.has_reused_key |= !change.before && !is_new_key;
    life.was_skipped |= history.skipped.contains(index);
    life.has_moved |= change.before && (*change.before)[id] != change.row()[id];
  }
  if (transaction.ddl.empty()) return;

  for (const auto& [from, to] : transaction.effect.successions) {
    const bool is_copy = from && (from->database == "copy" || from->table.starts_with('_'));
    const auto found = std::ranges::find(*transaction.schemas, to, &Schema::name);
    if (!from || is_copy || found == transaction.schemas->end()) continue;
    const size_t table = found - transaction.schemas->begin();
    if (from->database == "stage") arrivals[table] = {index + 1, transaction.cleared.has_value()};
    for (Life& life : lives | std::views::values) life.has_moved |= life.table == table;
  }
  for (Life& life : lives | std::views::values) {
    if (life.table == transaction.cleared) life.steps.push_back({index + 1, std::nullopt});
  }
}

const Reign* Evidence::reign_of(size_t transaction) const {
  // The reigns are not sorted by position, since `offset set` goes back.
  const auto found = std::find_if(history.reigns.rbegin(), history.reigns.rend(),
                                  [&](const Reign& reign) { return reign.published <= transaction; });
  return found == history.reigns.rend() ? nullptr : &*found;
}

bool Evidence::is_torn(size_t transaction) const {
  const std::vector<Reign>& reigns = history.reigns;
  for (size_t i = 1; i < reigns.size(); ++i) {
    if (reigns[i].published == transaction && reigns[i].has_partial && reigns[i].rules.list != reigns[i - 1].rules.list)
      return true;
  }
  return history.skipped.contains(transaction) || server.log()[transaction].is_lost;
}

size_t Evidence::backfills_before(const Message& message) const {
  return std::ranges::count_if(history.backfills, [&](const AskedBackfill& backfill) {
    return backfill.rule == message.rule->tag && backfill.deliveries <= message.index;
  });
}

bool Evidence::may_be_ambiguous(const Rule& rule) const {
  bool has_twin = false;
  bool is_edited = false;
  for (const Reign& reign : history.reigns) {
    for (const Rule& other : reign.rules.list) {
      has_twin |= other.tag != rule.tag && other.type == rule.type && other.kind == rule.kind;
      is_edited |= other.tag == rule.tag && other.when_a != rule.when_a;
    }
  }
  return has_twin && is_edited;
}

}  // namespace simulation

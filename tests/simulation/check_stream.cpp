#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tests/simulation/checker.h"

namespace simulation {
namespace {

using enum Message::Kind;

// What tells the messages of one transaction apart: the rule's tag, the kind, the key, the op, and the row's fields.
using Summary = std::array<int32_t, 9>;

Summary summary(const Rule& rule, Message::Kind kind, int32_t key, char op = 0, const Row& row = {}) {
  return {rule.tag, static_cast<int32_t>(kind), key, op, row[uid], row[ver], row[a], row[v], row[status]};
}

void expect_changes(const Rule& rule, const Transaction& transaction, std::vector<Summary>& expected) {
  for (const auto& logged : transaction.changes) {
    const auto& [table, before, after] = logged;
    if (!rule.matches((*transaction.schemas)[table].name)) continue;
    if (logged.row()[v] == kHuge || (before && (*before)[v] == kHuge)) {
      expected.push_back(summary(rule, dead_letter, logged.row()[id]));
      continue;
    }
    const bool stays = before && after && (*before)[id] == (*after)[id];
    if (before && !stays) {
      expected.push_back(summary(rule, change, (*before)[id], 'd', *before));
      expected.push_back(summary(rule, tombstone, (*before)[id]));
    }
    if (after) expected.push_back(summary(rule, change, (*after)[id], stays ? 'u' : 'c', *after));
  }
}

// What the transaction has done to each row in the end. An outbox's row is sent even if it is deleted at once.
std::map<int32_t, Change> net_changes(const Transaction& transaction, bool is_outbox) {
  std::map<int32_t, Change> changes;
  for (const Change& logged : transaction.changes) {
    Change& net = changes.try_emplace(logged.row()[uid], logged).first->second;
    if (logged.after || net.before || !is_outbox) net.after = logged.after;
  }
  return changes;
}

bool fires(const Rule& rule, const Change& net) {
  if (!net.before) return net.after && rule.on_insert && rule.when(*net.after);
  if (!net.after) return rule.on_delete && rule.when(*net.before);
  if (rule.changed_a) return (*net.before)[a] != (*net.after)[a] && rule.when(*net.after);
  return rule.on_update && (!rule.when_a || (rule.when(*net.after) && !rule.when(*net.before)));
}

void expect_events(const Rules& rules, const Rule& rule, const Transaction& transaction,
                   std::vector<Summary>& expected) {
  for (const auto& [row_uid, net] : net_changes(transaction, rule.kind == Rule::Kind::outbox)) {
    const binlog::TableName& name = (*transaction.schemas)[net.table].name;
    const auto writes_to_it = [&](const Rule& each) {
      return each.matches(name) && (each.mark != Rule::Mark::none || each.resends);
    };
    const bool is_mark = !transaction.savepoint.empty() && std::ranges::any_of(rules.list, writes_to_it);
    if (!rule.matches(name) || is_mark || !fires(rule, net)) continue;
    const Row& row = net.row();
    expected.push_back(is_bad(row) ? summary(rule, dead_letter, row[id]) : summary(rule, event, row[id], 0, row));
  }
}

// The order of one transaction's events is left to the tests of the renderer. That of its changes matters here.
void put_in_order(std::vector<Summary>& summaries, const Rules& rules) {
  const auto is_event = [&](const Summary& each) {
    return rules.find(each[0]) == nullptr || rules.find(each[0])->kind != Rule::Kind::changes;
  };
  const auto changes = std::ranges::stable_partition(summaries, is_event);
  std::sort(summaries.begin(), changes.begin());
}

}  // namespace

void check_losses(const Evidence& evidence) {
  size_t lost = SIZE_MAX;  // a transaction whose messages have left, until the operator accepts that
  for (const Message& message : evidence.messages) {
    if (std::ranges::count(evidence.history.accepted_losses, message.index) > 0) lost = SIZE_MAX;
    if (!message.transaction) continue;
    if (evidence.server.log()[*message.transaction].is_lost) {
      if (message.delivery->counted) lost = *message.transaction;
    } else if (*message.transaction > lost) {
      fail("the stream has gone on by itself past a lost transaction", message);
    }
  }
}

void check_stream(const Evidence& evidence) {
  std::vector<std::vector<Summary>> sent(evidence.server.log().size());
  size_t latest = 0;
  for (const Message& message : evidence.messages) {
    if (!message.transaction || !message.delivery->counted) continue;
    if (std::exchange(latest, *message.transaction) > *message.transaction) fail("it is out of order", message);
    if (message.kind == truncate) {
      // Whether one was needed shows when the changes are applied.
      const binlog::TableName name{"shop", fmt::format("t_{}", message.key)};
      if (std::ranges::count(evidence.server.log()[latest].emptied, name) == 0)
        fail("its table has kept its rows", message);
      continue;
    }
    const bool has_row = message.kind == event || message.kind == change;
    sent[latest].push_back(
        summary(*message.rule, message.kind, message.key, message.op, has_row ? message.row() : Row()));
  }
  for (size_t index = 0; index < evidence.history.published; ++index) {
    if (evidence.is_torn(index)) continue;
    std::vector<Summary> expected;
    if (const Reign* reign = evidence.reign_of(index)) {
      const Transaction& transaction = evidence.server.log()[index];
      for (const Rule& rule : reign->rules.list) {
        rule.kind == Rule::Kind::changes ? expect_changes(rule, transaction, expected)
                                         : expect_events(reign->rules, rule, transaction, expected);
      }
      put_in_order(expected, reign->rules);
      put_in_order(sent[index], reign->rules);
    }
    if (sent[index] != expected)
      throw Violation(fmt::format("transaction {} gives {} and not {}", index, sent[index], expected));
  }
}

}  // namespace simulation

#include <fmt/format.h>

#include <algorithm>

#include "tests/simulation/checker.h"

namespace simulation {
namespace {

bool is_sent_event(const Message& message) { return message.kind == Message::Kind::event && message.delivery->counted; }

void check_marks_follow_messages(const Evidence& evidence) {
  std::map<std::tuple<int, size_t, int32_t>, size_t> first_sent;  // by rule, table and key
  for (const Message& message : evidence.messages) {
    if (is_sent_event(message))
      first_sent.try_emplace({message.rule->tag, evidence.lives.at(message.row()[uid]).table, message.key},
                             message.index);
  }
  for (const MadeMark& mark : evidence.history.marks) {
    // A mark goes by its table's name.
    if (evidence.arrival_of(mark.table).replaces) continue;
    const auto sent = first_sent.find({mark.rule, mark.table, mark.key});
    if (sent != first_sent.end() && sent->second < mark.acknowledged) continue;
    throw Violation(
        fmt::format("rule {} marks the row {} of table {}, which it has not sent", mark.rule, mark.key, mark.table));
  }
}

}  // namespace

void check_writeback(const Evidence& evidence) {
  check_marks_follow_messages(evidence);
  std::map<std::pair<int, int32_t>, int> resends;  // by rule and uid
  std::set<std::pair<int, int32_t>> to_be_marked;
  for (const Message& message : evidence.messages) {
    if (!is_sent_event(message)) continue;
    const Rule& rule = *message.rule;
    const std::pair subject(rule.tag, message.row()[uid]);
    const Life& life = evidence.lives.at(subject.second);
    const bool is_resend =
        !message.transaction && rule.snapshot == Rule::Snapshot::none && evidence.backfills_before(message) == 0;
    if (is_resend && (!rule.resends || message.row()[status] != 0 || !rule.when(message.row())))
      fail("its row is not due", message);

    // A mark finds its row by its key, and its rule by the config.
    if (life.has_moved || life.was_lost || evidence.may_be_ambiguous(rule) ||
        evidence.history.reigns.back().rules.find(rule.tag) == nullptr)
      continue;
    if (is_resend && ++resends[subject] > kTries) fail("it is resent too often", message);
    if (rule.mark == Rule::Mark::none) continue;
    // A round that has found a key due sends the row that is due there when it looks again, even a new one.
    if (is_resend && to_be_marked.contains(subject) && !life.has_reused_key)
      fail("it is resent while its mark is pending", message);
    // A later change may be sent while a resend is under way.
    if (is_resend || message.transaction == life.steps.front().logged - 1) to_be_marked.insert(subject);
    const std::optional<Row>& last = life.steps.back().row;
    if (last && (rule.mark == Rule::Mark::remove || (*last)[status] == 0)) fail("its row is never marked", message);
  }
}

}  // namespace simulation

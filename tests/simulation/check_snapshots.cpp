#include <fmt/format.h>

#include <algorithm>

#include "tests/simulation/checker.h"

namespace simulation {
namespace {

using enum Message::Kind;

std::optional<Row> row_after(const Life& life, size_t logged) {
  const auto later = std::ranges::upper_bound(life.steps, logged, {}, &Life::Step::logged);
  return later == life.steps.begin() ? std::nullopt : (later - 1)->row;
}

// The reigns in which the rule has its snapshot.
std::span<const Reign> reigns_with_snapshot(const History& history, const Rule& rule) {
  const auto has_it = [&](const Reign& reign) {
    const Rule* then = reign.rules.find(rule.tag);
    return then != nullptr && then->snapshot != Rule::Snapshot::none;
  };
  return {std::ranges::find_if(history.reigns, has_it), history.reigns.end()};
}

// Whether the snapshot was to send the row whenever it came to it.
bool is_owed(const Life& life, const Rule& rule, std::span<const Reign> reigns, const Evidence& evidence) {
  const History& history = evidence.history;
  const Arrival arrival = evidence.arrival_of(life.table);
  // A table that takes another's name takes over its record too.
  if (life.was_lost || arrival.replaces) return false;
  const size_t start = std::max(reigns.front().published, arrival.logged);
  const auto fits = [&](const std::optional<Row>& row) {
    const auto fits_then = [&](const Reign& reign) { return reign.rules.find(rule.tag)->when(*row); };
    return row && !is_bad(*row) && (rule.snapshot == Rule::Snapshot::all || (*row)[v] < kLowV) &&
           std::ranges::all_of(reigns, fits_then);
  };
  const auto still_fits = [&](const Life::Step& step) {
    return step.logged <= start || (fits(step.row) && !(life.has_moved && history.skipped.contains(step.logged - 1)));
  };
  return rule.matches(evidence.name_of(life)) && fits(row_after(life, start)) &&
         std::ranges::all_of(life.steps, still_fits);
}

void check_announcements_of(const Rule& rule, const Evidence& evidence) {
  const std::span<const Reign> reigns = reigns_with_snapshot(evidence.history, rule);
  const size_t first_reign = reigns.data() - evidence.history.reigns.data();
  std::map<int32_t, const Message*> announced;  // by uid
  std::map<int32_t, size_t> repeats;
  for (const Message& message : evidence.messages) {
    if (message.kind != event || message.rule->tag != rule.tag || !message.delivery->counted ||
        message.delivery->reign < first_reign)
      continue;
    const auto [earlier, is_first] = announced.try_emplace(message.row()[uid], &message);
    if (is_first || rule.resends || evidence.lives.at(message.row()[uid]).was_lost) continue;
    if (!message.transaction && ++repeats[message.row()[uid]] > evidence.backfills_before(message))
      fail("a scan sends a row that has been announced", message);
    const bool was_in_snapshot = message.transaction && !earlier->second->transaction &&
                                 std::cmp_less(*message.transaction, earlier->second->row()[ver]);
    if (was_in_snapshot) fail("the stream tells again what the snapshot has sent", message);
  }
  for (const auto& [row_uid, life] : evidence.lives) {
    if (announced.contains(row_uid) || !is_owed(life, rule, reigns, evidence)) continue;
    throw Violation(fmt::format("rule {} never announces the row with uid {}", rule.tag, row_uid));
  }
}

// From the request on, consumers hear of each row that was to be sent whenever the scan came to it.
void check_backfill(const AskedBackfill& backfill, const Evidence& evidence) {
  const History& history = evidence.history;
  std::vector<Reign> reigns;
  std::ranges::copy_if(history.reigns, std::back_inserter(reigns),
                       [&](const Reign& reign) { return reign.rules.find(backfill.rule) != nullptr; });
  Rule rule = *reigns.front().rules.find(backfill.rule);
  rule.snapshot = backfill.low_v ? Rule::Snapshot::low_v : Rule::Snapshot::all;
  reigns.front().published = backfill.published;
  std::set<int32_t> heard_of;
  for (const Message& message : std::span(evidence.messages).subspan(backfill.deliveries)) {
    if (message.rule->tag == rule.tag && (message.before || message.after)) heard_of.insert(message.row()[uid]);
  }
  for (const auto& [row_uid, life] : evidence.lives) {
    // Its tables are those that it could see when it began.
    const bool was_there = life.table >= kFirstOrders && life.table < evidence.server.first_rows().size() &&
                           !evidence.was_hidden(life.table) && evidence.arrival_of(life.table).logged == 0;
    const bool was_changed_unheard = rule.kind == Rule::Kind::changes && (life.was_skipped || life.was_bad);
    if (!heard_of.contains(row_uid) && was_there && !was_changed_unheard && is_owed(life, rule, reigns, evidence))
      throw Violation(fmt::format("backfill {} never sends the row with uid {}", backfill.id, row_uid));
  }
}

}  // namespace

void check_announcements(const Evidence& evidence) {
  for (const Rule& rule : evidence.history.reigns.back().rules.list) {
    if (rule.kind != Rule::Kind::changes && rule.snapshot != Rule::Snapshot::none)
      check_announcements_of(rule, evidence);
  }
  for (const AskedBackfill& backfill : evidence.history.backfills) {
    if (backfill.is_done) check_backfill(backfill, evidence);
  }
}

void check_rebuild(const Evidence& evidence) {
  const std::vector<Rule>& rules = evidence.history.reigns.back().rules.list;
  const auto rule = std::ranges::find(rules, Rule::Kind::changes, &Rule::kind);
  if (rule == rules.end()) return;
  const auto is_whole = [&](const Life& life) { return !life.was_bad && !life.was_skipped && !life.was_lost; };

  std::map<std::pair<std::string, int32_t>, Row> copy;  // by topic and key, repeats and all
  std::map<std::pair<int32_t, size_t>, size_t> scans;   // by uid and Message::clearings
  std::map<int32_t, Row> latest;                        // by uid, without repeats
  for (const Message& message : evidence.messages) {
    const std::string& topic = message.delivery->topic;
    if (message.kind == truncate) std::erase_if(copy, [&](const auto& entry) { return entry.first.first == topic; });
    if (message.kind != change) continue;
    const Life& life = evidence.lives.at(message.row()[uid]);
    message.after ? void(copy[{topic, message.key}] = *message.after) : void(copy.erase({topic, message.key}));
    if (!message.delivery->counted || !is_whole(life)) continue;
    if (message.op == 'r' && !life.has_moved &&
        ++scans[{message.row()[uid], message.clearings}] > 1 + evidence.backfills_before(message))
      fail("its table is scanned again for nothing", message);
    const auto known = latest.find(message.row()[uid]);
    if (known != latest.end() && message.op != 'c' &&
        known->second != (message.op == 'r' ? message.after : message.before)) {
      fail("it does not follow from the row's last message", message);
    }
    latest[message.row()[uid]] = message.row();
  }

  std::erase_if(copy, [&](const auto& entry) { return !is_whole(evidence.lives.at(entry.second[uid])); });
  for (const auto& [row_uid, life] : evidence.lives) {
    const std::optional<Row> row = row_after(life, evidence.history.published);
    if (!row || !is_whole(life) || !rule->matches(evidence.name_of(life))) continue;
    const auto copied = copy.extract({"sim." + evidence.name_of(life).text(), (*row)[id]});
    if (!copied || copied.mapped() != *row)
      throw Violation(fmt::format("the changes do not rebuild the row with uid {}", row_uid));
  }
  if (!copy.empty())
    throw Violation(fmt::format("the changes leave the deleted row with uid {}", copy.begin()->second[uid]));
}

}  // namespace simulation

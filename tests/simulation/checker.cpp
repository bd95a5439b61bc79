#include "tests/simulation/checker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

namespace simulation {
namespace {

using enum Message::Kind;

void check_readable(const Evidence& evidence, const Message& message) {
  const bool has_row = message.before || message.after;
  const size_t logged = message.transaction ? *message.transaction + 1 : has_row ? message.row()[ver] : 0;
  if (logged == 0) return;
  const Transaction& transaction = evidence.server.log().at(logged - 1);
  const bool has_reader = evidence.history.reigns[message.delivery->reign].rules.has_reader;
  if (message.delivery->at < (has_reader ? transaction.replicated_at : transaction.readable_at))
    fail("it is not readable yet", message);
}

// An order's items have the uids after its own.
void check_include(const Message& message) {
  if (message.kind != event || message.rule->include == Rule::Include::none) return;
  std::vector<std::string> items;
  const int32_t order = message.row()[uid];
  for (int32_t item = 1; item <= order % 3; ++item) items.push_back(fmt::format(R"({{"item":{}}})", order + item));
  if (!message.delivery->body.ends_with(fmt::format(R"("items":[{}]}})", fmt::join(items, ","))))
    fail("its included rows are wrong", message);
}

void check_secret(const Message& message) {
  const std::string& body = message.delivery->body;
  const bool is_masked = message.kind == change && message.rule->in_sql;
  int found = 0;
  for (size_t at = body.find("secret"); at != std::string::npos; at = body.find("secret", at + 1), ++found) {
    if (!is_masked || body.at(body.find(':', at) + 1) != '0' + kMask) fail("it has a hidden column", message);
  }
  if (is_masked && found == 0) fail("it lacks a masked column", message);
}

// A consumer that drops repeated ids must lose nothing, and must see nothing of the log twice.
void check_ids(const Evidence& evidence) {
  using Subject =
      std::tuple<int, Message::Kind, std::optional<size_t>, int32_t, std::optional<Row>, std::optional<Row>, size_t>;
  std::map<std::string_view, Subject> subjects;
  std::map<Subject, std::set<std::string_view>> counted_ids;
  std::vector<std::pair<Subject, const Message*>> repeats;
  for (const Message& message : evidence.messages) {
    // A resend repeats an id on purpose, and a dead letter of a selected row has only its key to go by.
    if (message.rule->resends || (!message.transaction && message.kind == dead_letter)) continue;
    if (message.after && evidence.lives.at(message.row()[uid]).was_lost) continue;
    Subject subject{message.rule->tag,
                    message.kind,
                    message.transaction,
                    message.key,
                    message.before,
                    message.after,
                    message.transaction ? 0 : message.clearings};
    if (!message.delivery->counted) {
      if (message.transaction && !evidence.is_torn(*message.transaction)) repeats.emplace_back(subject, &message);
      continue;
    }
    counted_ids[subject].insert(message.delivery->id);
    const auto [earlier, is_new] = subjects.try_emplace(message.delivery->id, subject);
    // An outbox's id is made of its row. So is that of an event from a scan, which a backfill sends again.
    const bool is_backfilled = message.kind == event && !message.transaction && evidence.backfills_before(message) > 0;
    const bool may_repeat =
        message.rule->kind == Rule::Kind::outbox || is_backfilled || (message.op == 'r' && earlier->second == subject);
    if (!is_new && !may_repeat) fail("another message has its id", message);
  }
  for (const auto& [subject, message] : repeats) {
    const auto ids = counted_ids.find(subject);
    if (ids != counted_ids.end() && !ids->second.contains(message->delivery->id))
      fail("it comes again with another id", *message);
  }
}

const char* name_of(const Message& message) {
  if (message.kind == dead_letter) return "dead letters";
  if (!message.delivery->counted) return "repeats";
  if (message.kind == truncate) return "`t` messages";
  if (message.kind != event) return message.op == 'r' ? "changes from snapshots" : "changes from the log";
  if (message.transaction) return "events from the log";
  return message.rule->snapshot == Rule::Snapshot::none ? "resends" : "events from snapshots";
}

}  // namespace

void fail(const std::string& what, const Message& message) {
  throw Violation(fmt::format("message {}: {}: {}", message.index, what, message.delivery->body));
}

void check(const Server& server, const History& history, Tally& tally) {
  const Evidence evidence(server, history);
  for (const Message& message : evidence.messages) {
    check_readable(evidence, message);
    check_include(message);
    check_secret(message);
    ++tally[name_of(message)];
  }
  tally["marks"] += history.marks.size();
  check_stream(evidence);
  check_losses(evidence);
  check_rebuild(evidence);
  check_announcements(evidence);
  check_writeback(evidence);
  check_ids(evidence);
}

void log_history(const Server& server, const History& history) {
  if (!spdlog::should_log(spdlog::level::info)) return;
  const auto text = [](const std::optional<Row>& row) { return row ? fmt::format("{}", *row) : "none"; };
  for (size_t index = 0; index < server.log().size(); ++index) {
    const Transaction& transaction = server.log()[index];
    spdlog::info("transaction {} {}{}{}", index, transaction.ddl, transaction.savepoint,
                 transaction.is_lost               ? " (lost)"
                 : history.skipped.contains(index) ? " (skipped)"
                                                   : "");
    for (const auto& [from, to] : transaction.effect.successions)
      spdlog::info("  {} becomes {}", from ? from->text() : "none", to ? to->text() : "none");
    for (const auto& [table, before, after] : transaction.changes)
      spdlog::info("  table {}: {} to {}", table, text(before), text(after));
  }
  for (size_t index = 0; index < history.reigns.size(); ++index)
    spdlog::info("reign {} from transaction {}", index, history.reigns[index].published);
  for (size_t index = 0; index < history.deliveries.size(); ++index) {
    const Delivery& delivery = history.deliveries[index];
    spdlog::info("message {} in reign {}{}{}: {} {} {} {}", index, delivery.reign,
                 delivery.counted ? "" : ", not counted", delivery.has_position ? ", from the log" : "", delivery.id,
                 delivery.topic, delivery.key, delivery.body);
  }
}

}  // namespace simulation

#include "connector/pipeline/admission.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "connector/backfill/failure.h"
#include "connector/rules/dead_letter.h"

namespace connector {
namespace {

bool is_unsendable(const Outcome& outcome) { return outcome.kind == Outcome::Kind::unsendable; }
bool is_of_log(const Entry& entry) { return entry.kind != Entry::Kind::selection; }

// Calls `visit` with each outcome that has a refused message, and the first refusal of that outcome.
template <typename Visit>
void for_each_refused(std::span<const sinks::Refusal> refusals, std::vector<Outcome>& outcomes, const Visit& visit) {
  size_t end = 0;
  for (auto outcome = outcomes.begin(); !refusals.empty(); ++outcome) {
    end += outcome->messages;
    if (refusals.front().index < end) visit(*outcome, refusals.front().why);
    while (!refusals.empty() && refusals.front().index < end) refusals = refusals.subspan(1);
  }
}

const char* remedy(const Entry& entry, const Outcome& outcome) {
  if (is_of_log(entry)) {
    return "leave such rows out with `when`, set dead_letter in [sink], or pass over this transaction with "
           "`aftercommit offset CONFIG skip`";
  }
  return outcome.cause == Cause::snapshot
             ? "correct the row, leave it out with `when`, or set dead_letter in [sink]; the snapshot goes on from "
               "there"
             : "correct the row, leave it out with `when` or `where`, or set dead_letter in [sink]";
}

base::Fault fault_of(const Output& output, const Entry& entry, const Outcome& outcome) {
  const RuleConfig& rule = *outcome.rule->config;
  const base::Fault& why = *outcome.why;
  std::vector<std::string_view> cells;
  const base::Fault fault = outcome.has_row
                                ? cannot_send(*outcome.rule, output.row_of(outcome, cells),
                                              {why.what(), why.fix().empty() ? remedy(entry, outcome) : why.fix()})
                                : base::Fault(fmt::format("{}: cannot send the `t` message of {}: {}", rule.origin,
                                                          outcome.rule->table->name.text(), why.what()),
                                              why.fix());
  return is_of_log(entry) ? fault.in_transaction(entry.commit.description()) : fault;
}

// Drops the entry that has this outcome, and all later ones.
std::exception_ptr cut_before(PendingBatch& batch, const Outcome& culprit, const Checkpoint& checkpoint) {
  std::vector<Outcome>& outcomes = batch.output.outcomes;
  auto entry = batch.entries.begin();
  size_t kept = 0;
  for (; kept + entry->outcomes <= static_cast<size_t>(&culprit - outcomes.data()); ++entry) kept += entry->outcomes;
  const base::Fault fault = fault_of(batch.output, *entry, culprit);
  const bool is_of_scan = culprit.cause == Cause::snapshot && !entry->extras->scan_updates.empty();
  const std::string backfill = is_of_scan ? checkpoint.scans.at(entry->extras->scan_updates.front().scan).backfill : "";
  batch.entries.erase(entry, batch.entries.end());
  outcomes.resize(kept);
  size_t messages = 0;
  for (const Outcome& outcome : outcomes) messages += outcome.messages;
  batch.output.messages.truncate(messages);
  return backfill.empty() ? std::make_exception_ptr(fault) : std::make_exception_ptr(BackfillFailed(backfill, fault));
}

void refuse(Outcome& outcome, const base::Fault& why) {
  outcome.kind = Outcome::Kind::unsendable;
  outcome.why = std::make_shared<const base::Fault>(why);
}

// Makes the batch's messages anew: a dead letter for each outcome that `is_dead`, and with `keeps_others` the rest.
void put_dead_letters_in_place(const Attempt& attempt, binlog::Position position, PendingBatch& batch,
                               const std::function<bool(const Outcome&)>& is_dead, bool keeps_others) {
  batch.has_dead_letters = true;
  Output& output = batch.output;
  RenderContext context(attempt.rendering.server_uuid, attempt.rendering.replay);
  sinks::Batch messages;
  std::vector<sinks::Header> headers;
  std::vector<std::string_view> cells;
  auto outcome = output.outcomes.begin();
  size_t next = 0;
  for (const Entry& entry : batch.entries) {
    for (const auto end = outcome + static_cast<ptrdiff_t>(entry.outcomes); outcome != end; ++outcome) {
      const size_t first = std::exchange(next, next + outcome->messages);
      if (!is_dead(*outcome)) {
        for (size_t i = first; keeps_others && i < next; ++i) messages.add(output.messages.at(i, headers));
        continue;
      }
      const size_t earlier = messages.size();
      context.begin(entry.commit, outcome->cause == Cause::log ? &position : nullptr, messages);
      const binlog::Row row = output.row_of(*outcome, cells);
      write_dead_letter(attempt.config, *outcome, row, context);
      outcome->messages = messages.size() - earlier;
      spdlog::warn("{}; it goes to {}", cannot_send(*outcome->rule, row, *outcome->why).what(),
                   attempt.config.dead_letter);
    }
    PendingBatch::pass(entry, position);
  }
  output.messages = std::move(messages);
}

}  // namespace

std::exception_ptr admit(const Attempt& attempt, Committer& committer, const Progress& progress, PendingBatch& batch) {
  std::vector<Outcome>& outcomes = batch.output.outcomes;
  for_each_refused(committer.admit(batch.output.messages), outcomes, refuse);
  if (std::ranges::none_of(outcomes, is_unsendable)) return nullptr;

  std::exception_ptr fault;
  const auto hopeless = std::ranges::find_if(outcomes, [&](const Outcome& outcome) {
    return is_unsendable(outcome) && (attempt.config.dead_letter.empty() || !outcome.has_row);
  });
  if (hopeless != outcomes.end()) fault = cut_before(batch, *hopeless, progress.checkpoint());
  if (std::ranges::none_of(outcomes, is_unsendable)) return fault;

  put_dead_letters_in_place(attempt, progress.read(), batch, is_unsendable, true);
  const Outcome* culprit = nullptr;
  for_each_refused(committer.admit(batch.output.messages), outcomes, [&](Outcome& outcome, const base::Fault& why) {
    if (culprit != nullptr) return;
    const char* subject = is_unsendable(outcome) ? "its dead letter is refused too: " : "";
    outcome.why = std::make_shared<const base::Fault>(subject + std::string(why.what()), why.fix());
    culprit = &outcome;
  });
  return culprit != nullptr ? cut_before(batch, *culprit, progress.checkpoint()) : fault;
}

void send_routable(const Attempt& attempt, Committer& committer, const Progress& progress, PendingBatch& batch) {
  std::set<const Outcome*> unroutable;
  for_each_refused(committer.offer(batch.output.messages), batch.output.outcomes,
                   [&](Outcome& outcome, const base::Fault& why) {
                     // A dead letter that has no route is sent again, and is then waited for.
                     if (!is_unsendable(outcome)) refuse(outcome, why);
                     unroutable.insert(&outcome);
                   });
  if (unroutable.empty()) return batch.output.messages.clear();
  const auto is_unroutable = [&](const Outcome& outcome) { return unroutable.contains(&outcome); };
  put_dead_letters_in_place(attempt, progress.read(), batch, is_unroutable, false);
  if (const auto refusals = committer.admit(batch.output.messages); !refusals.empty())
    throw base::Fault(refusals.front().why);
}

void record_dead_letters(const PendingBatch& batch, Progress& progress) {
  std::vector<std::string_view> cells;
  auto outcome = batch.output.outcomes.begin();
  for (const Entry& entry : batch.entries) {
    for (const auto end = outcome + static_cast<ptrdiff_t>(entry.outcomes); outcome != end; ++outcome) {
      if (!is_unsendable(*outcome)) continue;
      const BoundRule& rule = *outcome->rule;
      progress.note_dead_letter({entry.commit.time(), outcome->cause == Cause::log ? entry.commit.name() : "",
                                 rule.table->name, outcome->ordinal, rule.key,
                                 cannot_send(rule, batch.output.row_of(*outcome, cells), *outcome->why).what(),
                                 !outcome->why->fix().empty()});
    }
  }
}

}  // namespace connector

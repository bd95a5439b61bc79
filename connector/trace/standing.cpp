#include "connector/trace/standing.h"

#include <algorithm>
#include <array>

namespace connector {
namespace {

bool is_among_first(const PartialCounts& counts, const ChangePlace& change) {
  const auto transaction = counts.find(change.commit.name());
  if (transaction == counts.end()) return false;
  const auto table = transaction->second.find(change.table);
  return table != transaction->second.end() && change.ordinal < table->second;
}

class Question {
 public:
  Question(const ChangePlace& change, const Checkpoint& checkpoint) : change_(change), checkpoint_(checkpoint) {}

  // False for a text that is no position.
  bool lies_before(const std::string& position) const {
    const auto parsed = binlog::Position::parse(checkpoint_.published.server_uuid(), position);
    return parsed && parsed->covers(change_.commit);
  }

  // A move back over the change has it read again, so only the last move over it counts.
  bool was_passed_over() const {
    bool passed_over = checkpoint_.skipped.contains(change_.commit.name());
    bool was_sent = false;
    for (const OffsetMove& move : checkpoint_.offset_moves) {
      const bool was_behind = lies_before(move.from);
      if (move.from.empty() || was_behind == lies_before(move.to)) continue;
      was_sent |= was_behind && !passed_over;
      passed_over = !was_behind;
    }
    return passed_over && !was_sent && !is_among_first(checkpoint_.skipped, change_);
  }

 private:
  const ChangePlace& change_;
  const Checkpoint& checkpoint_;
};

}  // namespace

const char* name_of(Fate fate) {
  constexpr std::array kNames{"published", "pending", "filtered", "dead-letter", "skipped", "before-start", "unknown"};
  return kNames.at(static_cast<size_t>(fate));
}

Standing standing_of(const ChangePlace& change, const RuleConfig& rule, const Checkpoint& checkpoint) {
  const Question question(change, checkpoint);
  const bool is_whole = checkpoint.published.covers(change.commit);
  if (!is_whole && !is_among_first(checkpoint.partial, change)) return {Fate::pending};
  if (question.lies_before(checkpoint.started)) return {Fate::before_start};
  if (question.was_passed_over()) return {Fate::skipped, "an `offset` command passed over it"};
  const auto start = checkpoint.rule_starts.find(rule.fingerprint);
  if (start == checkpoint.rule_starts.end()) return {Fate::unknown, "the rule has not run as this config has it"};
  if (question.lies_before(start->second))
    return {Fate::unknown, "the rule is known to have run as it is only since " + start->second};
  return {Fate::published};
}

Standing standing_at_sink(const ChangePlace& change, const std::string& rule, const DeadLetters& letters) {
  const auto is_it = [&, name = change.commit.name()](const DeadLetterRecord& letter) {
    return letter.transaction == name && letter.table == change.table && letter.ordinal == change.ordinal &&
           letter.rule == rule;
  };
  if (const auto letter = std::ranges::find_if(letters.latest, is_it); letter != letters.latest.end())
    return {Fate::dead_letter, letter->is_refusal ? "the sink refused it" : ""};
  if (change.commit.time() <= letters.refusals_forgotten_up_to)
    return {Fate::unknown, "the sink may have refused it: the checkpoint has only the latest dead letters"};
  return {Fate::published};
}

}  // namespace connector

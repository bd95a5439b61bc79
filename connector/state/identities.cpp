#include "connector/state/identities.h"

#include <algorithm>
#include <set>

namespace connector {
namespace {

constexpr size_t kNoRecord = SIZE_MAX;

// An identity less its kind: ids are hashed from the type and the topic alone, so an event and an outbox can collide.
std::string_view type_and_topic(std::string_view identity) { return identity.substr(identity.find(' ') + 1); }

// A higher score is a better match. No single edit of a rule outweighs all that the edit leaves alone.
int likeness(const RuleConfig& rule, const RuleRecord& record) {
  const bool same_name = !rule.name.empty() && rule.name == record.name;
  return (rule.trigger == record.trigger ? 4 : 0) + (same_name ? 3 : 0) + (record.retired ? 0 : 3) +
         (rule.tables == record.tables ? 2 : 0) + (rule.digest == record.digest ? 2 : 0);
}

// A twin with another trigger is the record's rule only if that rule ran at the last start, and not by another name.
bool may_be_same(const RuleConfig& rule, const RuleRecord& record) {
  if (rule.trigger == record.trigger) return true;
  return !record.retired && (rule.name.empty() || record.name.empty() || rule.name == record.name);
}

}  // namespace

Identities::Identities(const Config& config, const Checkpoint& stored, bool fold_case)
    : config_(config),
      fold_case_(fold_case),
      named_ids_(stored.named_ids),
      id_secret_(stored.id_secret),
      records_(stored.rules),
      record_of_(config.rules.size(), kNoRecord) {
  match_rules();
  for (RuleRecord& record : records_) record.retired = true;
  for (size_t index = 0; index < config.rules.size(); ++index) {
    const RuleConfig& rule = config.rules[index];
    if (rule.is_changes()) {
      keys_.push_back(rule.identity);
      continue;
    }
    if (record_of_[index] == kNoRecord) {
      record_of_[index] = records_.size();
      const auto twin = static_cast<uint32_t>(std::ranges::count(records_, rule.identity, &RuleRecord::identity));
      records_.push_back({rule.identity, twin});
    }
    RuleRecord& record = records_[record_of_[index]];
    record = {rule.identity, record.twin, rule.name, rule.trigger, rule.tables, rule.digest};
    keys_.push_back(record.key());
  }
  attribute_marks(stored);
}

void Identities::match_rules() {
  struct Pair {
    int score;
    size_t rule;
    size_t record;
  };
  std::vector<Pair> pairs;
  for (size_t index = 0; index < config_.rules.size(); ++index) {
    const RuleConfig& rule = config_.rules[index];
    const bool has_no_twin = std::ranges::count(config_.rules, rule.identity, &RuleConfig::identity) == 1 &&
                             std::ranges::count(records_, rule.identity, &RuleRecord::identity) == 1;
    for (size_t record = 0; record < records_.size(); ++record) {
      if (records_[record].identity != rule.identity || !(has_no_twin || may_be_same(rule, records_[record]))) continue;
      pairs.push_back({likeness(rule, records_[record]), index, record});
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), &Pair::score);
  std::vector<bool> taken(records_.size());
  for (const auto& [score, rule, record] : pairs) {
    if (record_of_[rule] != kNoRecord || taken[record]) continue;
    record_of_[rule] = record;
    taken[record] = true;
  }
}

void Identities::attribute_marks(const Checkpoint& stored) {
  for (MarkGroup group : stored.marks.groups()) {
    const auto before = std::ranges::find(stored.rules, group.rule, &RuleRecord::key);
    if (stored.rules.empty()) {
      // Format 1 stored marks by identity.
      std::vector<size_t> candidates;
      for (size_t index = 0; index < config_.rules.size(); ++index) {
        const RuleConfig& rule = config_.rules[index];
        const bool fits = rule.identity == group.rule && rule.tables.matches(group.table, fold_case_);
        if (fits && rule.writes_back()) candidates.push_back(index);
      }
      if (candidates.size() == 1) group.rule = keys_[candidates.front()];
      group.ambiguous = candidates.size() > 1;
    } else if (before != stored.rules.end() && !group.ambiguous) {
      // A twin whose trigger has changed may have been replaced rather than edited.
      const RuleRecord& now = records_[before - stored.rules.begin()];
      const bool has_twin = std::ranges::count(records_, now.identity, &RuleRecord::identity) > 1;
      group.ambiguous = has_twin && now.trigger != before->trigger;
      if (group.ambiguous) group.rule = now.identity;
    }
    marks_.add(std::move(group));
  }
}

IdSalts Identities::salts(size_t rule, const binlog::TableName& table) const {
  if (config_.rules[rule].is_changes()) return {"", named_ids_ ? config_.name : ""};
  const auto collides = [&](const RuleRecord& older) {
    return type_and_topic(older.identity) == type_and_topic(config_.rules[rule].identity) &&
           older.tables.matches(table, fold_case_);
  };
  const bool has_older = std::ranges::any_of(std::span(records_).first(record_of_[rule]), collides);
  return {has_older ? keys_[rule] : "", named_ids_ ? config_.name : "", id_secret_};
}

std::vector<std::string> Identities::predecessors(size_t rule, const binlog::TableName& table) const {
  std::vector<std::string> keys;
  const RuleConfig& config = config_.rules[rule];
  for (const RuleRecord& other : records_) {
    if (other.identity != config.identity || other.trigger != config.trigger || other.digest != config.digest) continue;
    if (other.retired || !other.tables.matches(table, fold_case_)) keys.push_back(other.key());
  }
  return keys;
}

bool ids_depend_on_checkpoint(const Config& config) {
  std::set<std::string_view> seen;
  return std::ranges::any_of(config.rules, [&](const RuleConfig& rule) {
    return !rule.is_changes() && (!rule.resends.empty() || !seen.insert(type_and_topic(rule.identity)).second);
  });
}

}  // namespace connector

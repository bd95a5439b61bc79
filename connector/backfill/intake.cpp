#include "connector/backfill/intake.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "connector/config/trigger_parser.h"
#include "connector/state/summary.h"

namespace connector {
namespace {

using State = Backfill::State;

constexpr size_t kMostEnded = 100;

void fail(Backfill& backfill, std::string reason) {
  spdlog::warn("backfill {} has failed, and the stream goes on: {}", backfill.id, reason);
  backfill.state = State::failed;
  backfill.reason = std::move(reason);
}

void take_request(const Request& request, Backfills& backfills) {
  auto known = std::ranges::find(backfills.list, request.backfill.id, &Backfill::id);
  if (known == backfills.list.end()) known = backfills.list.insert(known, request.backfill);
  if (request.cancels) known->state = State::cancelled;
  spdlog::info("backfill {} of {} {}", known->id, known->tables.text(), request.cancels ? "is cancelled" : "begins");
}

// Why the config cannot carry out a backfill; empty if it can. `rules` are those with the backfill's key.
std::string obstacle_to(const Backfill& backfill, const Checkpoint& checkpoint,
                        std::span<const RuleConfig* const> rules, std::span<const binlog::TableName> tables,
                        bool fold_case) {
  if (rules.empty()) return "the running config does not have its rule";
  // Every [[changes]] has the same key, so each table is judged by its own rule.
  const auto rule_for = [&](const binlog::TableName& table) {
    return std::ranges::find_if(rules, [&](const RuleConfig* rule) { return rule->tables.matches(table, fold_case); });
  };
  std::vector<binlog::TableName> to_scan;
  const auto record = std::ranges::find(checkpoint.scans, backfill.id, &ScanRecord::backfill);
  if (record == checkpoint.scans.end()) {
    std::ranges::copy_if(tables, std::back_inserter(to_scan), [&](const binlog::TableName& table) {
      return backfill.tables.matches(table, fold_case) && rule_for(table) != rules.end();
    });
    if (to_scan.empty()) return "its rule has no table " + backfill.tables.text();
  } else {
    for (const auto& [table, progress] : record->tables) {
      if (!progress.done) to_scan.push_back(table);
    }
  }
  for (const binlog::TableName& table : to_scan) {
    const auto rule = rule_for(table);
    if (rule == rules.end()) return "its rule no longer has the table " + table.text();
    if (!can_scan((*rule)->trigger)) return fmt::format("its rule for {} needs a change to go by", table.text());
  }
  return "";
}

void forget_oldest(Backfills& backfills) {
  const auto has_ended = [](const Backfill& backfill) { return backfill.state != State::running; };
  for (size_t ended = std::ranges::count_if(backfills.list, has_ended); ended > kMostEnded; --ended) {
    const auto oldest = std::ranges::find_if(backfills.list, has_ended);
    backfills.forgotten_up_to = std::max(backfills.forgotten_up_to, oldest->time);
    backfills.list.erase(oldest);
  }
}

}  // namespace

Backfills take_in(const BackfillNews& news, const Checkpoint& checkpoint, const Config& config,
                  const Identities& identities, std::span<const binlog::TableName> tables, bool fold_case) {
  Backfills backfills = checkpoint.backfills;
  for (Backfill& backfill : backfills.list) backfill.state = state_of(backfill, checkpoint);
  forget_oldest(backfills);
  for (const Request& request : news.requests) {
    if (is_news(request, addressee_of(checkpoint), backfills)) take_request(request, backfills);
  }
  for (Backfill& backfill : backfills.list) {
    if (backfill.state != State::running) continue;
    std::vector<const RuleConfig*> rules;
    for (size_t rule = 0; rule < config.rules.size(); ++rule) {
      if (identities.key(rule) == backfill.rule) rules.push_back(&config.rules[rule]);
    }
    const auto failure = std::ranges::find(news.failures, backfill.id, &BackfillFailed::id);
    std::string reason = failure != news.failures.end() ? failure->why.what()
                                                        : obstacle_to(backfill, checkpoint, rules, tables, fold_case);
    if (!reason.empty()) fail(backfill, std::move(reason));
  }
  return backfills;
}

}  // namespace connector

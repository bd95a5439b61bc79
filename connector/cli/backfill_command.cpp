#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/deadline.h"
#include "base/secret.h"
#include "base/words.h"
#include "binlog/client/source.h"
#include "binlog/scan/table_scan.h"
#include "binlog/schema/information_schema.h"
#include "connector/backfill/request.h"
#include "connector/backfill/where.h"
#include "connector/cli/commands.h"
#include "connector/cli/log.h"
#include "connector/cli/stored_state.h"
#include "connector/config/trigger_parser.h"
#include "connector/state/codec.h"
#include "connector/state/identities.h"
#include "connector/state/summary.h"

namespace connector {
namespace {

using State = Backfill::State;

constexpr size_t kIdDigits = 12;
constexpr std::chrono::milliseconds kLookInterval{500};

Checkpoint peek_checkpoint(const Config& config, const std::stop_token& stop) {
  if (const auto stored = peek_state(config.sink, stop)) return decode_state(*stored).checkpoint;
  throw base::Fault(
      fmt::format("no offset is stored for the name {}, so there is nowhere to leave a request", config.name),
      "start `aftercommit run` first; with stdout:, it needs a `state_dir`");
}

// The rule that --rule names, or else every [[changes]], as indexes into Config::rules.
std::vector<size_t> rules_meant(const Config& config, const std::optional<std::string>& label) {
  if (!label) {
    std::vector<size_t> rules;
    for (size_t rule = 0; rule < config.rules.size(); ++rule) {
      if (config.rules[rule].is_changes()) rules.push_back(rule);
    }
    return rules;
  }
  const size_t named = find_rule(config, *label);
  if (can_scan(config.rules[named].trigger)) return {named};
  throw base::ConfigError(fmt::format("--rule: {} needs a change to go by, and a scan has only rows", *label),
                          "send its messages from the log, with `aftercommit replay`");
}

// A request for one [[changes]] is a request for all, as the checkpoint does not tell them apart.
void refuse_tables_of_other_changes(const Config& config, size_t named, std::span<const binlog::TableName> tables,
                                    bool fold_case) {
  if (!config.rules[named].is_changes()) return;
  const std::vector<size_t> all = rules_meant(config, std::nullopt);
  for (const binlog::TableName& table : tables) {
    const auto sends = [&](size_t rule) { return config.rules[rule].tables.matches(table, fold_case); };
    if (sends(named) || std::ranges::none_of(all, sends)) continue;
    throw base::ConfigError(fmt::format("--table: it also matches {}, which another [[changes]] sends", table.text()),
                            "narrow --table, or leave out --rule to send both");
  }
}

// Holds the request against the tables as they are now, so that a mistake shows here and not in the connector's log.
Backfill plan(const Config& config, const Arguments& arguments, const Checkpoint& checkpoint,
              const std::stop_token& stop) {
  const binlog::TablePattern pattern = parse_table_argument(arguments.table);
  const std::vector<size_t> rules = rules_meant(config, arguments.rule);
  binlog::Source source(config.source.endpoint, stop);
  const bool fold_case = source.settings().fold_case();
  const auto rule_for = [&](const binlog::TableName& table) {
    return std::ranges::find_if(rules,
                                [&](size_t rule) { return config.rules[rule].tables.matches(table, fold_case); });
  };
  std::vector<binlog::TableName> tables = list_tables(source.session());
  std::erase_if(tables, [&](const auto& table) { return !pattern.matches(table, fold_case); });
  if (arguments.rule) refuse_tables_of_other_changes(config, rules.front(), tables, fold_case);
  std::erase_if(tables, [&](const auto& table) { return rule_for(table) == rules.end(); });
  if (tables.empty()) {
    throw base::ConfigError(
        fmt::format("--table: {} sends no table {}", arguments.rule.value_or("[[changes]]"), pattern.text()),
        fmt::format("check the name; an event must be named with --rule, and this config has {}",
                    base::listed(rule_labels(config), "and")));
  }
  const Naming naming{&config, std::make_shared<const Aliases>(checkpoint.tables.aliases), fold_case};
  const std::string where(base::trim(arguments.where));
  for (const binlog::TablePtr& table : read_tables(source.session(), tables)) {
    if (table->key.empty()) throw binlog::keyless_fault(table->name);
    check_where(where, {naming, config.rules[*rule_for(table->name)], *table}, source.dialect());
  }
  return {.id = base::new_secret().substr(0, kIdDigits),
          // Whatever this machine's clock says, the request must not pass for a forgotten one.
          .time = std::max<base::Instant>(base::system_scheduler().wall(),
                                          checkpoint.backfills.forgotten_up_to + std::chrono::seconds(1)),
          .rule = Identities(config, checkpoint, fold_case).key(rules.front()),
          .tables = pattern,
          .where = where};
}

// Finds a backfill in the checkpoint, or else among the requests that are still in the mailbox.
Backfill find_backfill(const std::string& id, const Config& config, sinks::Mailbox& mailbox,
                       const std::stop_token& stop) {
  // In this order, since a request leaves the mailbox only after it has reached the checkpoint.
  const std::vector<std::string> notes = mailbox.read(base::Deadline(stop).token());
  const Checkpoint checkpoint = peek_checkpoint(config, stop);
  std::vector<Backfill> all = checkpoint.backfills.list;
  for (Backfill& backfill : all) backfill.state = state_of(backfill, checkpoint);
  for (const Request& request : news_among(notes, addressee_of(checkpoint), checkpoint.backfills))
    all.push_back(request.backfill);
  const auto found = std::ranges::find(all, id, &Backfill::id);
  if (found != all.end()) return *found;
  throw base::ConfigError(fmt::format("--id: there is no backfill {}", id), "`aftercommit status` lists them");
}

// Empty until a stream has taken the request up.
std::optional<Backfill> look_up(const std::string& id, const Config& config, const std::stop_token& stop) try {
  const Checkpoint checkpoint = peek_checkpoint(config, stop);
  const auto found = std::ranges::find(checkpoint.backfills.list, id, &Backfill::id);
  if (found == checkpoint.backfills.list.end()) return std::nullopt;
  Backfill backfill = *found;
  backfill.state = state_of(backfill, checkpoint);
  return backfill;
} catch (const base::Outage& outage) {
  if (!stop.stop_requested()) spdlog::warn("waiting for {}", outage.what());
  return std::nullopt;
}

void wait_for_end(const std::string& id, bool is_cancelled, const Config& config, const std::stop_token& stop) {
  std::optional<Backfill> backfill;
  while (!(backfill = look_up(id, config, stop)) || backfill->state == State::running) {
    if (base::system_scheduler().pause(stop, kLookInterval)) continue;
    throw base::Fault("a signal has stopped the wait, and not the backfill",
                      fmt::format("wait again with --id {} --wait", id));
  }
  if (backfill->state == State::done) return say(fmt::format("backfill {} is done", id));
  if (backfill->state == State::cancelled && is_cancelled) return say(fmt::format("backfill {} has stopped", id));
  throw base::Fault(backfill->state == State::failed ? fmt::format("backfill {} has failed: {}", id, backfill->reason)
                                                     : fmt::format("backfill {} was cancelled", id),
                    "ask for another once the cause is gone");
}

}  // namespace

void backfill(const Arguments& arguments, const base::Shutdown& shutdown) {
  if (arguments.id.empty() ? arguments.table.empty() : !arguments.wait && !arguments.cancel)
    throw base::ConfigError("backfill needs --table, or --id with --wait or --cancel",
                            "see `aftercommit backfill --help`");
  const std::stop_token& stop = shutdown.wind_down;
  const Config config = load_config(arguments.config);
  const Checkpoint checkpoint = peek_checkpoint(config, stop);
  const auto mailbox = config.sink.driver->make_mailbox(config.sink);
  const bool is_new = arguments.id.empty();
  const Request request{
      is_new ? plan(config, arguments, checkpoint, stop) : find_backfill(arguments.id, config, *mailbox, stop),
      arguments.cancel, addressee_of(checkpoint)};
  const std::string& id = request.backfill.id;
  if (arguments.cancel && request.backfill.state != State::running)
    return say(fmt::format("backfill {} has already ended", id));
  if (is_new || arguments.cancel) {
    mailbox->post(request.encode(), base::Deadline(stop).token());
    say(fmt::format("backfill {} is {}", id, is_new ? "requested" : "cancelled"));
  }
  if (arguments.wait) wait_for_end(id, arguments.cancel, config, stop);
}

}  // namespace connector

#include "connector/rules/dead_letter.h"

#include "connector/format/columns.h"
#include "connector/format/value_json.h"
#include "connector/rules/message_id.h"
#include "connector/rules/recovery.h"

namespace connector {

void write_dead_letter(const Config& config, const Outcome& outcome, const binlog::Row& row, RenderContext& context) {
  const RuleConfig& rule = *outcome.rule->config;
  const binlog::TableDef& table = row.table();
  std::string key;
  append_key_object(key, row, outcome.rule->hidden_key);
  std::string whole_key;
  append_key_object(whole_key, row);
  std::string body = "{";
  const auto add = [&](std::string_view name, std::string_view text) {
    append_json(body, binlog::Text{name});
    append_json(body += ':', binlog::Text{text});
    body += ',';
  };
  add("table", table.name.text());
  add("rule", rule.origin);
  add("reason", outcome.why->what());
  std::vector<sinks::Header> headers{{"type", "DeadLetter"}};
  for (const sinks::Header& header : context.event_headers()) {
    headers.push_back(header);
    if (header.name == "position") add(header.name, header.value);
  }
  body.append(R"("key":)").append(key).append(1, ',');
  const Recovery recovery = recovery_of(config, outcome, row, context);
  if (!recovery.replay.empty()) add("replay", recovery.replay);
  if (!recovery.backfill.empty()) add("backfill", recovery.backfill);
  body.back() = '}';

  const IdSalts& salts = outcome.rule->salts;
  const base::Hash by_rule = salted(hash_names({table.name.database, table.name.table, rule.identity}), salts.twin);
  const MessageId id =
      has_transaction(outcome.cause)
          ? MessageId(by_rule, context.transaction_hash(), outcome.ordinal, IdPart::dead_letter)
          : MessageId(salted(by_rule, salts.name), hash_row(whole_key, salts.secret), 0, IdPart::dead_letter);
  const std::string topic = config.topic_prefix + config.dead_letter;
  context.add({id.text(),
               topic,
               RuleConfig::kDefaultExchange,
               {sinks::Content::json, key},
               {sinks::Content::json, body},
               headers});
}

}  // namespace connector

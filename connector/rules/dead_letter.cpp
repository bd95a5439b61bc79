#include "connector/rules/dead_letter.h"

#include "connector/expression/columns.h"
#include "connector/format/value_json.h"
#include "connector/rules/message_id.h"

namespace connector {

void write_dead_letter(const Config& config, const RuleConfig& rule, const binlog::Row& row, uint64_t ordinal,
                       std::string_view reason, RenderContext& writer) {
  const binlog::TableDef& table = row.table();
  std::string key;
  append_key_object(key, row);
  std::string body = "{";
  const auto add = [&](std::string_view name, std::string_view text) {
    append_json(body, binlog::Text{name});
    append_json(body += ':', binlog::Text{text});
    body += ',';
  };
  add("table", table.name.text());
  add("rule", rule.origin);
  add("reason", reason);
  std::vector<sinks::Header> headers{{"type", "DeadLetter"}};
  bool from_log = false;
  for (const sinks::Header& header : writer.event_headers()) {
    headers.push_back(header);
    from_log |= header.name == "position";
    if (header.name == "position") add(header.name, header.value);
  }
  body.append(R"("key":)").append(key).append(1, '}');

  const MessageId id(hash_names({table.name.database, table.name.table, rule.identity}),
                     from_log ? writer.transaction_hash() : base::hash_bytes(key), ordinal, IdPart::dead_letter);
  const std::string topic = config.topic_prefix + config.dead_letter;
  writer.add({id.text(),
              topic,
              RuleConfig::kDefaultExchange,
              {sinks::Content::json, key},
              {sinks::Content::json, body},
              headers});
}

}  // namespace connector

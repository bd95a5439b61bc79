#include "connector/rules/change_topic.h"

#include "sinks/topic_name.h"

namespace connector {

ChangeTopic change_topic(const Config& config, const RuleConfig& rule, const binlog::TableName& table) {
  ChangeTopic topic{config.topic_prefix + rule.topic.literals.front(), rule.topic.literals.front()};
  for (size_t i = 0; i < rule.topic.columns.size(); ++i) {
    const std::string& fact = rule.topic.columns[i].name;
    const std::string& value = fact == "@name" ? config.name : fact == "@database" ? table.database : table.table;
    // Debezium puts _ for each character that Kafka does not allow. MySQL's names have none that Java counts as two.
    for (const char c : value) {
      if ((c & 0xC0) != 0x80) topic.name += sinks::is_topic_character(c) ? c : '_';
    }
    topic.name += rule.topic.literals[i + 1];
    topic.intent.append(1, '\0').append(value).append(1, '\0').append(rule.topic.literals[i + 1]);
  }
  return topic;
}

}  // namespace connector

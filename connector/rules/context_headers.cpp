#include "connector/rules/context_headers.h"

#include "base/secret.h"
#include "connector/rules/message_id.h"

namespace connector {

std::vector<std::pair<std::string, std::string>> context_headers(const Config& config, const RuleConfig& rule) {
  if (!rule.encoding.context_headers) return {};
  static const MessageId kRun(base::hash_bytes(base::new_secret()), {}, 0, IdPart::message);
  return {{"__debezium.context.connectorLogicalName", config.name},
          {"__debezium.context.taskId", "0"},
          {"__debezium.context.connectorName", "mysql"},
          {"__debezium.context.runId", std::string(kRun.text())}};
}

}  // namespace connector

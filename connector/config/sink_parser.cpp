#include "connector/config/sink_parser.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/words.h"
#include "connector/config/names.h"
#include "connector/config/variables.h"

namespace connector {
namespace {

void parse_client_options(const Setting& table, sinks::Options& sink) {
  if (const Setting* options = table.find("options")) {
    for (const Setting& option : options->flattened()) {
      const std::string value = option.scalar();
      if (const auto why = sinks::refuse_client_option(option.key, value)) {
        option.fail(fmt::format("is refused: {}", *why), "correct or remove it");
      }
      sink.client[option.key] = value;
    }
  }
  const Setting* token = table.find("token");
  if (token == nullptr) return;
  sink.token = base::trim(token->text());
  if (sink.token.empty()) token->fail("is empty", "have the program that renews the token write it first");
  if (!base::lower_case(sink.client["security.protocol"]).starts_with("sasl"))
    token->fail("needs SASL", R"(add options.security.protocol = "sasl_ssl")");
  if (!sink.client.contains("sasl.mechanisms")) sink.client.try_emplace("sasl.mechanism", "OAUTHBEARER");
}

// Only credentials and client options are read again; the broker's address stays as it was at the start.
void renew_logins(const Setting& table, sinks::Options& sink) {
  sinks::Options fresh;
  const Setting& url = *table.find("url");
  sinks::parse_url(url.url(), url.subject(), fresh);
  parse_client_options(table, fresh);
  sink.amqp.user = std::move(fresh.amqp.user);
  sink.amqp.password = std::move(fresh.amqp.password);
  sink.client = std::move(fresh.client);
  sink.token = std::move(fresh.token);
}

sinks::NewTopics parse_new_topics(const Setting& table) {
  sinks::NewTopics topics;
  for (const Setting& entry : table.flattened()) {
    if (entry.key != "partitions" && entry.key != "replicas") {
      topics.settings[entry.key] = entry.scalar();
      continue;
    }
    const uint64_t most = entry.key == "replicas" ? 1'000 : 100'000;  // librdkafka's limits
    if (entry.positive_number() > most) entry.fail("is too large", fmt::format("write at most {}", most));
    (entry.key == "replicas" ? topics.replicas : topics.partitions) = static_cast<int>(entry.positive_number());
  }
  return topics;
}

std::function<base::HttpAddress()> parse_registry(const Setting& url) {
  base::HttpAddress::parse(url.url(), url.subject());
  return [url] {
    base::HttpAddress address;
    read_again([&] { address = base::HttpAddress::parse(url.url(), url.subject()); });
    return address;
  };
}

}  // namespace

void parse_sink(const Setting& table, Config& config) {
  table.allow_only({"url", "delivery", "options", "token", "topic_prefix", "dead_letter", "unroutable_after",
                    "registry", "new_topics"});
  const Setting& url = table.require("url", R"("kafka://broker:9092")");
  sinks::parse_url(url.url(), url.subject(), config.sink);
  if (const Setting* delivery = table.find("delivery")) {
    config.sink.exactly_once =
        base::choose(delivery->text(), {"exactly-once", "at-least-once"}, delivery->subject()) == 0;
  }
  parse_client_options(table, config.sink);
  if (const Setting* prefix = table.find("topic_prefix")) {
    config.topic_prefix = prefix->text();
    require_topic_characters(config.topic_prefix, *prefix);
  }
  if (const Setting* dead_letter = table.find("dead_letter")) {
    config.dead_letter = dead_letter->text();
    require_topic_characters(config.dead_letter, *dead_letter);
  }
  if (const Setting* wait = table.find("unroutable_after")) {
    config.sink.unroutable_after = wait->duration();
    if (config.dead_letter.empty()) wait->fail("has nowhere to send a message", R"(add dead_letter = "dead")");
  }
  if (const Setting* topics = table.find("new_topics")) config.sink.new_topics = parse_new_topics(*topics);
  if (const Setting* registry = table.find("registry")) config.registry = parse_registry(*registry);

  std::string written;
  for (const char* key : {"url", "delivery", "options", "token", "unroutable_after", "new_topics"}) {
    if (const Setting* setting = table.find(key)) setting->append_written(written);
  }
  config.sink_digest = base::hash_bytes(written).low;
  if (reads_file(written))
    config.sink.renew = [table](sinks::Options& sink) { read_again([&] { renew_logins(table, sink); }); };
}

}  // namespace connector

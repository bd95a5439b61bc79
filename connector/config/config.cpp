#include "connector/config/config.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/url.h"
#include "base/words.h"
#include "connector/config/addresses.h"
#include "connector/config/names.h"
#include "connector/config/rule_parser.h"
#include "connector/config/setting.h"
#include "connector/config/sink_parser.h"
#include "connector/config/times.h"

namespace connector {
namespace {

// Leaves room for what the names of topics and files add to the config's name.
constexpr size_t kLongestName = 200;

std::string parse_name(const Setting& setting) {
  std::string name = setting.text();
  require_topic_characters(name, setting);
  if (name.empty() || name.size() > kLongestName || name.starts_with('.')) {
    setting.fail("cannot name a topic and a file",
                 fmt::format("use 1 to {} characters, not a dot first", kLongestName));
  }
  return name;
}

Setting password_of(const Setting& source) {
  const Setting* secret = source.find("password");
  if (secret == nullptr) return {.kind = Setting::Kind::text};
  secret->text();  // throws for another kind
  return *secret;
}

SourceConfig parse_source(const Setting& table) {
  table.allow_only({"url", "password", "start", "readers", "writer", "time_zone", "gate", "gate_timeout"});
  const auto endpoint = [password = password_of(table)](const Setting& url) { return parse_endpoint(url, password); };

  SourceConfig source{endpoint(table.require("url", R"("mysql://user@host:3306")"))};
  if (const Setting* start = table.find("start")) source.start = parse_point(start->scalar(), start->subject());
  if (const Setting* readers = table.find("readers")) {
    for (const Setting& reader : readers->items()) source.readers.push_back(endpoint(reader));
  }
  if (const Setting* gate = table.find("gate")) source.gate = gate->flag();
  if (const Setting* timeout = table.find("gate_timeout")) source.gate_timeout = timeout->duration();
  if (const Setting* writer = table.find("writer")) source.writer = endpoint(*writer);
  if (const Setting* zone = table.find("time_zone")) {
    source.time_zone = base::trim(zone->text());
    if (!load_time_zone(source.time_zone)) {
      zone->fail("is not a time zone that this machine knows",
                 R"(write it as the tz database does, letter case included ("Asia/Shanghai"), or as "+08:00")");
    }
  }
  return source;
}

HttpConfig parse_http(const Setting& table) {
  table.allow_only({"listen"});
  const Setting& listen = table.require("listen", R"("127.0.0.1:9480")");
  const std::string text(base::trim(listen.scalar()));
  const base::Url url = base::Url::parse(text.find("://") == std::string::npos ? "http://" + text : text,
                                         listen.subject(), "127.0.0.1:9480");
  if (!url.port || url.scheme != "http")
    listen.fail("is not HOST:PORT", R"(write "127.0.0.1:9480", or "0.0.0.0:9480" for all)");
  return {url.host, *url.port, listen.origin};
}

// Rules are ordered by kind, as the kinds first appear in the file, and then by line.
void parse_rules(const Setting& top, Config& config) {
  const RuleContext context{*config.sink.driver, password_of(*top.find("source"))};
  for (const Setting& entry : top.entries()) {
    for (const Setting& rule : entry.items()) {
      if (entry.key == "event") config.rules.push_back(parse_event(rule, RuleConfig::Kind::event, context));
      if (entry.key == "outbox") config.rules.push_back(parse_event(rule, RuleConfig::Kind::outbox, context));
      if (entry.key == "changes") config.rules.push_back(parse_changes(rule, context));
    }
  }
  std::map<std::string, std::string> origins;  // by name
  for (const RuleConfig& rule : config.rules) {
    if (rule.name.empty() || origins.emplace(rule.name, rule.origin).second) continue;
    throw base::ConfigError(
        fmt::format("{}: the rule at {} already has the name {}", rule.origin, origins[rule.name], rule.name),
        "give each rule a name of its own");
  }
  for (const RuleConfig& rule : config.rules) {
    if (config.registry || !rule.encoding.uses(Encoding::avro)) continue;
    throw base::ConfigError(fmt::format("{}: Avro needs a schema registry", rule.origin),
                            R"(add registry = "https://user:${REGISTRY_PASSWORD}@registry:8081" to [sink])");
  }
  if (config.rules.empty()) top.fail("has no rule", "add an [[event]], an [[outbox]] or a [[changes]]");
}

Config parse_config(const Setting& top) {
  top.allow_only({"name", "state_dir", "source", "sink", "http", "event", "outbox", "changes"});
  Config config{parse_name(top.require("name", R"("orders" as the first line)"))};
  if (const Setting* directory = top.find("state_dir")) config.state_dir = directory->text();
  config.source = parse_source(top.require("source", R"({ url = "mysql://user@host:3306" })"));
  config.sink.name = config.name;
  config.sink.state_dir = config.state_dir;
  parse_sink(top.require("sink", R"({ url = "kafka://broker:9092" })"), config);
  if (const Setting* http = top.find("http")) config.http = parse_http(*http);
  parse_rules(top, config);
  return config;
}

}  // namespace

Config load_config(const std::filesystem::path& file) {
  Config config = parse_config(Setting::load(file));
  config.file = std::filesystem::absolute(file);
  return config;
}

binlog::TablePattern parse_table_argument(const std::string& text, const std::string& database) {
  const std::vector<std::string> parts = split_name(text);
  if (parts.size() == 1 && !parts[0].empty() && !database.empty()) return {database, parts[0]};
  return parse_table(text, "--table");
}

Config tail_config(std::string_view url, const std::vector<std::string>& tables, std::string_view format) {
  const char* password = std::getenv("MYSQL_PWD");
  if (password == nullptr) password = std::getenv("MYSQL_PASSWORD");
  const MysqlAddress address = parse_mysql_url(url, password != nullptr ? password : "", "the URL argument");
  RuleConfig rule = changes_rule(format, "--format");
  rule.origin = "--table";
  for (const std::string& table : tables) rule.tables.include.push_back(parse_table_argument(table, address.database));
  if (tables.empty()) rule.tables.include.push_back({address.database.empty() ? "*" : address.database, "*"});

  Config config{.name = "aftercommit", .source = {.endpoint = address.endpoint, .gate = false}, .rules = {rule}};
  config.sink.name = config.name;
  return config;
}

}  // namespace connector

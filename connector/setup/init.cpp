#include "connector/setup/init.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "base/printable.h"
#include "base/url.h"
#include "binlog/schema/information_schema.h"
#include "binlog/stream/preflight.h"
#include "connector/config/config.h"
#include "connector/setup/recognise.h"
#include "connector/setup/table_list.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

std::string head(std::string name, std::string_view source_url, bool has_password, std::string_view sink_url) {
  sinks::Options sink;
  sinks::parse_url(sink_url, "--sink", sink);
  std::ranges::replace_if(name, [](char c) { return c == '.' || !sinks::is_topic_character(c); }, '_');
  std::string text = fmt::format(
      "# Try it with `aftercommit check FILE`, then `aftercommit run FILE --dry-run`.\n"
      "name = {}  # names the stored offset\n\n[source]\nurl = {}\n",
      toml_string(name), toml_string(base::replace_password(source_url, "")));
  if (has_password) text += "password = \"${MYSQL_PASSWORD}\"\n";
  text += "# readers = [\"mysql://user@replica:3306\"]  # other servers that consumers read\n\n[sink]\n";
  if (!sink.driver->advice_for_exactly_once.empty())
    text += fmt::format("# {}.\n", sink.driver->advice_for_exactly_once);
  if (sink.address.empty()) text += "# Or kafka://broker:9092, amqp://user:${AMQP_PASSWORD}@host/vhost, file:PATH\n";
  const std::string_view variable = sink.driver->password_variable;
  if (variable.empty()) return text + fmt::format("url = {}\n", toml_string(sink_url));
  return text + fmt::format("url = \"{}\"\n", base::replace_password(sink_url, fmt::format("${{{}}}", variable)));
}

}  // namespace

std::string propose_config(std::string_view source_url, std::string_view sink_url, const std::stop_token& stop) {
  const Config all = tail_config(source_url, {}, "json");
  binlog::Source source(all.source.endpoint, stop);
  require_supported(source);
  std::vector<binlog::TableName> names = list_tables(source.session());
  std::erase_if(names,
                [&](const auto& name) { return !all.rules[0].tables.matches(name, source.settings().fold_case()); });
  if (names.empty()) {
    const std::string& database = all.rules[0].tables.include[0].database;
    throw base::Fault(
        fmt::format("this account sees no tables on {}", source.endpoint().label()),
        fmt::format("GRANT SELECT ON {}.* TO {};", database == "*" ? database : binlog::quote_name(database),
                    binlog::quote_account(source.endpoint().user)));
  }

  const std::vector<Proposal> proposals =
      propose_rules(read_tables(source.session(), names), read_foreign_keys(source.session(), names));
  std::string text = head(proposals.empty() ? names[0].database : proposals[0].tables[0].database, source_url,
                          !source.endpoint().password.empty(), sink_url);
  std::vector<binlog::TableName> used;
  for (const Proposal& proposal : proposals) {
    text += '\n' + proposal.toml;
    used.insert(used.end(), proposal.tables.begin(), proposal.tables.end());
  }
  if (proposals.empty()) {
    used = {names[0]};
    text += fmt::format(
        "\n# No order, outbox, task or message table was recognised, so this sends every change of one table.\n"
        "[[changes]]\ntables = [{}]\nsnapshot = false  # true also sends the rows that are there now\n",
        toml_table_name(names[0]));
  }
  const std::set<binlog::TableName> taken(used.begin(), used.end());
  std::erase_if(names, [&](const auto& name) { return taken.contains(name); });
  if (!names.empty()) text += fmt::format("\n# Left out: {}.\n", base::printable(name_tables(names)));
  for (const base::Fault& problem : source_problems(source, used)) {
    spdlog::warn("{}; fix: {}", problem.what(), problem.fix());
  }
  return text;
}

}  // namespace connector

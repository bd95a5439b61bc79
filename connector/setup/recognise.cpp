#include "connector/setup/recognise.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/words.h"
#include "binlog/client/session.h"
#include "connector/binding/fields.h"
#include "sinks/topic_name.h"

namespace connector {
namespace {

using binlog::ColumnType;
using binlog::TableDef;

// Lists of usual names, with spaces between, the likeliest first.
constexpr std::string_view kPayloads = "payload body content message_body msg_body message msg event_data data";
constexpr std::string_view kTypes = "type event_type biz_type task_type message_type msg_type event_name";
constexpr std::string_view kKeys = "aggregate_id aggregateid biz_key biz_id business_key message_key order_id";
constexpr std::string_view kStatuses = "status state";
constexpr std::string_view kTimes = "created_at create_time gmt_create";
constexpr std::string_view kOrderFields =
    "order_no order_sn user_id customer_id member_id status total amount total_amount pay_amount currency created_at "
    "create_time";

// The first of those columns that the table has, as the list spells it; empty if none.
std::string_view first_of(const TableDef& table, std::string_view names) {
  for (const std::string_view name : base::split(names, ' ')) {
    if (table.find(name)) return name;
  }
  return {};
}

// One that every row has, as a template needs.
std::string_view first_filled(const TableDef& table, std::string_view names) {
  const std::string_view name = first_of(table, names);
  return name.empty() || table.columns[*table.find(name)].nullable ? std::string_view() : name;
}

// order_07 is a shard of order.
std::string unsharded(const std::string& table) {
  const size_t end = table.find_last_not_of("0123456789");
  return end != std::string::npos && end + 1 < table.size() && table[end] == '_' ? table.substr(0, end) : table;
}

class Recogniser {
 public:
  Recogniser(const TableDef& table, std::string pattern)
      : table_(table), pattern_(std::move(pattern)), name_(base::lower_case(unsharded(table.name.table))) {}

  std::string rule() const {
    const bool has_payload = !first_of(table_, kPayloads).empty();
    if (std::ranges::all_of(base::split("aggregatetype aggregateid type payload", ' '),
                            [&](auto c) { return table_.find(c).has_value(); })) {
      return opening("An outbox in Debezium's layout: each payload goes to outbox.event.{aggregatetype}.", "outbox");
    }
    if (table_.key.empty()) return "";
    if (has_payload &&
        (has_word("outbox") || (has_word("message messages msg event events") && !first_of(table_, kStatuses).empty() &&
                                (has_word("local mq") || !first_of(table_, kKeys).empty())))) {
      return messages();
    }
    if (has_word("task tasks job jobs") && !first_of(table_, kStatuses).empty() && !first_of(table_, kKeys).empty())
      return tasks();
    const std::string ending = '_' + name_;
    const auto ends_so = [&](std::string_view word) { return ending.ends_with(word); };
    return std::ranges::any_of(base::split("_order _orders _order_info _order_main _order_master", ' '), ends_so)
               ? orders()
               : "";
  }

 private:
  bool has_word(std::string_view words) const {
    const auto own = base::split(name_, '_');
    return std::ranges::find_first_of(own, base::split(words, ' ')) != own.end();
  }

  std::string opening(std::string_view comment, std::string_view kind) const {
    return fmt::format("# {}\n[[{}]]\ntable = {}\n", comment, kind, pattern_);
  }

  std::string topic(std::string_view ending) const {
    std::string topic = fmt::format("{}.{}", table_.name.database, ending);
    std::ranges::replace_if(topic, [](char c) { return !sinks::is_topic_character(c); }, '_');
    return fmt::format("topic = \"{}\"\n", topic);
  }

  std::string address(std::string_view fixed_type) const {
    const std::string_view type = first_filled(table_, kTypes);
    const std::string_view key = first_of(table_, kKeys);
    return fmt::format("type = \"{}\"\n{}{}", type.empty() ? std::string(fixed_type) : fmt::format("{{{}}}", type),
                       topic(name_), key.empty() ? "" : fmt::format("key = \"{{{}}}\"\n", key));
  }

  std::string fields(std::string_view id_name, std::string_view names) const {
    std::vector<std::string> members;
    std::vector<size_t> columns = table_.key;
    for (const std::string_view name : base::split(names, ' ')) {
      const auto column = table_.find(name);
      if (column && std::ranges::count(columns, *column) == 0) columns.push_back(*column);
    }
    for (const size_t column : columns) {
      const std::string& name = table_.columns[column].name;
      const bool is_id = base::lower_case(name) == "id" && !table_.find(fmt::format("{}_id", id_name));
      const std::string member = is_id ? fmt::format("{}Id", id_name) : camel_case(name);
      const bool is_plain = std::ranges::all_of(name, [](char c) { return c != '.' && sinks::is_topic_character(c); });
      members.push_back(is_plain ? fmt::format("{} = \"{}\"", member, name)
                                 : fmt::format("{} = {}", toml_string(member), toml_string(binlog::quote_name(name))));
    }
    return fmt::format("fields = {{ {} }}\n", fmt::join(members, ", "));
  }

  // A guess at the table's two first states, for the user to confirm.
  std::string marking() const {
    const std::string_view status = first_of(table_, kStatuses);
    if (status.empty()) return "# mark_sent = \"delete\"  # needs the DELETE privilege\n";
    const bool numeric = table_.columns[*table_.find(status)].type == ColumnType::integer;
    std::string text = fmt::format(
        "# To mark and resend, check these values and grant UPDATE:\n"
        "# mark_sent = {{ from = {{ {0} = {1} }}, set = {{ {0} = {2} }} }}\n",
        status, numeric ? "0" : "\"PENDING\"", numeric ? "1" : "\"SENT\"");
    if (const std::string_view time = first_of(table_, kTimes); !time.empty()) {
      text += fmt::format("# resend = {{ where = \"{} = {} AND {} < NOW() - INTERVAL 5 MINUTE\" }}\n", status,
                          numeric ? "0" : "'PENDING'", time);
    }
    return text;
  }

  std::string messages() const {
    return opening("A table of messages: each row's body is sent as it is.", "outbox") + address("Message") +
           fmt::format("payload = \"{}\"\n", first_of(table_, kPayloads)) + marking();
  }
  std::string tasks() const {
    return opening("A table of tasks: each new one becomes a message.", "event") + address("TaskCreated") +
           fields("task", fmt::format("{} {}", kTypes, kKeys)) + marking();
  }
  std::string orders() const {
    return opening("A table of orders: each committed one becomes OrderCreated.", "event") +
           "type = \"OrderCreated\"\n" + topic("order.created") + fields("order", kOrderFields);
  }

  const TableDef& table_;
  std::string pattern_;
  std::string name_;
};

}  // namespace

std::vector<Proposal> propose_rules(std::span<const binlog::TablePtr> tables) {
  std::map<binlog::TableName, std::vector<const TableDef*>> families;
  for (const binlog::TablePtr& table : tables)
    families[{table->name.database, unsharded(table->name.table)}].push_back(table.get());

  std::vector<Proposal> proposals;
  for (const auto& [family, shards] : families) {
    std::vector<std::string> names;
    for (const TableDef* shard : shards) {
      const bool is_numbered = shards.size() > 1 && shard->name != family;
      const std::string name =
          toml_table_name({family.database, is_numbered ? family.table + "_#" : shard->name.table});
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    const std::string pattern = names.size() == 1 ? names[0] : fmt::format("[{}]", fmt::join(names, ", "));
    if (std::string toml = Recogniser(*shards[0], pattern).rule(); !toml.empty())
      proposals.push_back({shards[0]->name, std::move(toml)});
  }
  return proposals;
}

std::string toml_string(std::string_view text) {
  std::string quoted;
  base::append_json_string(quoted, text);  // TOML has the same escapes
  for (size_t at = quoted.find("${"); at != std::string::npos; at = quoted.find("${", at + 3)) quoted.insert(at, "$");
  return quoted;
}

std::string toml_table_name(const binlog::TableName& name) {
  const auto part = [](const std::string& text) {
    return text.find_first_of(".` ") == std::string::npos ? text : binlog::quote_name(text);
  };
  return toml_string(part(name.database) + '.' + part(name.table));
}

}  // namespace connector

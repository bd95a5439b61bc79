#include "connector/setup/recognise.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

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
constexpr std::string_view kTopics = "topic topic_name destination routing_key";
constexpr std::string_view kItemTables = "item items line lines detail details sku skus product products goods";
constexpr std::string_view kItemFields =
    "sku sku_id product_id item_id goods_id quantity qty count num price unit_price amount";
constexpr std::string_view kStatuses = "status state";
constexpr std::string_view kTimes = "created_at create_time gmt_create";
constexpr std::string_view kOrderFields =
    "order_no order_sn user_id customer_id member_id status total amount total_amount pay_amount currency created_at "
    "create_time";

// The first of `names` that is a column of the table, as the list spells it; empty if none is.
std::string_view first_of(const TableDef& table, std::string_view names) {
  for (const std::string_view name : base::split(names, ' ')) {
    if (table.find(name)) return name;
  }
  return {};
}

// As `first_of`, but empty if that column can be NULL, which a template cannot take.
std::string_view first_filled(const TableDef& table, std::string_view names) {
  const std::string_view name = first_of(table, names);
  return name.empty() || table.columns[*table.find(name)].nullable ? std::string_view() : name;
}

// order_07 is a shard of order.
std::string unsharded(const std::string& table) {
  const size_t end = table.find_last_not_of("0123456789");
  return end != std::string::npos && end + 1 < table.size() && table[end] == '_' ? table.substr(0, end) : table;
}

bool has_word(const binlog::TableName& table, std::string_view words) {
  const std::string name = base::lower_case(table.table);
  const auto own = base::split(name, '_');
  return std::ranges::find_first_of(own, base::split(words, ' ')) != own.end();
}

bool is_uuid(const binlog::Column& column) {
  return column.type == ColumnType::fixed_string && column.size == 16 && column.charset.is_binary();
}

bool is_plain(std::string_view name) {
  return std::ranges::all_of(name, [](char c) { return c != '.' && sinks::is_topic_character(c); });
}

// How a field or a template names the column.
std::string value_of(const binlog::Column& column) {
  return (is_plain(column.name) ? column.name : binlog::quote_name(column.name)) + (is_uuid(column) ? " | uuid" : "");
}

std::string member(const std::string& name, const std::string& value) {
  return fmt::format("{} = {}", is_plain(name) ? name : toml_string(name), toml_string(value));
}

// The key's columns and those of `names`. A column `id` gets `id_name` before it.
std::string fields_of(const TableDef& table, std::string_view id_name, std::string_view names) {
  std::vector<size_t> columns = table.key;
  for (const std::string_view name : base::split(names, ' ')) {
    const auto column = table.find(name);
    if (column && std::ranges::count(columns, *column) == 0) columns.push_back(*column);
  }
  std::vector<std::string> members;
  for (const size_t index : columns) {
    const binlog::Column& column = table.columns[index];
    const bool is_id = base::lower_case(column.name) == "id" && !table.find(fmt::format("{}_id", id_name));
    members.push_back(member(is_id ? fmt::format("{}Id", id_name) : camel_case(column.name), value_of(column)));
  }
  return fmt::format("fields = {{ {} }}", fmt::join(members, ", "));
}

// A table and its shards.
struct Family {
  binlog::TableName name;
  std::vector<const TableDef*> shards;

  const TableDef& first() const { return *shards.front(); }
  bool is_numbered() const { return shards.size() > 1 && first().name != name; }
  std::string pattern() const {
    std::vector<std::string> names;
    for (const TableDef* shard : shards) {
      const bool has_number = shards.size() > 1 && shard->name != name;
      const std::string text = toml_table_name({name.database, has_number ? name.table + "_#" : shard->name.table});
      if (std::ranges::count(names, text) == 0) names.push_back(text);
    }
    return names.size() == 1 ? names[0] : fmt::format("[{}]", fmt::join(names, ", "));
  }
};

bool is_of_orders(const Family& family) {
  const std::string name = '_' + base::lower_case(family.name.table);
  return std::ranges::any_of(base::split("_order _orders _order_info _order_main _order_master", ' '),
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

// The lines of an order, which a foreign key ties to it.
struct Items {
  const Family* family = nullptr;
  const binlog::ForeignKey* key = nullptr;
};

std::optional<Items> items_of(const Family& orders, std::span<const Family> families,
                              std::span<const binlog::ForeignKey> keys) {
  for (const Family& family : families) {
    const bool pairs_up = family.shards.size() == orders.shards.size() &&
                          (family.shards.size() == 1 || (family.is_numbered() && orders.is_numbered()));
    if (!pairs_up || !has_word(family.name, kItemTables) || family.first().key.empty()) continue;
    for (const binlog::ForeignKey& key : keys) {
      if (key.table == family.first().name && key.parent == orders.first().name) return Items{&family, &key};
    }
  }
  return std::nullopt;
}

class Recogniser {
 public:
  Recogniser(const Family& family, std::optional<Items> items)
      : table_(family.first()),
        pattern_(family.pattern()),
        name_(base::lower_case(family.name.table)),
        is_of_orders_(is_of_orders(family)),
        items_(items) {}

  std::string rule() const {
    const bool has_payload = !first_of(table_, kPayloads).empty();
    if (std::ranges::all_of(base::split("aggregatetype aggregateid type payload", ' '),
                            [&](auto c) { return table_.find(c).has_value(); })) {
      return opening("An outbox in Debezium's layout: each payload goes to outbox.event.{aggregatetype}.", "outbox") +
             own_id();
    }
    if (table_.key.empty()) return "";
    if (has_payload &&
        (has_word("outbox") ||
         (has_word("message messages msg event events") && !first_of(table_, kStatuses).empty() &&
          (has_word("local mq") || !first_of(table_, kKeys).empty() || !first_of(table_, kTopics).empty())))) {
      return messages();
    }
    if (has_word("task tasks job jobs") && !first_of(table_, kStatuses).empty() && !first_of(table_, kKeys).empty())
      return tasks();
    return is_of_orders_ ? orders() : "";
  }

 private:
  bool has_word(std::string_view words) const { return connector::has_word(table_.name, words); }
  const binlog::Column& column(std::string_view name) const { return table_.columns[*table_.find(name)]; }

  // Bytes would be base64 in an id or a key.
  std::string own_id() const { return table_.find("id") && is_uuid(column("id")) ? "id = \"{id | uuid}\"\n" : ""; }
  std::string key(std::string_view name) const {
    if (name.empty() && (table_.key.size() != 1 || !is_uuid(table_.columns[table_.key[0]]))) return "";
    return member("key", '{' + value_of(name.empty() ? table_.columns[table_.key[0]] : column(name)) + '}') + '\n';
  }

  std::string opening(std::string_view comment, std::string_view kind) const {
    return fmt::format("# {}\n[[{}]]\ntable = {}\n", comment, kind, pattern_);
  }

  std::string topic_named(std::string_view ending) const {
    std::string topic = fmt::format("{}.{}", table_.name.database, ending);
    std::ranges::replace_if(topic, [](char c) { return !sinks::is_topic_character(c); }, '_');
    return topic;
  }
  std::string fixed_topic(std::string_view ending) const { return member("topic", topic_named(ending)) + '\n'; }
  std::string topic() const {
    const std::string_view own = first_of(table_, kTopics);
    if (own.empty()) return fixed_topic(name_);
    const bool may_lack = column(own).nullable;
    return member("topic", may_lack ? fmt::format("{{COALESCE({}, '{}')}}", own, topic_named(name_))
                                    : fmt::format("{{{}}}", own)) +
           '\n';
  }

  std::string address(std::string_view fixed_type) const {
    const std::string_view type = first_filled(table_, kTypes);
    return fmt::format("type = \"{}\"\n{}{}", type.empty() ? std::string(fixed_type) : fmt::format("{{{}}}", type),
                       topic(), key(first_of(table_, kKeys)));
  }

  // A guess at the state in which a row waits, and at the next, as SQL.
  std::pair<std::string, std::string> first_states(std::string_view status) const {
    const binlog::Column& state = column(status);
    if (state.type == ColumnType::integer) return {"0", "1"};
    if (state.labels.size() < 2 || !is_plain(state.labels[0] + state.labels[1])) return {"'PENDING'", "'SENT'"};
    return {'\'' + state.labels[0] + '\'', '\'' + state.labels[1] + '\''};
  }

  std::string waiting_rows() const {
    const std::string_view status = first_of(table_, kStatuses);
    if (status.empty()) return "";
    return fmt::format("snapshot = \"{} = {}\"  # also sends the rows that wait now; check this value\n", status,
                       first_states(status).first);
  }

  std::string marking() const {
    const std::string_view status = first_of(table_, kStatuses);
    if (status.empty()) return "# mark_sent = \"delete\"  # needs the DELETE privilege\n";
    const auto [waiting, sent] = first_states(status);
    std::string text = fmt::format(
        "# To mark and resend, check these values and grant UPDATE:\n"
        "# mark_sent = {{ from = {{ {0} = {1} }}, set = {{ {0} = {2} }} }}\n",
        status, waiting, sent);
    if (const std::string_view time = first_of(table_, kTimes); !time.empty())
      text += fmt::format("# resend = {{ where = \"{} = {} AND {} < NOW() - INTERVAL 5 MINUTE\" }}\n", status, waiting,
                          time);
    return text;
  }

  std::string include() const {
    if (!items_) return "";
    std::vector<std::string> pairs;
    const binlog::ForeignKey& key = *items_->key;
    pairs.reserve(key.columns.size());
    for (size_t i = 0; i < key.columns.size(); ++i) pairs.push_back(member(key.columns[i], key.parent_columns[i]));
    return fmt::format("include.items = {{ table = {}, match = {{ {} }}, {} }}\n", items_->family->pattern(),
                       fmt::join(pairs, ", "), fields_of(items_->family->first(), "item", kItemFields));
  }

  std::string messages() const {
    return opening("A table of messages: each row's body is sent as it is.", "outbox") + address("Message") + own_id() +
           fmt::format("payload = \"{}\"\n", first_of(table_, kPayloads)) + waiting_rows() + marking();
  }
  std::string tasks() const {
    return opening("A table of tasks: each new one becomes a message.", "event") + address("TaskCreated") +
           fields_of(table_, "task", fmt::format("{} {}", kTypes, kKeys)) + '\n' + marking();
  }
  std::string orders() const {
    return opening("A table of orders: each committed one becomes OrderCreated.", "event") +
           "type = \"OrderCreated\"\n" + fixed_topic("order.created") + key("") +
           fields_of(table_, "order", kOrderFields) + '\n' + include();
  }

  const TableDef& table_;
  std::string pattern_;
  std::string name_;
  bool is_of_orders_;
  std::optional<Items> items_;
};

}  // namespace

std::vector<Proposal> propose_rules(std::span<const binlog::TablePtr> tables,
                                    std::span<const binlog::ForeignKey> keys) {
  std::map<binlog::TableName, std::vector<const TableDef*>> by_name;
  for (const binlog::TablePtr& table : tables)
    by_name[{table->name.database, unsharded(table->name.table)}].push_back(table.get());
  std::vector<Family> families;
  families.reserve(by_name.size());
  for (auto& [name, shards] : by_name) families.push_back({name, std::move(shards)});

  std::vector<Proposal> proposals;
  for (const Family& family : families) {
    const std::optional<Items> items = is_of_orders(family) ? items_of(family, families, keys) : std::nullopt;
    Proposal proposal{.toml = Recogniser(family, items).rule()};
    if (proposal.toml.empty()) continue;
    for (const TableDef* shard : family.shards) proposal.tables.push_back(shard->name);
    for (const TableDef* shard : items ? items->family->shards : std::vector<const TableDef*>())
      proposal.tables.push_back(shard->name);
    proposals.push_back(std::move(proposal));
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

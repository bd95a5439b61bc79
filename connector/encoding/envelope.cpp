#include "connector/encoding/envelope.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "connector/encoding/record_nodes.h"

namespace connector {
namespace {

Node text_node(const char* name, bool optional, std::string_view text) {
  return typed_node(name, ConnectType::Kind::string, optional, OwnedDatum(binlog::Text{text}));
}

Node named_struct(const char* name, std::string schema_name, int version, std::vector<Node> children) {
  return {.name = name,
          .type = {.kind = ConnectType::Kind::structure, .name = std::move(schema_name), .version = version},
          .children = std::move(children)};
}

Node source_node(std::string_view connector, const binlog::TableName& table) {
  using enum ConnectType::Kind;
  using enum Node::Fact;
  const Node scan{
      "snapshot",
      {.optional = true,
       .name = "io.debezium.data.Enum",
       .version = 1,
       .parameters = {{"allowed",
                       "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"}},
       .default_value = OwnedDatum(binlog::Text{"false"})},
      snapshot};
  return named_struct("source", "io.debezium.connector.mysql.Source", 1,
                      {text_node("version", false, AFTERCOMMIT_VERSION), text_node("connector", false, "mysql"),
                       text_node("name", false, connector), typed_node("ts_ms", int64, false, committed_ms), scan,
                       text_node("db", false, table.database), typed_node("sequence", string, true),
                       typed_node("ts_us", int64, true, committed_us), typed_node("ts_ns", int64, true, committed_ns),
                       text_node("table", true, table.table), typed_node("server_id", int64, false, server_id),
                       typed_node("gtid", string, true, gtid), typed_node("file", string, false, file),
                       typed_node("pos", int64, false, pos), typed_node("row", int32, false, row),
                       typed_node("thread", int64, true, thread), typed_node("query", string, true)});
}

Node transaction_node() {
  using enum ConnectType::Kind;
  Node node = named_struct("transaction", "event.block", 1,
                           {typed_node("id", string, false), typed_node("total_order", int64, false),
                            typed_node("data_collection_order", int64, false)});
  node.type.optional = true;
  node.source = OwnedDatum();
  return node;
}

Node side_node(Node row, const char* name, Node::Rows side) {
  row.name = name;
  row.rows = side;
  row.type.optional = true;
  return row;
}

// A name by itself is first a member of the envelope, and then one of `source` or `transaction`.
Node member_of(const Node& envelope, const Flatten::Addition& addition) {
  std::vector<std::pair<std::string, const Node*>> members;
  for (const Node& member : envelope.children) {
    if (member.children.empty() && member.rows == Node::Rows::same) members.emplace_back(member.name, &member);
  }
  for (const Node& part : envelope.children) {
    if (part.rows != Node::Rows::same) continue;
    for (const Node& member : part.children) {
      members.emplace_back(member.name, &member);
      members.emplace_back(part.name + '.' + member.name, &member);
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, member] : members) {
    if (name == addition.member) return *member;
    names.push_back(name);
  }
  throw base::ConfigError(fmt::format("{}: an envelope has no `{}` to add", addition.origin, addition.member),
                          base::suggest(addition.member, names));
}

}  // namespace

Node envelope_node(const Node& row, std::string schema_name, std::string_view connector,
                   const binlog::TableName& table) {
  using enum ConnectType::Kind;
  using Fact = Node::Fact;
  Node envelope =
      named_struct("", std::move(schema_name), 2,
                   {side_node(row, "before", Node::Rows::before), side_node(row, "after", Node::Rows::after),
                    source_node(connector, table), transaction_node(), typed_node("op", string, false, Fact::op),
                    typed_node("ts_ms", int64, true, Fact::now_ms), typed_node("ts_us", int64, true, Fact::now_us),
                    typed_node("ts_ns", int64, true, Fact::now_ns)});
  envelope.tail.emplace(connector, table);
  return envelope;
}

std::vector<Node> added_nodes(const Node& envelope, std::span<const Flatten::Addition> additions) {
  std::vector<Node> nodes;
  for (const Flatten::Addition& addition : additions) {
    Node& node = nodes.emplace_back(member_of(envelope, addition));
    // Outside the envelope it has no default, and Debezium leaves it NULL for a row from the log.
    if (node.name == "snapshot") node.source = Node::Fact::snapshot_or_null;
    node.name = addition.name;
    node.type.optional = true;
    node.type.default_value = OwnedDatum();
  }
  return nodes;
}

Node flattened_node(Node row, const Node& envelope, const Flatten& flatten) {
  std::vector<Node> added = added_nodes(envelope, flatten.fields);
  if (flatten.deletes == Flatten::Deletes::rewrite)
    added.insert(added.begin(), typed_node("__deleted", ConnectType::Kind::string, true, Node::Fact::deleted));
  for (Node& node : added) {
    if (std::ranges::count(row.children, node.name, &Node::name) > 0) {
      throw base::ConfigError(fmt::format("`flatten` adds `{}`, which {} has already", node.name, row.type.name),
                              R"(give it another name, as in fields = ["op:operation"])");
    }
    row.children.push_back(std::move(node));
  }
  return row;
}

}  // namespace connector

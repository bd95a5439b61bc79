#include "connector/state/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "binlog/schema/stored_number.h"
#include "binlog/sql/literal.h"
#include "binlog/wire/malformed.h"

namespace connector {
namespace {

using nlohmann::json;

[[noreturn]] void damaged(std::string_view detail) {
  throw base::Fault(fmt::format("the stored checkpoint is damaged: {}", detail),
                    "choose a new `name`, and set `start` to where publishing should go on");
}

template <class T>
T read_number(const json& in) {
  const std::optional<T> number = binlog::stored_number<T>(in);
  if (!number) damaged("a number is out of its range");
  return *number;
}

binlog::Position read_position(const json& head, const char* key) {
  auto position = binlog::Position::parse(head.at("server_uuid"), head.at(key).get<std::string>());
  if (!position) damaged(fmt::format("`{}` is not a position", key));
  return *position;
}

json write_patterns(const std::vector<binlog::TablePattern>& patterns) {
  json list = json::array();
  for (const auto& [database, table] : patterns) list.push_back({database, table});
  return list;
}

std::vector<binlog::TablePattern> read_patterns(const json& list) {
  std::vector<binlog::TablePattern> patterns;
  for (const json& pattern : list) patterns.push_back({pattern.at(0), pattern.at(1)});
  return patterns;
}

// A key's cells are not text, so each is a list of bytes.
json write_key(const binlog::ScanKey& key) {
  json cells = json::array();
  for (const std::string& cell : key) cells.push_back(std::vector<uint8_t>(cell.begin(), cell.end()));
  return cells;
}

binlog::ScanKey read_key(const json& cells) {
  binlog::ScanKey key;
  for (const json& bytes : cells.get_ref<const json::array_t&>()) {
    std::string& cell = key.emplace_back();
    for (const json& byte : bytes.get_ref<const json::array_t&>())
      cell += static_cast<char>(read_number<uint8_t>(byte));
  }
  return key;
}

json write_scan(const ScanRecord& scan) {
  json out{{"rule", scan.rule},
           {"condition", scan.condition},
           {"include", write_patterns(scan.tables.include)},
           {"exclude", write_patterns(scan.tables.exclude)}};
  if (scan.done) return out;
  out["at"] = {{"database", scan.table.database},
               {"table", scan.table.table},
               {"key", scan.cursor.key_columns},
               {"after", write_key(scan.cursor.after)},
               {"last", write_key(scan.cursor.last)}};
  return out;
}

ScanRecord read_scan(const json& in) {
  ScanRecord scan{in.at("rule"),
                  in.at("condition"),
                  {read_patterns(in.at("include")), read_patterns(in.at("exclude"))},
                  !in.contains("at")};
  if (scan.done) return scan;
  const json& at = in.at("at");
  scan.table = {at.at("database"), at.at("table")};
  scan.cursor = {at.at("key"), read_key(at.at("after")), read_key(at.at("last"))};
  return scan;
}

json write_marks(const MarkGroup& group) {
  json expected = json::array();
  for (const auto& [column, literal] : group.expected) expected.push_back({column, literal});
  return {{"rule", group.rule},       {"database", group.table.database}, {"table", group.table.table},
          {"key", group.key_columns}, {"resent", group.resent},           {"expected", expected},
          {"rows", group.keys}};
}

MarkGroup read_marks(const json& in) {
  MarkGroup group{in.at("rule"), {in.at("database"), in.at("table")}, in.at("key"), in.at("resent"), {}, in.at("rows")};
  // They go into SQL, and others may be able to write to the broker.
  bool sound = std::ranges::all_of(group.keys, binlog::is_sql_literal);
  for (const json& pair : in.at("expected")) {
    group.expected.push_back({pair.at(0), pair.at(1)});
    sound &= binlog::is_sql_literal(group.expected.back().literal);
  }
  if (!sound || group.key_columns.empty() || group.keys.size() % group.key_columns.size() != 0) {
    damaged("it has marks that are not keys");
  }
  return group;
}

}  // namespace

Checkpoint Checkpoint::decode(std::string_view bytes) {
  try {
    const json head = json::parse(bytes);
    if (const int version = read_number<int>(head.at("version")); version > kFormatVersion) {
      throw base::Fault(fmt::format("the stored checkpoint is from a newer version of aftercommit: it has format {}, "
                                    "and this one reads up to {}",
                                    version, kFormatVersion),
                        "run the newer version again");
    }
    Checkpoint checkpoint{read_position(head, "published"), read_position(head, "resume")};
    for (const json& part : head.at("partial")) {
      checkpoint.partial[part.at("transaction")][{part.at("database"), part.at("table")}] =
          read_number<uint64_t>(part.at("rows"));
    }
    for (const json& scan : head.at("scans")) checkpoint.scans.push_back(read_scan(scan));
    for (const json& group : head.at("marks")) checkpoint.marks.add(read_marks(group));
    return checkpoint;
  } catch (const json::exception& error) {
    damaged(error.what());
  }
}

std::string Checkpoint::encode() const {
  json parts = json::array();
  for (const auto& [transaction, counts] : partial) {
    for (const auto& [name, rows] : counts) {
      parts.push_back(
          {{"transaction", transaction}, {"database", name.database}, {"table", name.table}, {"rows", rows}});
    }
  }
  json scan_list = json::array();
  for (const ScanRecord& scan : scans) scan_list.push_back(write_scan(scan));
  json mark_list = json::array();
  for (const MarkGroup& group : marks.groups()) mark_list.push_back(write_marks(group));
  return json{{"version", kFormatVersion},
              {"server_uuid", published.server_uuid()},
              {"published", published.text()},
              {"resume", resume.text()},
              {"partial", parts},
              {"scans", scan_list},
              {"marks", mark_list}}
      .dump();
}

}  // namespace connector
